"""Takes out of a text what it quotes of a fix, of the hidden tests, and of their failures."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from outcome_bench.corpus.history.patch import changes
from outcome_bench.suites.changes.wording.substance import telling_words

CUT = "[…]"

_CHECK = (
    r"assert(?: +(?=not |.*(?:[=!<>]=|[(\[<>]| is | in )|[\w.]+$)|(?=[(.]\w*\W))|(?:self\.)?assert[A-Z_]\w*\("
    r"|expect\(|(?:with )?(?:pytest\.)(?:raises|warns)\(|require\.[A-Z]\w*\(|t\.(?:Error|Fatal)f?\("
)
_ASSERTION = re.compile(rf"\s*(?:[-*>+] +)?(?:await |\.)?(?:{_CHECK})|.*\.should\.\w")
_INLINE_ASSERTION = re.compile(rf"`+(?:{_CHECK})[^`]*`+|\b(?:{_CHECK})(?=[^\n]*(?:[=!<>]=|\))).*")
_OUTPUT = re.compile(
    r"""\s*(?:>\ *)?(?:
        Traceback\ \(most|File\ ".*",\ line\ \d|E\ {2,}\S|(?:FAILED|ERROR)\ +\S+(?:::|\.py)
      | [=_]{3,}\ .*\ [=_]{3,}$|\S+\.py:\d+:[ ]
      | (?:AssertionError|\d+\ (?:failed|failing|passing)|FAIL)\b(?!\ [a-z]+\ [a-z])
      | ---\ FAIL|===\ RUN|panic:\ |goroutine\ \d|\S+\.go:\d+|Error\ Trace:
      | at\ .*:\d+:\d+\)?$|not\ ok\ \d|[●✕✖✗]\ |\+\ expected\ -\ actual
    )""",
    re.X,
)
_LABELLED = re.compile(r"(?i)\s*(?:> *)?(?:expected|received|actual|got|want) *: +(\S.*)")
"""Tests write such lines, and so do people."""
_MORE_OUTPUT = re.compile(r"[-+?] |[\w.]*(?:Error|Exception|Warning):|created by |Ran \d")
_LITERAL = re.compile(
    r"""(?<!\w)(["'`]).*?\1(?!\w)|\[.*\]|\{.*\}|<.*>|\w*\(\)|\w+\(.*\)|\w+(?:Error|Exception):.*"""
    r"|\b(?i:true|false|nil|null|none|undefined|nan)\b"
)
_WORD = re.compile(r"\(?[^\W\d_]+(?:['\u2019-][^\W\d_]+)*[).,;:!?]*")
_UNSPACED_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]{1,2}")
_FENCED = re.compile(r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1[ \t]*$|\Z)")
_TEST_NAME = re.compile(r"\b(?:def|func|class) +([Tt]est\w+|Example\w+)")
_TEST_TITLE = re.compile(r"""\b(?:it|test|Run)(?:\.\w+)?\(\s*(['"`])(.+?)\1""")
_ERROR_KIND = re.compile(
    r"^(?:E\s+)?(?:[\w.]+(?:Error|Exception|Warning)\b[^:]*: *|\S+\.go:[\d:]+ *)?"
)
_SHORTEST_QUOTE = 12
"""A shorter line, such as `return None`, gives nothing away."""


def without(lines: Iterable[str], text: str) -> str:
    """Each of `lines` is cut wherever it is quoted, however it is wrapped."""
    for line in sorted(lines, key=lambda line: (-len(line), line)):
        if len(line) >= _SHORTEST_QUOTE:
            text = re.sub(r"\s+".join(map(re.escape, line.split())), CUT, text)
    return text


def assertions(test_patch: str) -> list[str]:
    """The new lines of tests that check something."""
    lines = (line.strip() for change in changes(test_patch) for line in change.added.split("\n"))
    checks = re.compile(r"(check|want)|if .*[!=]= *[\"`\d]")
    return list(dict.fromkeys(n for n in lines if _ASSERTION.match(n) or checks.match(n)))


