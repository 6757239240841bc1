"""The report as one file that needs no network."""

import base64
import gzip
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2

from outcome_bench.analysis.results import Report
from outcome_bench.records import TrialRecord
from outcome_bench.report import detail, plots
from outcome_bench.report.life_sections import ALONG_THE_LIFE
from outcome_bench.report.sections import detail_sections, main_sections
from outcome_bench.store.run_dir import RunDir
from outcome_bench.text import printable, shorten

_PAGE = Path(__file__).with_name("page")


def as_html(report: Report, run: RunDir, causes: detail.Causes) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = (_PAGE / "tasks.js").read_text(encoding="utf-8")
    arms, deltas, *rest = main_sections(report) + detail_sections(report)
    return environment.get_template("report.html").render(
        report=report,
        design=run.manifest().design,
        deltas=deltas,
        forest=list(plots.deltas(report)),
        sections=[
            (arms, plots.accuracy_against_tokens(report)),
            *(
                (each, plots.by_group(report, each.dimension) if each.dimension else "")
                for each in rest
            ),
        ],
        along={ALONG_THE_LIFE: list(plots.along_the_life(report))} if report.life else {},
        tasks=list(_tasks(run, [arm.arm for arm in report.arms], causes)),
        style=(_PAGE / "report.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _tasks(run: RunDir, arms: Sequence[str], causes: detail.Causes) -> Iterator[dict[str, Any]]:
    by_task: dict[str, list[TrialRecord]] = defaultdict(list)
    for trial in run.trials():
        by_task[trial.task].append(trial)
    for task in run.tasks():
        trials = by_task[task.id]
        scored = [
            [t.correct for t in trials if t.arm == arm and t.correct is not None] for arm in arms
        ]
        # Transcripts stay packed until their task is opened, so that a large run loads quickly.
        whole = {
            "facts": detail.facts(task),
            "attempts": [each._asdict() for each in detail.attempts(run, trials, arms, causes)],
        }
        yield {
            "id": task.id,
            "family": task.family,
            "variant": task.variant or "",
            "corpus": task.corpus,
            "step": next((trial.step for trial in trials), None),
            "encounter": task.encounter or "",
            "subject": shorten(printable(task.subject.name), 120),
            "scores": [(sum(outcomes), len(outcomes)) for outcomes in scored],
            "causes": sorted({causes[t.slot] for t in trials if t.slot in causes}),
            "packed": base64.b64encode(
                gzip.compress(json.dumps(whole).encode(), 6, mtime=0)
            ).decode(),
        }
