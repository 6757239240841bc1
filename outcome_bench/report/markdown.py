"""Draws sections as Markdown. Text is never taken for markup."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from outcome_bench.analysis.results import Report
from outcome_bench.base.text import printable
from outcome_bench.records.section import Section
from outcome_bench.report.ablation import NEXT, next_step
from outcome_bench.report.contents import detail_sections, diagnosis, main_sections
from outcome_bench.report.differences import TITLE
from outcome_bench.report.headlines import headlines
from outcome_bench.report.memory_sections import first_errors
from outcome_bench.report.notes import to_keep_in_mind
from outcome_bench.report.sections import deltas

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|^[-+=](?=\s)")


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))


def table(section: Section) -> str:
    rule = ["---" if index < section.words else "--:" for index in range(len(section.headers))]
    rows = [map(escaped, section.headers), rule, *(map(escaped, row) for row in section.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def as_markdown(report: Report) -> str:
    blocks = ["# outcome-bench report", *_headlines(report)]
    blocks += [*_sections(main_sections(report)), *_next(report)]
    blocks += _sections(detail_sections(report))
    if again := report.reproduction:
        blocks += ["## To reproduce it", _code(again.command), escaped(again.advice)]
    return _joined(blocks)


def as_summary(report: Report) -> str:
    """Short enough for a pull request."""
    shown = main_sections(report) if report.ablation else [deltas(report), *diagnosis(report)]
    sections = *_sections(shown, "###"), *_next(report, "###")
    return _joined(["## outcome-bench", *_headlines(report), *sections])


def _next(report: Report, level: str = "##") -> Iterator[str]:
    if (found := report.ablation) and found.trimmed:
        yield from (f"{level} {NEXT}", escaped(next_step(found)), _code(found.trimmed.command))


def _headlines(report: Report) -> Iterator[str]:
    if report.differences:
        yield from (f"{TITLE}:", _list(report.differences))
    yield escaped(report.scope)
    for found in headlines(report):
        yield f"**{escaped(found.sentence)}**"
        yield escaped(found.paragraph)
    yield _list(to_keep_in_mind(report))
    for title, text in first_errors(report):
        yield from (f"{escaped(title)}:", _code(text))


def _sections(sections: Iterable[Section], level: str = "##") -> Iterator[str]:
    for section in sections:
        yield f"{level} {escaped(section.title)}"
        yield table(section)
        yield from map(escaped, section.remarks)


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {escaped(item)}" for item in items)


def _code(text: str) -> str:
    """Indented, since no text can end such a block early."""
    return textwrap.indent(printable(text), "    ")


def _joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
