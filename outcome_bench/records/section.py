"""A part of a report as plain text, which each medium then draws in its own way."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

Row = dict[str, str]
"""Cells by their column's header."""


@dataclass(frozen=True)
class Section:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int = 1
    """So many of the first columns hold words. The rest hold numbers."""
    remarks: Sequence[str] = ()
    dimension: str | None = None
    """What its rows are sliced by, if they are."""

    def without_columns_of(self, blank: str) -> "Section":
        kept = [at for at in range(len(self.headers)) if any(row[at] != blank for row in self.rows)]
        return replace(
            self,
            headers=[self.headers[at] for at in kept],
            rows=[[row[at] for at in kept] for row in self.rows],
            words=sum(at < self.words for at in kept),
        )

    def explaining(self, meanings: Mapping[str, str]) -> "Section":
        """With a remark on each of its columns that has a meaning there."""
        terms = (f"{name}: {meanings[name]}." for name in self.headers if name in meanings)
        return replace(self, remarks=[" ".join(terms)])

    @classmethod
    def of(
        cls, title: str, rows: Iterable[Row], words: int = 1, remarks: Iterable[str] = ()
    ) -> "Section":
        rows = list(rows)
        headers = list(rows[0]) if rows else []
        return cls(title, headers, [list(row.values()) for row in rows], words, list(remarks))
