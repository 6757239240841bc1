"""Finds the header of a CSV file, below any title.

DuckDB's sniffer goes by the shape of the rows alone, and takes a padded title for the header.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from outcome_bench.analysis.tables.columns import REQUIRED, Columns, plain

_TITLE_ROWS, _MOST_BYTES = 50, 2 << 20
_RECORD = re.compile(r'\s*\[?\s*\{\s*"[^"]*"\s*:')


class Header(NamedTuple):
    names: Sequence[str] = ()
    delimiter: str = ","
    end: int = 0
    """In bytes from the start of the file."""
    found: int = 0
    """How many of the required columns it names."""
    among_records: bool = False
    """Whether some line of the file looks like a record of JSON."""

    @property
    def is_whole(self) -> bool:
        return self.found == len(REQUIRED)


def find_header(local: Path, columns: Columns) -> Header:
    """The first row that, split by some delimiter, names the most of the required columns."""
    with local.open("rb") as file:
        raw = file.read(_MOST_BYTES).splitlines(keepends=True)
    lines = [line.decode(errors="replace").replace("\0", "") for line in raw]
    wanted = [columns.source(name) for name in REQUIRED]

    def headers() -> Iterator[Header]:
        for start, line in enumerate(lines[:_TITLE_ROWS]):
            for delimiter in "" if _RECORD.match(line) else ",;\t|":
                with suppress(csv.Error):
                    names, length = _row_at(lines, start, delimiter)
                    found = sum(map(set(map(plain, names)).__contains__, wanted))
                    yield Header(names, delimiter, sum(map(len, raw[: start + length])), found)

    best = max(
        headers(),
        key=lambda each: (each.found, not each.found and len(each.names)),
        default=Header(),
    )
    return best._replace(among_records=any(map(_RECORD.match, lines)))


def _row_at(lines: Sequence[str], start: int, delimiter: str) -> tuple[list[str], int]:
    """Its cells, and the lines that it takes. A title's open quote must not swallow the header."""
    reader = csv.reader(islice(lines, start, None), delimiter=delimiter)
    row = next(reader)
    if reader.line_num > 1:
        next(csv.reader(islice(lines, start, None), delimiter=delimiter, strict=True))
    return row, reader.line_num
