"""The texts that a commit invents and its tests expect."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from outcome_bench.corpus.code.languages import language_of
from outcome_bench.corpus.history.patch import changes
from outcome_bench.suites.changes.commits.parsed import Parsed
from outcome_bench.suites.changes.commits.syntax import walk
from outcome_bench.suites.changes.wording.templates import Template, templates
from outcome_bench.suites.changes.wording.uses import keys

_WILDCARD = re.compile(r"\.[*+]\??|\\[sdw][*+]?|^\^|\$$")
_QUOTING_HOLE = re.compile(r"!r|%[rqj]|stringify")
_SHORTEST_TEXT, _SHORTEST_OVERLAP, _LONGEST_TEXT = 6, 16, 300


class Texts:
    def __init__(self, parsed: Parsed) -> None:
        self._parsed = parsed
        strings = [each for edit in parsed.tests for each in templates(edit.written)]
        data = (c.added for c in changes(parsed.candidate.test_patch) if not language_of(c.path))
        filled = {"…".join(template.pieces) for template in strings}
        pieces = {part for each in strings for p in each.pieces for part in _WILDCARD.split(p)}
        unescaped = (re.sub(r"\\(\W)", r"\1", piece) for piece in pieces)
        self._expected = sorted({*filled, *pieces, *unescaped, *data} - {""})
        self._keys = {use.name for edit in parsed.tests for use in keys(edit.written)}

    def needed(self) -> list[str]:
        """A message is told whole, though a test may look for only a part of it."""
        code = self._parsed.code
        new = Counter(each.pieces for edit in code for each in templates(walk(edit.after)))
        new -= Counter(each.pieces for edit in code for each in templates(walk(edit.before)))
        found: list[str] = []
        for edit in code:
            for template in templates(node for node in edit.written if node.type != "regex"):
                if len(str(template)) > _LONGEST_TEXT:
                    found += map(quoted, self._in_a_script(template))
                elif example := self._example(template):
                    found.append(f"{quoted(str(template))}, as in {quoted(example)}")
                elif new.pop(template.pieces, 0) and self._is_expected(template):
                    found.append(quoted(str(template)))
        return list(dict.fromkeys(found))

    def _is_expected(self, template: Template) -> bool:
        fixed = template.fixed
        if not template.holes and fixed in {*self._expected, *self._keys}:
            as_literals = (f"{quote}{fixed}{quote}" for quote in "\"'`")
            return bool(re.search(r"\w", fixed)) and not self._parsed.files_with(*as_literals)
        return any(self._matches(template)) or any(self._new_parts(template))

    def _matches(self, template: Template) -> Iterator[re.Match[str]]:
        """One that is nearly all holes would be found inside any text."""
        if template.holes and len(template.fixed.replace(" ", "")) > 1:
            is_bare = len(template.fixed.strip()) < _SHORTEST_TEXT
            yield from filter(
                None, (template.found_in(each, as_all_of_it=is_bare) for each in self._expected)
            )

    def _example(self, template: Template) -> str:
        """Only where the code puts quotes around what fills a hole, which the message does not show."""
        if len(template.fixed.strip()) >= _SHORTEST_TEXT:
            for match in self._matches(template):
                fills = zip(template.holes, match.groups(), strict=True)
                if any(f[:1] in ("'", '"') and not _QUOTING_HOLE.search(h) for h, f in fills):
                    # The words that fill a hole are the test's own inputs.
                    blanks = tuple(re.sub(r"\w+", "…", fill) for fill in match.groups())
                    return str(template._replace(holes=blanks))
        return ""

    def _in_a_script(self, template: Template) -> Iterator[str]:
        """So long a text is code, so no more of it is told than the tests have."""
        old = "\n".join(self._parsed.before.text(edit.path) for edit in self._parsed.code)
        for line in template.lines:
            if str(line) not in old:
                yield from [str(line)] if any(self._matches(line)) else self._new_parts(line)

    def _new_parts(self, template: Template) -> Iterator[str]:
        """What it shares with the tests' texts, and the checkpoint's code has not."""
        shared = {_shared(p.strip(), e.strip()) for p in template.pieces for e in self._expected}
        lines = {line.strip() for each in shared for line in each.split("\n")}
        for line in sorted(lines):
            is_telling = len(line) >= _SHORTEST_TEXT and re.search(r"\w", line)
            is_longest = not any(line in other for other in lines - {line})
            if is_telling and is_longest and not self._parsed.files_with(line):
                yield line


def _shared(own: str, expected: str) -> str:
    if own in expected or expected in own:
        return min(own, expected, key=len)
    starts = range(len(own) - _SHORTEST_OVERLAP + 1)
    if not any(own[at : at + _SHORTEST_OVERLAP] in expected for at in starts):
        return ""
    start, _, size = SequenceMatcher(None, own, expected, autojunk=False).find_longest_match()
    return own[start : start + size]


def quoted(text: str) -> str:
    line = text.replace("\n", "\\n").replace("\t", "\\t").replace("\r", "\\r")
    return f"`` {line} ``" if "`" in line else f"`{line}`"
