"""The report as one file that needs no network."""

import base64
import functools
import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from outcome_bench.analysis.results import Report
from outcome_bench.records.section import Section
from outcome_bench.report import (
    ablation,
    causes,
    charts,
    contents,
    links,
    looks,
    memory_sections,
    need_sections,
    plots,
    sections,
)
from outcome_bench.report.charts import Chart
from outcome_bench.report.differences import TITLE
from outcome_bench.report.figures import FIGURES
from outcome_bench.report.headlines import headlines, sides
from outcome_bench.report.life_sections import ALONG_THE_LIFE
from outcome_bench.report.need_wording import KINDS
from outcome_bench.report.notes import to_keep_in_mind
from outcome_bench.report.quoting import SPEAKERS
from outcome_bench.report.task_list import TaskList
from outcome_bench.report.wording import size

_PAGE = Path(__file__).with_name("page")
_SCRIPTS = (
    "elements.js",
    "address.js",
    "filters.js",
    "align.js",
    "diff.js",
    "why.js",
    "story.js",
    "tasks.js",
)
_FIGURES_ABOVE = {
    ALONG_THE_LIFE: ("conventions", "lives", "curves"),
    need_sections.SHARES: ("share",),
    looks.LOOKS: ("looks",),
}
"""By a section's dimension."""


class Part(NamedTuple):
    section: Section
    above: Mapping[str, Sequence[Chart]] = {}
    """By the name that `export --figure` takes."""
    beside: Sequence[Chart] = ()


def page(report: Report, about: Sequence[str], tasks: TaskList) -> str:
    script = "\n".join((_PAGE / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    found, arms = headlines(report), [arm.arm for arm in report.arms]
    leading = [each for each in found if not each.is_check] or found

    def parts(*shown: Section) -> list[Part]:
        return [_illustrated(report, section) for section in shown if section.rows]

    of_sections, numbers = [], []
    if report.ablation:
        effects, others = contents.of_an_ablation(report.ablation)
        of_sections = [
            Part(effects, beside=(by_metric := list(plots.of_sections(report)))[:1]),
            Part(others, {"sections": by_metric[1:]}),
        ]
    else:
        numbers = [
            Part(sections.arms(report), beside=list(plots.accuracy_against_tokens(report))),
            Part(sections.deltas(report), _figures(report, "deltas")),
            *parts(*contents.use(report)),
        ]
    control = None if report.ablation else arms.index(report.control)
    return _template().render(
        report=report,
        of_sections=of_sections,
        next_step=report.ablation and (ablation.NEXT, ablation.next_step(report.ablation)),
        about=[*about, *size(report)],
        notes=to_keep_in_mind(report),
        differs=TITLE,
        sides=sides,
        leading=leading,
        checks=[each for each in found if each not in leading],
        errors=memory_sections.first_errors(report),
        of_the_suite=parts(*contents.of_the_suite(report)),
        diagnosis=parts(*contents.losses(report)),
        numbers=numbers,
        groups=parts(*contents.by_group(report)),
        method=parts(*contents.of_the_run(report)),
        choices=_choices(tasks.tallies),
        data={
            "arms": arms,
            "control": control,
            "speakers": SPEAKERS,
            "faults": list(causes.CAUSES | causes.MISTAKES),
            **tasks._asdict(),
        },
        pieces_of=links.pieces_of,
        inline=charts.inline,
        style=(_PAGE / "report.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


@functools.cache
def _template() -> jinja2.Template:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    ).get_template("report.html")


def _illustrated(report: Report, section: Section) -> Part:
    if names := _FIGURES_ABOVE.get(section.dimension or ""):
        return Part(section, _figures(report, *names))
    return Part(section, beside=list(plots.by_group(report, section.dimension or "")))


def _figures(report: Report, *names: str) -> dict[str, Sequence[Chart]]:
    return {name: own for name in names if (own := list(FIGURES[name].charts(report)))}


def _choices(tallies: Sequence[causes.Tally]) -> dict[str, dict[str, dict[str, str]]]:
    """Of two filters: by heading, each value that occurs, and its words."""
    labels, abouts = {t.label for t in tallies}, {each for t in tallies for each in t.about}
    headings = {
        "Why it went wrong": causes.CAUSES,
        "Mistakes": causes.MISTAKES,
        "Other counts": sorted(labels - {*causes.CAUSES, *causes.MISTAKES}),
    }
    kinds = [(causes.TASK, "the whole task"), *KINDS.items(), (causes.APART, "tasks set apart")]
    conventions = sorted({each.convention for each in tallies if each.convention})
    return {
        "cause": {name: {n: n for n in own if n in labels} for name, own in headings.items()},
        "about": {
            "Kinds": {kind: words for kind, words in kinds if kind in abouts},
            "Conventions": {causes.about_convention(name): name for name in conventions},
        },
    }
