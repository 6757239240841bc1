"""How a script reads a commit that a memory showed, whole or in part.

A memory may rewrap its text or put it on one line, so a changed line is known by its `+` or `-`
alone. It runs up to the next such mark, and may take in the unchanged lines between.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

from outcome_bench.base.text import whole
from outcome_bench.corpus.messages import authored, prose
from outcome_bench.suites.git.scripts.entries import Entry, entries, has_words
from outcome_bench.suites.scripts.layouts import flat
from outcome_bench.suites.scripts.reading import Hit

_FILE = r"diff\s+--\s?git\s+a/\S+\s+b/(?P<path>\S+)"
_WHOLE_DIFF = re.compile(rf"{_FILE}\s+(?:index\s|\w+\s+(?:file\s+)?mode\s|---\s|@@)")
_PART = re.compile(
    rf"""
      {_FILE} | @@\ .*?\ @@ | (?:---|\+\+\+)\ (?:[ab]/|/dev/)\S* | \[(?:\d+\ more|cut:[^\]]*)\]
    | (?<![^\s`|])(?<!=\ )(?!(?<=\d\ )[+-]\ \d|(?<=[,(]\ )-\d|--+\ )(?P<mark>[+-])
    """,
    re.X,
)
_CODE_IN_AN_EXCERPT = re.compile(
    rf"""
      {_FILE} | \[(?:\d+\s+more|cut:[^\]]*)\] | \ [;|]\ | ```\w*
    | (?:^\ *[+-] | (?<=\s)(?:\+|-(?!\ ))) .*? (?=$|(?<=[:;{{}})])\ +[A-Z][a-z]*\ [a-z]|\ [A-Z][a-z]+:?\ \#\d)
    """,
    re.X | re.M,
)
_SENTENCE_AFTER_CODE = re.compile(
    r"""(?<![#/*"'+-]) ([A-Z][a-z]*,? [\w`"].*?(?<!e\.g)(?<!i\.e)[.!?])(?= |$)"""
)
_NO_SENTENCE = re.compile(r"…|(?:\w\(| = ).*[^.!?]$")
_A_REVERT = re.compile(r"\A(?:\W*\w+){0,3}?\W*(?:revert|undo)|reverts commit", re.I)


class _Stretch(NamedTuple):
    mark: str
    """`+`, `-`, or empty for a message or unchanged code."""
    path: str
    start: int
    end: int


class Recalled:
    def __init__(self, entry: Entry) -> None:
        self.date, self.words, self._entry = entry.date, flat(entry.text), entry
        # A whole episode has its message before its diff. An excerpt has its lines in any order.
        self._diff = _WHOLE_DIFF.search(self.words)

    @cached_property
    def hit(self) -> Hit:
        """A line's path is empty where the memory did not show it."""
        added, removed = (
            [(s.path, self.words[s.start : s.end]) for s in self._stretches if s.mark == mark]
            for mark in "+-"
        )
        return Hit(self._entry.commit, "", added, removed)

    @cached_property
    def message(self) -> str:
        """As much of it as was shown."""
        # A subject ends with its pull request, wherever the line now ends.
        text = re.sub(r"(\(#\d+\)) +(?=[A-Z*])", r"\1\n\n", self._entry.text, count=1)
        diff = _WHOLE_DIFF.search(text)
        if diff and re.search(r"\w{3}", text[: diff.start()]):
            return re.sub(r"```\w*\s*\Z", "", text[: diff.start()])
        return _CODE_IN_AN_EXCERPT.sub("\n\n", text)

    @property
    def calls_itself_a_revert(self) -> bool:
        return bool(_A_REVERT.search(flat(self.message)))

    @property
    def reason(self) -> str:
        """The first sentence after the subject. One that has run into it is quoted with it."""
        said = list(filter(has_words, prose.sentences(prose.without_boilerplate(self.message))))
        after_code = (
            found[1]
            for each in self._stretches
            if not self._diff
            for found in _SENTENCE_AFTER_CODE.finditer(self.words, each.start, each.end)
        )
        whole_ones = (each for each in chain(after_code, said[1:]) if not _NO_SENTENCE.search(each))
        explaining = (each for each in whole_ones if authored.explains(f".\n\n{each}"))
        return next(explaining, said[0] if said else "")

    def marks(self, text: str, in_file: Callable[[str], bool] = lambda path: True) -> set[str]:
        """Whether lines with `text` were added (`+`), removed (`-`), or both."""
        starts = [found.start() for found in whole(flat(text)).finditer(self.words)]
        return {
            each.mark
            for each in self._stretches
            if each.mark
            and in_file(each.path)
            and any(each.start <= at < each.end for at in starts)
        }

    @cached_property
    def _stretches(self) -> list[_Stretch]:
        def each() -> Iterator[_Stretch]:
            parts = _PART.finditer(self.words, self._diff.start() if self._diff else 0)
            path = ""
            for part, following in pairwise([*parts, None]):
                assert part
                path = (self._diff and part["path"]) or path
                end = following.start() if following else len(self.words)
                yield _Stretch(part["mark"] or "", path, part.end(), end)

        return list(each())


def commits_in(text: str) -> list[Recalled]:
    """Oldest first, as far as dates were shown."""
    return sorted(map(Recalled, entries(text)), key=lambda each: each.date)
