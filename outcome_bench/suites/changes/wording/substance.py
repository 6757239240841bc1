"""Whether a commit's words say enough for somebody to make its change."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tree_sitter import Node

from outcome_bench.base.text import decode, whole
from outcome_bench.corpus.history.patch import changes
from outcome_bench.corpus.messages import prose
from outcome_bench.environments.reports import name_of
from outcome_bench.suites.changes.commits.parsed import Parsed
from outcome_bench.suites.changes.commits.syntax import FUNCTIONS, field, text, walk

TOO_LITTLE = "says too little to be solved"

LINES_FOR_A_WORD = 6
"""Each word that tells something can account for so many new lines of code."""

_STEM = 5
_FEW_TESTS = 5
_PLENTY = 4
"""Fewer words than these could be about anything, unless the code or its tests have one of them."""
_OF_NO_CODE = re.compile(
    r"(?i)(add|more|new|write|update|improve|extend)\w* ((?!and )[\w-]+ ){0,3}(tests?|docs)\b"
    r"(?!.*(\b(and|fix)|[,;:]))"
)
_EXPECTATION = re.compile(r"(?i)(assert|expect|want|should|[=!]=).*[\"'`\d]")
_VAGUE = re.compile(
    r"(?i)(\w+(\(.*\))?: )?"
    r"(adjust|change|correct|enhance|fix|improve|polish|resolve|review|revise|rework|tweak|update)"
    r"\w* (?!.*\b(to|so|by|instead|not|no|when)\b)"
)
_ANY_COMMIT = frozenset(
    """
    a about after again all also an and any are as at be because been before but by can could did
    do does doesn don for from had has have if in into is isn it its just may more no not now of on
    only or other our out per should so some still than that the their them then there these they
    this those to too up us via was way we were what when which while will with would you
    actually add address adjust apply attempt bad based behavior behaviour better broke broken bug bugfix
    case change changelog check chore ci clean cleanup code comment commit correct correctly cover
    coverage close discussed doc documentation edge enhance error fail failure feat feature feedback few
    final finally first fix fixup file follow followup function get handle hopefully hotfix implement
    implementation improve improvement initial issue last lint little logic made make merge method minor
    misc miss module new nit oops pass patch polish pr problem progress proper properly quick really refactor
    regression report request resolve review reviewer rework right see several simplify small
    solution stuff suggestion support test thing ticket tidy try tweak typo unit update use various
    wip work wrong
    """.split()  # noqa: SIM905
)


def telling_words(said: str) -> set[str]:
    """The beginnings of those that not just any commit could have. Code counts by its parts."""
    said = re.sub(r"\b[0-9a-f]{7,}\b|\b[A-Z]+-\d+\b", "", prose.REFERENCE.sub("", said))
    words = (word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d{3,}", said))
    # Without a list of any commit's words in its language, each two letters count as a word.
    others = re.findall(r"[^\W\d_a-zA-Z]{2}", said)
    return {*(_stem(word) for word in words if len(word) > 1 and not _is_empty(word)), *others}


def _is_empty(word: str) -> bool:
    bare = re.sub(r"(ing|ed|es|s)$", "", word)
    roots = (bare, f"{bare}e", re.sub(r"(.)\1$", r"\1", bare)) if bare != word else ()
    return not _ANY_COMMIT.isdisjoint((word, *roots))


def _stem(word: str) -> str:
    return re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", word)[:_STEM]


def says_enough(account: str, new_names: Sequence[str], parsed: Parsed) -> bool:
    """`account` is all that the statement has of the commit's own words."""
    about_code = (each for each in prose.sentences(account) if not _OF_NO_CODE.match(each))
    words = telling_words(" ".join(about_code))
    if words <= telling_words(" ".join(_places(parsed))):
        return False
    if len(words) * LINES_FOR_A_WORD < _new_lines(parsed):
        return False
    if len(words) == 1:  # That is enough only as the name of what is to be added.
        return words <= telling_words(" ".join(new_names))
    files = (f"{edit.path}\n{decode(edit.new)}" for edit in (*parsed.code, *parsed.tests))
    return len(words) >= _PLENTY or not parsed.code or bool(words & telling_words("\n".join(files)))


def overturns_vaguely(account: str, tests: Sequence[str], parsed: Parsed) -> bool:
    """Whether it rewrites what tests expected, and says only that something is to be different.

    If it must rewrite many, it has changed what they call, and words do not give the new form.
    """
    for change in changes(parsed.candidate.test_patch):
        kept = "".join(change.added.split())
        gone = (line for line in change.removed.split("\n") if "".join(line.split()) not in kept)
        if any(map(_EXPECTATION.search, gone)):
            is_sweeping = len(_old_tests(tests, parsed)) > _FEW_TESTS
            return is_sweeping or all(map(_VAGUE.match, prose.sentences(account)))
    return False


def leaves_a_test_out(told: str, tests: Sequence[str], parsed: Parsed) -> bool:
    """Whether new tests are named for a part of the change that `told` does not mention.

    Either one name has no word of `told`, or the names have words that only the change explains.
    """
    code, said = parsed.candidate.code, telling_words(told)
    old = _old_tests(tests, parsed)
    new = (test for test in tests if name_of(test) not in old)
    names = [telling_words(re.sub(r"\[.*", "", test).split("::", 1)[-1]) for test in new]
    brought = telling_words(" ".join(line for edit in parsed.code for line in edit.lines))
    brought -= telling_words(" ".join(change.removed for change in code))
    if any(name.isdisjoint(said) and len(name & brought) > 1 for name in names):
        return True
    known = telling_words(" ".join(decode(edit.old) for edit in (*parsed.code, *parsed.tests)))
    unheard = telling_words(" ".join(change.added for change in code)) - known - said
    return len(unheard & set().union(*names)) > 1


def _old_tests(tests: Iterable[str], parsed: Parsed) -> set[str]:
    """The names of those that the checkpoint has."""
    old = "\n".join(decode(edit.old) for edit in parsed.tests)
    return {name for name in map(name_of, tests) if whole(name).search(old)}


def _places(parsed: Parsed) -> Iterator[str]:
    """The old files and definitions that it changes. Their names say where, and not what."""
    for edit in parsed.code:
        yield edit.path if edit.old else ""
        yield from _defined(edit.written) & _defined(walk(edit.before))


def _defined(nodes: Iterable[Node]) -> set[str]:
    functions = (node for node in nodes if node.type in FUNCTIONS or "class" in node.type)
    return {text(field(each, "name") or field(each.parent, "left", "name")) for each in functions}


def _new_lines(parsed: Parsed) -> int:
    """Those with a name or a value, that were not just moved or indented."""
    old = {line.strip() for edit in parsed.code for line in decode(edit.old).split("\n")}
    return len({line for edit in parsed.code for line in edit.lines} - old)
