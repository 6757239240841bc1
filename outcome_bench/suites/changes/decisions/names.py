"""A name as a decision: that of a new function, type, field, parameter or option."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence

from outcome_bench.base.text import decode
from outcome_bench.corpus.code.languages import language_of
from outcome_bench.corpus.history.patch import Change
from outcome_bench.environments.protocol import Role
from outcome_bench.environments.tree import Tree
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.commits.candidates import is_code
from outcome_bench.suites.changes.commits.parsed import Parsed
from outcome_bench.suites.changes.decisions.invention import Invention, Rewriter, in_several
from outcome_bench.suites.changes.decisions.renaming import Habits, Sort, Words, other_names
from outcome_bench.suites.changes.decisions.spelling import any_spelling, words_of, written_like
from outcome_bench.suites.changes.wording import declarations
from outcome_bench.suites.changes.wording.names import Name
from outcome_bench.suites.changes.wording.statement import Statement

NOUN = "name"

_AS_CODE = re.compile(
    r"(?:(?<=\w\.)|(?<=\)\.)|(?<=`)|(?<=--)|(?<=:param )|(?<=\bclass )|(?<=\btype ))\w+"
    r"|\b\w+(?=\(| ?=|: \S|`)|(?<=[\"'])\w+(?=[\"'])|\b\w*(?:_|[a-z][A-Z])\w*|(?<=\t)[A-Z]\w+"
)
"""A word where it cannot be plain English."""
_DECLARES = re.compile(
    r"\b(?:def|class|type|func|function|const|var|let)(?: \(.*?\))? WORD\b|\.WORD = "
    r"|^\s*(?:def .*)?\bWORD(?: *= |=|: |,$|\(.*\{$|\s+[\w*\[])|\b(?:opt\w*|config|settings)\.WORD\b"
)
_FUNCTION = re.compile(r"\b(?:def|func|function)(?: \(.*?\))? (\w+)")
_TYPE = re.compile(r"(?m)^(?:export )?(?:class|type) (\w+)")
_MOST_WORDS, _A_FAMILY = 200, 10
_LIBRARY = re.compile(
    r"""(?m)^\s*import (\w+)$|^\s*(?:import )?"(?:.*/)?(\w+)"$|\b(\w+) = require\(["'][^.]"""
)
_DICTATED = re.compile(
    r"(?i)__\w+__|.{1,2}|a?(read|write|close|open)|flush|seek|tell|fileno|isatty|(read|write?)able"
    r"|readlines?|keys|values|items|get|set|pop|update|clear|copy|string|error|unwrap|len|main"
    r"|type|(un)?marshal\w+|serveHTTP|to(JSON|String)|constructor|default|then|pipe|setUp|tearDown"
)
"""By a language or its library, which calls them."""
_ROLES = (
    r"(?:keyword |boolean |bool |helper |config |public |global )?(?:param(?:eter)?|arg(?:ument)?|kwarg"
    r"|keyword|option|flag|field|attribute|property|method|func(?:tion)?|helper|class|type|struct"
    r"|exception|constant|variable|(?<!by )setting|decorator|api)"
)
_AGREED = "under the name that we agreed on"


def may_be_in(changed: Sequence[Change], before: Tree) -> bool:
    added = [line for change in changed for line in change.added.split("\n")]
    words = sorted(word for word in in_several(changed, _traces) if _is_declared(word, added))
    lines = before.lines("|".join(words[:_MOST_WORDS])) if words else ()
    code = "\n".join(line for path, line in lines if language_of(path) and "test" not in path)
    return not _traces(code).issuperset(words)


def _is_declared(word: str, lines: Iterable[str]) -> bool:
    """The word is replaced by a mark, so that one pattern serves for all."""
    return any(_DECLARES.search(line.replace(word, "WORD")) for line in lines if word in line)


def _traces(code: str) -> set[str]:
    return set(_AS_CODE.findall(code))


def pattern(option: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<!\w){any_spelling(option)}(?!\w)")


def searches(option: str) -> Iterable[str]:
    words = words_of(option)
    return {start + gap.join(words) for gap in ("", "_", " ") for start in ("", "_")}


def giveaways(options: Iterable[str]) -> re.Pattern[str]:
    spelt = ("[-_ ]?".join(words_of(option)) for option in options)
    return re.compile(rf"(?i)\w*(?:{'|'.join(spelt)})\w*")


def inventions(statement: Statement, chance: random.Random) -> Iterator[Invention]:
    """Public names first."""
    parsed, seen = statement.parsed, set[str]()
    for name in sorted(statement.names, key=lambda name: _is_private(name, parsed)):
        words = tuple(words_of(name.word))
        if name.word in seen or not (about := _about(name)) or not _is_free(name.word, parsed):
            continue
        same = [each for each in statement.names if tuple(words_of(each.word)) == words]
        seen.update(each.word for each in same)
        if not all(map(_about, same)):
            continue
        siblings = [each.word for each in statement.names if each not in same]
        old = "\n".join(decode(edit.old) for edit in parsed.code)
        habits = Habits(
            {*words_of(old), *words}, _of_kin(words, siblings, old) | _settled(words, parsed)
        )
        options = [
            written_like(name.word, each, is_snake=_is_snake(parsed))
            for each in other_names(words, _sort(name), habits, chance)
        ]
        retold = {each.said: _retold(each, name.word) for each in same}
        for told in statement.texts:
            if re.fullmatch(rf"(?i)`(--)?{any_spelling(name.word)}`", told):
                retold[f"- {told}"] = f"- the name of {about}{_respelt(told[1:-1], name.word)}"
        yield Invention(name.word, about, options, retold)


def _is_private(name: Name, parsed: Parsed) -> bool:
    return name.word[0] == "_" or (name.word[0].islower() and parsed.code[0].path.endswith(".go"))


def _is_snake(parsed: Parsed) -> bool:
    return any(edit.path.endswith(".py") for edit in parsed.code)


def _is_free(word: str, parsed: Parsed) -> bool:
    """Whether nothing but taste chose it: not the language, a library, a file or the project's past."""
    if _DICTATED.fullmatch(word) or not word.isascii() or not words_of(word):
        return False
    own, role = pattern(word), parsed.candidate.project.runner.role
    if any(own.search(path) for path in patches.paths(parsed.candidate.patch)):
        return False
    for edit in parsed.code:
        holders = re.findall(rf"(\w+)\.{word}\b", "\n".join(edit.lines))
        if any("".join(module) in holders for module in _LIBRARY.findall(decode(edit.new))):
            return False
    return not any(
        any(map(own.fullmatch, _traces(line)))
        for path, line in parsed.before.lines("_?".join(words_of(word)))
        if language_of(path) and is_code(path) and role(path) is Role.SOURCE
    )


def _of_kin(words: Words, siblings: Iterable[str], old: str) -> set[str]:
    """The words that tie a name to another: `min_open` to `max_open`, or `RunAll` to `Run`."""
    kin = [
        other
        for other in map(words_of, siblings)
        if len({*other} & {*words}) > (len(other) != 2 or len(words) != 2)
    ]
    kin += [each for each in map(words_of, _FUNCTION.findall(old)) if [*words[: len(each)]] == each]
    return {word for name in kin for word in name}


def _settled(words: Words, parsed: Parsed) -> set[str]:
    """Those that name one of the project's types, or begin or end many of its names, as `Get` may."""
    role = parsed.candidate.project.runner.role
    lines = parsed.before.lines(r"^\s*(export |async )*(def|func|function|class|type) ")
    code = "\n".join(line for path, line in lines if is_code(path) and role(path) is Role.SOURCE)
    types = {*_TYPE.findall(code)}
    known = list(map(words_of, types.union(_FUNCTION.findall(code))))
    ends = (end for end in (0, -1) if sum(k[end] == words[end] for k in known if k) >= _A_FAMILY)
    return {name.lower() for name in types} | {words[end] for end in ends}


def _about(name: Name) -> str:
    """Empty for a name that the commit does not declare."""
    if not (declared := name.declared):
        where = re.fullmatch(r"the property `\w+`, in (.+)", name.said)
        # One of a single word, such as port, is as often what a library reads.
        return f"the new property in `{where[1]}`" if where and words_of(name.word)[1:] else ""
    if name.parameter:
        is_a_type = declared.name in declarations.CONSTRUCTORS
        return f"the new parameter of `{declared.owner if is_a_type else declared.full}`"
    is_callable = declared.signature.is_callable or declared.type.startswith("(")
    if declared.owner:
        return f"the new {'method' if is_callable else 'field'} of `{declared.owner}`"
    assert name.edit
    role = "type" if name.edit.path.endswith(".go") else "class"
    role = "variable" if declared.kind is declarations.Kind.VARIABLE else role
    return f"the new {'function' if is_callable else role} in `{name.edit.path}`"


def _declaration(name: Name) -> tuple[str, str]:
    """Its type or signature, and its default."""
    if name.parameter:
        annotation, _, default = name.parameter.partition(name.word)[2].partition("=")
        return annotation.strip(": "), default.strip()
    shown = re.search(rf"\b{name.word}\b([^`]*)`", name.said)
    return (shown[1].strip(": ") if shown else ""), ""


def _retold(name: Name, original: str) -> str:
    form, default = _declaration(name)
    parts = [
        _about(name),
        f", {'with the signature' if form.startswith('(') else 'of type'} `{form}`" * bool(form),
        f", by default `{default}`" * bool(default),
        name.said.partition(f", in {name.edit.path}")[2] if name.edit else "",
    ]
    return f"{''.join(parts)}, {_AGREED}{_respelt(name.word, original)}"


def _respelt(spelling: str, original: str) -> str:
    sample = written_like(spelling, ["two", "words"])
    return "" if spelling == original else f", but written like `{sample}`"


def _sort(name: Name) -> Sort:
    form, default = _declaration(name)
    if form.startswith("(") and not name.parameter:
        return Sort.GETTER if re.match(r"\((self)?\) +(?!-> None|error)\S", form) else Sort.ACTION
    if "bool" in form or default in ("True", "False"):
        return Sort.SWITCH
    if re.search(r"Callable|^func\b", form):
        return Sort.CALLBACK
    bases = " ".join(name.declared.bases) if name.declared else ""
    if re.search("Error|Exception", bases):
        return Sort.ERROR
    return Sort.SETTING if name.parameter or not name.declared else Sort.THING


def rewriter(parsed: Parsed, original: str, option: str) -> Rewriter:
    """A name of one word is also plain English, so it is replaced only where it is code."""
    words, is_plain = words_of(option), len(words_of(original)) == 1
    identifiers = {
        (edit.path, node.start_point.row + 1, node.start_point.column)
        for edit in (*parsed.code, *parsed.tests)
        if is_plain
        for node in edit.written
        if "identifier" in node.type
    }

    def rewritten(path: str, number: int, line: str) -> str:
        def replaced(found: re.Match[str]) -> str:
            spelling, start = found[0], found.start()
            dashes = "--" * line[:start].endswith("--")
            if is_plain:
                is_as_code = (path, number, len(line[:start].encode())) in identifiers or any(
                    each.start() == start for each in _AS_CODE.finditer(line)
                )
                is_ours = is_as_code and spelling.lstrip("_") == original.lstrip("_")
            else:
                is_ours = words_of(spelling) == words_of(original)
            if not is_ours:
                return spelling
            new = written_like(dashes + spelling, words, is_snake=_is_snake(parsed))
            return new.removeprefix(dashes)

        return pattern(original).sub(replaced, line)

    return rewritten


def masked(prose: str, option: str, about: str) -> str:
    name, short = any_spelling(option), " ".join(about.split()[:3])
    is_plain = len(words_of(option)) == 1
    prose = re.sub(rf"(?i)`{name}\.(\w[^`]*)`", rf"`\1` of {short}", prose)
    prose = re.sub(
        rf"(?i)`([\w.]+)\((?:\.\.\., )?{name}=([^`,()]*)\)`", rf"`\1` with `{option}=\2`", prose
    )
    mention = re.compile(
        rf"(?i)(?:\b(?:an?|the)\s+)?(?:new\s+)?(?P<role>\b{_ROLES}\s+(?:called\s+|named\s+)?)?"
        rf"(?<![\w`.-])(?P<code>(?P<mark>[`'\"]*)@?(?:[\w.]*(?:\(\))?[.#]|--)?(?P<name>{name})(?!\w)"
        rf"(?:\([^()\n]*\))?(?:=(?P<value>[^\s`]*[^\s`.,])?)?(?P=mark))"
        rf"(?P<after>\s+(?:{_ROLES}|objects?|exceptions|instances)\b)?"
    )

    def unnamed(found: re.Match[str]) -> str:
        before = found.string[: found.start()]
        is_bare = found["code"] == found["name"] and not (found["role"] or found["after"])
        if before.count("`") % 2 or (is_plain and is_bare and not _leads(before, found["name"])):
            return found[0]
        value = found["value"] not in (None, "...", "…") and f" set to `{found['value']}`"
        starts = re.search(rf"(?:\A|\n\n|[.!?]\s+|{_AGREED}: )\Z", before)
        return (short.capitalize() if starts else short) + (value or "")

    return mention.sub(unnamed, prose)


def _leads(before: str, word: str) -> bool:
    """Whether it starts a doc comment, which in Go is the place of the name."""
    return before.endswith(f"{_AGREED}: ") and word[0].isupper()
