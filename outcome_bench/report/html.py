"""The report as one file that needs no network."""

import base64
import functools
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from outcome_bench.analysis.results import Report
from outcome_bench.records.section import Section
from outcome_bench.report import (
    ablation,
    contents,
    detail,
    memory_sections,
    plots,
    sections,
    task_list,
)
from outcome_bench.report.differences import TITLE
from outcome_bench.report.headlines import headlines, sides
from outcome_bench.report.life_sections import ALONG_THE_LIFE
from outcome_bench.report.notes import to_keep_in_mind
from outcome_bench.report.provenance import setting
from outcome_bench.report.task_list import TaskList
from outcome_bench.report.wording import size
from outcome_bench.store.run_dir import RunDir

_PAGE = Path(__file__).with_name("page")
_SCRIPTS = ("elements.js", "address.js", "story.js", "tasks.js")


class Part(NamedTuple):
    section: Section
    above: Sequence[plots.Plot] = ()
    beside: str = ""


def as_html(report: Report, run: RunDir, causes: detail.Causes) -> str:
    tasks = task_list.of_run(run, [arm.arm for arm in report.arms], causes)
    return page(report, setting(run.manifest().design), tasks)


def page(report: Report, about: Sequence[str], tasks: TaskList) -> str:
    script = "\n".join((_PAGE / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    found, arms = headlines(report), [arm.arm for arm in report.arms]
    leading = [each for each in found if not each.is_check] or found

    def parts(*shown: Section) -> list[Part]:
        return [_illustrated(report, section) for section in shown if section.rows]

    of_sections, numbers = [], []
    if report.ablation:
        effects, others = contents.of_an_ablation(report.ablation)
        of_sections = [Part(effects, beside=plots.of_sections(report)), Part(others)]
    else:
        numbers = [
            Part(sections.arms(report), beside=plots.accuracy_against_tokens(report)),
            Part(sections.deltas(report), list(plots.deltas(report))),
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
        data={"arms": arms, "control": control, **tasks._asdict()},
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
    if section.dimension == ALONG_THE_LIFE:
        return Part(section, above=list(plots.along_the_life(report)))
    return Part(section, beside=plots.by_group(report, section.dimension or ""))
