"""Draws sections as Markdown. Text is never taken for markup."""

import re
from collections.abc import Iterator

from outcome_bench.analysis.results import Report
from outcome_bench.report.sections import detail_sections, main_sections
from outcome_bench.section import Section
from outcome_bench.text import printable

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|^[-+=](?=\s)")


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))


def table(section: Section) -> str:
    rule = ["---" if index < section.words else "--:" for index in range(len(section.headers))]
    rows = [map(escaped, section.headers), rule, *(map(escaped, row) for row in section.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def as_markdown(report: Report) -> str:
    return "\n\n".join(filter(None, _blocks(report))) + "\n"


def _blocks(report: Report) -> Iterator[str]:
    yield "# outcome-bench report"
    yield f"**{escaped(report.summary)}**"
    yield "\n".join(f"- {escaped(note)}" for note in report.notes)
    for section in main_sections(report) + detail_sections(report):
        yield f"## {escaped(section.title)}"
        yield table(section)
        yield from map(escaped, section.remarks)
