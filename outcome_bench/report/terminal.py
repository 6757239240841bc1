"""Draws sections in a terminal. Text is never taken for markup or for escape codes."""

import textwrap
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

from outcome_bench.analysis.results import Report
from outcome_bench.base.text import printable
from outcome_bench.records.section import Section
from outcome_bench.report.ablation import NEXT, next_step
from outcome_bench.report.contents import detail_sections, main_sections
from outcome_bench.report.differences import TITLE
from outcome_bench.report.headlines import headlines
from outcome_bench.report.memory_sections import first_errors
from outcome_bench.report.notes import to_keep_in_mind

_UNLIMITED = 10_000


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def print_report(console: Console, report: Report, *, details: bool) -> None:
    if report.differences:
        print_parts(console, [(TITLE, "\n".join([*report.differences, ""]))])
    print_lines(console, [report.scope, ""] if report.scope else [])
    for found in headlines(report):
        print_lines(console, [found.sentence], "bold")
        print_lines(console, [found.paragraph, ""])
    print_lines(console, (f"- {note}" for note in to_keep_in_mind(report)))
    print_parts(console, first_errors(report))
    print_sections(console, main_sections(report) + (detail_sections(report) if details else []))
    if (ablation := report.ablation) and ablation.trimmed:
        console.print()
        print_lines(console, [NEXT], "bold")
        print_lines(console, [next_step(ablation)])
        console.print(plain(ablation.trimmed.command), soft_wrap=True)
    if details and (again := report.reproduction):
        console.print()
        print_lines(console, ["To reproduce it"], "bold")
        console.print(plain(again.command), soft_wrap=True)  # A wrapped line could not be copied.
        print_lines(console, [again.advice], "dim")


def print_lines(console: Console, lines: Iterable[str], style: str = "") -> None:
    for line in lines:
        console.print(plain(line, style), soft_wrap=not console.is_terminal)


def print_parts(console: Console, parts: Iterable[tuple[str, str]]) -> None:
    """Each text, indented under its title."""
    for title, text in parts:
        print_lines(console, [title], "dim")
        print_lines(console, [textwrap.indent(text, "  ")])


def print_sections(console: Console, sections: Iterable[Section]) -> None:
    for section in sections:
        if section.title:
            console.print()
            console.print(plain(section.title, "bold"))
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for index, header in enumerate(section.headers):
            table.add_column(
                plain(header), justify="left" if index < section.words else "right", overflow="fold"
            )
        for row in section.rows:
            table.add_row(*map(plain, row))
        if not console.is_terminal:  # A file has no edge to wrap at.
            options = console.options.update_width(_UNLIMITED)
            table.width = Measurement.get(console, options, table).maximum
        console.print(table, crop=False)
        print_lines(console, section.remarks, "dim")