class Redactor:
    """Of one commit's hidden tests, which are given by their ids."""

    def __init__(self, tests: Sequence[str], test_patch: str, failures: Iterable[str] = ()) -> None:
        self._names = sorted({*_names(tests, test_patch)}, key=lambda name: (-len(name), name))
        checks = assertions(test_patch)
        said = [line.strip() for failure in failures for line in failure.split("\n")]
        self._failures = " ".join(" ".join(said).split())
        self._quotes = {
            *checks,
            *(claim for line in checks for claim in _claims(line)),
            *(line for each in said if " " in (line := _ERROR_KIND.sub("", each))),
        }

    def __call__(self, text: str) -> str:
        text = _FENCED.sub(lambda block: "" if self._is_of_tests(block[0]) else block[0], text)
        paragraphs = re.split(r"\n\s*\n", self._without_output(text))
        return "\n\n".join(filter(None, map(self._paragraph, paragraphs)))

    def _is_of_tests(self, block: str) -> bool:
        lines = pairwise(["", *block.split("\n")])
        return any(
            self._is_output(line, before) or _ASSERTION.match(line) for before, line in lines
        )

    def _without_output(self, text: str) -> str:
        """Output runs from its first line to the next prose. A subject is prose."""
        kept: list[str] = []
        first_of_output, open_brackets = "", 0
        for row, (before, line) in enumerate(pairwise(["", *text.split("\n")])):
            if row and self._is_output(line, before):
                if not first_of_output and _OUTPUT.match(line):  # The code that it shows goes too.
                    while kept and kept[-1].strip() and kept[-1][0].isspace():
                        kept.pop()
                first_of_output = first_of_output or line
            elif first_of_output and self._ends_output(line, before, first_of_output):
                first_of_output = ""
            if line.strip() and (open_brackets > 0 or _ASSERTION.match(line)):
                open_brackets += sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
            else:
                open_brackets = 0
                kept += [line] * (not first_of_output or not line.strip())
        return "\n".join(kept)

    def _is_output(self, line: str, before: str) -> bool:
        if not (labelled := _LABELLED.match(line)):
            return bool(_OUTPUT.match(line))
        other = _LABELLED.match(before)
        is_reply = other and self._is_prose(other[1], 2)  # As in "Actual: crashes".
        return not self._is_prose(labelled[1], 1 if is_reply else 2)

    def _ends_output(self, line: str, before: str, first: str) -> bool:
        if line[:1].strip() and not before.strip():
            return True
        if _LABELLED.match(first):
            return _indent(line) <= _indent(first) and self._is_prose(line, 2)
        return not (_indent(line) or _MORE_OUTPUT.match(line)) and self._is_prose(line, 3)

    def _is_prose(self, text: str, fewest_words: int) -> bool:
        """Whether it is mostly words, and not those of a recorded failure."""
        parts = _UNSPACED_WORD.sub(" word ", _LITERAL.sub(" ", text)).split()
        words = sum(bool(_WORD.fullmatch(part)) for part in parts)
        is_recorded = re.search(
            rf"(?<!\w){re.escape(' '.join(text.split()))}(?!\w)", self._failures
        )
        return words >= max(fewest_words, len(parts) / 2) and not is_recorded

    def _paragraph(self, paragraph: str) -> str:
        """A sentence goes too, if it said no more than what was cut from it."""
        cut = without(self._quotes, _INLINE_ASSERTION.sub(CUT, self._unnamed(paragraph)))
        if cut == paragraph:
            return paragraph.strip("\n")
        sentences = re.split(r"(?<=[.!?] )|(?<=[.!?]\n)|(?<=\n)(?=\s*[-*] )", cut)
        kept = (each for each in sentences if CUT not in each or len(telling_words(each)) > 1)
        return "".join(kept).strip()

    def _unnamed(self, paragraph: str) -> str:
        line = " ".join(paragraph.split())
        spelt = (r"\s+".join(map(re.escape, name.split())) for name in self._names if name in line)
        named = (
            rf"`*(?:[\w./-]+(?:::\w+)*::)?(?<!\w)(?:{'|'.join(spelt) or '(?!)'})(?!\w)"
            r"(?:\[[^\]\n]*\]|(?:/|::)[\w/:-]*\w|\(\))?`*"
        )
        return re.sub(named, CUT, paragraph)


def _names(tests: Sequence[str], test_patch: str) -> Iterator[str]:
    """A test's file and function, or its title, where that is more than a word or two of prose."""
    changed = changes(test_patch)
    added = "\n".join(change.added for change in changed)
    parts = [part for test in tests for part in re.split(r"::| > ", re.sub(r"\[.*", "", test))]
    titles = [title for _, title in _TEST_TITLE.findall(added)]
    for name in (*parts, *_TEST_NAME.findall(added), *(c.path for c in changed)):
        for each in (name, *name.split("/")):
            if re.fullmatch(r"\S*([Tt]est|[._]spec)\S+|Example[A-Z_]\w*", each) and each != "tests":
                yield each
    leaves = (test.rpartition(" > ")[2] for test in tests if " > " in test)
    for title in (*titles, *leaves):
        if len(title.split()) > 2:
            yield " ".join(title.split())


def _claims(check: str) -> Iterator[str]:
    """What an assertion compares, which a message may quote without the word `assert`."""
    if compared := re.fullmatch(r"(?:assert|if) +(.*(?:[=!<>]=| is | in ).*?)(?: \{)?", check):
        yield compared[1]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
