"""A file of lines loses only a line that is torn, however an editor saved it."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.base.record import Record
from outcome_bench.store.lines import Appender, read_lines


class Note(Record):
    text: str


@pytest.mark.parametrize(
    ("saved", "kept"),
    [
        ('{"text": "a"}\n{"text": "b"}', "ab"),
        ('\ufeff{"text": "a"}\r\n{"text": "b"}\r\n\r\n', "ab"),
        ('{"text": "a"}\n{"text": "b"', "a"),
        ('{"text": "a"}\n{"text": "' + "b" * 200_000, "a"),
        ('{"text": "a"}', "a"),
        ('{"te', ""),
    ],
    ids=["no last newline", "Windows", "torn", "long and torn", "one line", "only torn"],
)
def test_what_is_whole_is_read_and_outlasts_the_next_line(saved, kept):
    (path := Path("notes.jsonl")).write_bytes(saved.encode())
    assert "".join(note.text for note in read_lines(path, Note, strict=True)) == kept
    with closing(Appender(path)) as file:
        file.add(Note(text="z"))
    assert "".join(note.text for note in read_lines(path, Note, strict=True)) == f"{kept}z"


def test_a_journal_without_its_last_newline_has_all_its_trials():
    run = shutil.copytree(Path(__file__).with_name("format-1") / "run", Path("run"))
    journal = run / "trials.jsonl"
    journal.write_text(journal.read_text().rstrip())
    assert api.report(run).finished
