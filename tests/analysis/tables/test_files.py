"""What else a table holds, and how it was packed, changes nothing."""

import gzip
import json
from pathlib import Path

import duckdb
import pytest
import zstandard

from outcome_bench import api
from outcome_bench.errors import InputError
from tests.support.tables import HEADER, ROWS, csv, plain_report, report, with_column

LINES = [json.dumps(dict(zip(HEADER, row, strict=True)), ensure_ascii=False) for row in ROWS]
PACKED = {
    "csv.gz": lambda data: gzip.compress(data),
    "csv.zst": lambda data: zstandard.compress(data),
    "two-frames.zst": lambda data: zstandard.compress(data[:99]) + zstandard.compress(data[99:]),
}


@pytest.mark.parametrize("name", PACKED)
@pytest.mark.parametrize("text", [csv(), "\n".join(LINES)], ids=["csv", "jsonl"])
def test_a_compressed_table_reads(name, text):
    assert report(PACKED[name](text.encode()), name) == plain_report()


@pytest.mark.parametrize("name", PACKED)
def test_a_compressed_table_that_is_cut_short_is_refused(name):
    with pytest.raises(InputError, match="cut short"):
        report(PACKED[name](csv().encode())[:-12], name)


def with_note(cell, delimiter=","):
    """The table with one more column, second from the left, and `cell` in one of its rows."""
    rows = [[row[0], "HERE" if at == 5 else "", *row[1:]] for at, row in enumerate(ROWS)]
    return csv(rows, ["task", "note", *HEADER[1:]], delimiter).encode().replace(b"HERE", cell)


UNUSED_CELLS = {
    "2.5 MB": lambda: b"x" * 2_500_000,
    "40 MB in many lines": lambda: b'"' + b'a ""b"", c\n' * 3_600_000 + b'"',
    "odd bytes": lambda: b"\x81\xff\x00\x1b\xe9",
    "quotes inside": lambda: b'"Stop" it said',
    "an open quote": lambda: b'"Stop',
    "backslashes before quotes": lambda: rb'"it said \"a\", twice"',
}


@pytest.mark.parametrize("cell", UNUSED_CELLS)
def test_an_unused_cell_of_a_csv_may_hold_anything(cell):
    assert report(with_note(UNUSED_CELLS[cell]())) == plain_report()


def test_a_quote_that_is_never_closed_does_not_silently_end_the_table():
    with pytest.raises(InputError, match="never closed, near row 6"):
        report(with_note(b'"Stop, it said'))


@pytest.mark.parametrize(
    "names",
    [["", ""], ["a", "a", "A"], ['"Notes\n(free)"'], [f"column {n}" for n in range(12_000)]],
    ids=["empty", "twice", "two lines", "thousands"],
)
def test_unused_columns_of_a_csv_may_have_any_names(names):
    rows = [[*["1"] * len(names), *row] for row in ROWS]
    assert report(csv(rows, [*names, *HEADER])) == plain_report()


UNUSED_KEYS = {
    "40 MB": lambda: b'"log": "' + b"x" * 40_000_000 + b'"',
    "odd bytes": lambda: b'"log": "\x81\xff\x00\x1b\t"',
    "half an emoji": lambda: rb'"log": "\\ud83d \ud83d\ude00 \ud83d"',
    "names": lambda: b'"": 1, "a": 1, "a": 2, "A": 3',
    "types": lambda: b'"more": [1, {"a": NaN}, "b"]',
}


@pytest.mark.parametrize("keys", UNUSED_KEYS)
def test_an_unused_key_in_json_may_hold_anything(keys):
    lines = [line.encode().replace(b"{", b'{"more": 1, ') for line in LINES]
    lines[5] = lines[5].replace(b'"more": 1', UNUSED_KEYS[keys]())
    assert report(b"\n".join(lines)) == plain_report()


def test_unused_columns_of_parquet_may_hold_anything():
    expected = report(csv())
    duckdb.execute(
        """COPY (SELECT {a: [1]} AS nested, 'ODD!' AS log, 1 AS xa, 2 AS xb, * FROM 'trials.csv')
        TO 'trials.parquet' (COMPRESSION uncompressed)"""
    )
    odd = Path("trials.parquet").read_bytes().replace(b"ODD!", b"\xff\x81\0\xfe")
    assert report(odd.replace(b"\x02xb", b"\x02xa"), "trials.parquet") == expected


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1 234,5", 1234.5),
        ("1.234,5", 1234.5),
        ("1,234.5", 1234.5),
        ("1'234", 1234),
        ("1e3", 1000),
        ("1.234", 1.234),
        ("0,125", 0.125),
        ("1.234.567", 1234567),
        ("\uff11\uff12", 12),
        ("NaN", None),
    ],
)
def test_a_count_reads_as_it_was_typed(cell, value):
    found = report(csv(with_column("tokens", lambda _: f'"{cell}"')))
    assert found.arms[0].tokens == pytest.approx(value)


@pytest.mark.parametrize("name", ["epoch", "Seed", "run_id", "wiederholung"])
@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_duplicates_name_the_column_that_holds_the_repeat(name, kind):
    header = ["seconds", *(name if each == "repeat" else each for each in HEADER)]
    Path("given.csv").write_text(csv([[at, *row] for at, row in enumerate(ROWS)], header))
    duckdb.execute(f"COPY (FROM 'given.csv') TO 'trials.{kind}'")
    with pytest.raises(InputError, match=f"column {name.lower()}. .* rename it to repeat"):
        api.report(f"trials.{kind}")


def test_duplicates_beside_a_repeat_name_the_column_that_differs():
    rows = [[*row, model] for model in ("small", "large") for row in ROWS]
    with pytest.raises(InputError, match="differ in the column model"):
        report(csv(rows, [*HEADER, "model"]))
