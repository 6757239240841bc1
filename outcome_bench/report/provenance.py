"""What a reader must know beside the numbers: the run's limits, and where it came from."""

import re
import shlex
from collections.abc import Iterator

from outcome_bench.analysis.results import Losses, Report, Reproduction
from outcome_bench.base.text import count
from outcome_bench.records.design import Design
from outcome_bench.records.tasks import RULES
from outcome_bench.records.trials import Ending
from outcome_bench.report import life_sections, wording
from outcome_bench.store.manifest import Manifest

FEW_TASKS = 30
_PRIVATE = re.compile(r"(?<=[ ='])(URL|STORE|TRANSCRIPTS)\b")
_RULES_FLAG = re.compile(r" --rules[ =]\d+")
"""An earlier release took it, and may have stored it."""


def in_context(report: Report, manifest: Manifest | None, *more_notes: str) -> Report:
    notes = (*more_notes, *_from_results(report), *(design_notes(manifest) if manifest else ()))
    return report.replace(
        summary=wording.summary(report),
        notes=tuple(dict.fromkeys(notes)),
        provenance=dict(_provenance(report, manifest)) if manifest else {},
        reproduction=manifest and reproduction(manifest),
    )


def setting(design: Design) -> list[str]:
    """What a reader must know of a run to place a picture of it."""
    model = design.model
    return [
        ", ".join(corpus.name for corpus in design.corpora) or design.suite,
        f"{design.agent_name} agent",
        f"{model.name} (a script, not a model)" if model.traits.is_script else model.name,
        *["no git history in the workspace"] * (design.history == "none"),
    ]


def reproduction(manifest: Manifest) -> Reproduction:
    design, typed = manifest.design, manifest.typed
    command = _RULES_FLAG.sub("", shlex.join(typed.command if typed else manifest.command))

    def advice() -> Iterator[str]:
        if typed:
            yield f"Run it in {typed.folder}. Add --out DIR to run it anew, and not find the finished run."
        else:
            yield "Run it in a folder that holds any file or repository that it names."
            if private := sorted(set(_PRIVATE.findall(command))):
                yield f"Put your own in place of {' and '.join(private)}, which are not published."
            if any(model.hosted for model in design.models):
                yield "Add a cap with --max-cost."
        if design.rules != RULES and design.corpora and not design.task_file:
            yield (
                "An earlier release mined its tasks, and this one mines others. For the same ones, "
                "add --tasks with this run's tasks.jsonl, if that has their text."
            )

    return Reproduction(command=command, advice=" ".join(advice()))


def _from_results(report: Report) -> Iterator[str]:
    if not report.finished:
        yield f"The run is unfinished ({report.trials} of {report.planned} trials), so it has no verdict."
    for found in report.predictions:
        yield (
            f"The prediction for {found.arm}, {wording.span(found.metric, found.predicted)} "
            f"{wording.unit(found.metric)}, {'hit' if found.hit else 'missed'}: "
            f"it was {wording.change(found.metric, found.observed)}."
        )
    if (tasks := report.comparisons[0].tasks) < FEW_TASKS:
        yield f"With {count(tasks, 'task')}, only a huge effect can show. A claim needs about a hundred."
    if crashed := sum(arm.endings.get(Ending.CRASHED, 0) for arm in report.arms):
        yield (
            f"In {crashed} of {report.trials} trials the agent crashed, and was scored on what "
            "it had handed in. Each transcript ends with what it printed."
        )
    yield from life_sections.notes(report)
    if report.apart:
        yield f"Set apart, and so in no verdict: {count(report.apart, 'task')}."
    yield from (_lost(report, losses) for losses in report.losses)
    for arm in report.arms:
        if arm.uncounted and any(each.tokens for each in report.arms):
            yield (
                f"The tokens of {arm.arm} leave out {count(arm.uncounted, 'trial')} "
                "for which none were reported."
            )
    for memory in report.memories:
        if memory.errors:
            yield f"{count(memory.errors, 'call')} to the memory {memory.arm} failed."
        if memory.invalid_packs:
            yield (
                f"The model wrote no valid pack from {memory.arm} for "
                f"{count(memory.invalid_packs, 'task')}."
            )
        if not memory.consulted:
            yield f"The agent never consulted {memory.arm}, so this says nothing about what it holds."
    if report.judge and not report.judge.paraphrases_accepted.cases:  # Those are asked last.
        yield "The judge has not finished, so its scores cover only some of the answers."
    yield from report.adjustments
    if len(report.model_ids) > 1:
        yield f"The model that answered changed: {', '.join(report.model_ids)}."


def _lost(report: Report, losses: Losses) -> str:
    gaps = [f"lost {count(losses.lost_trials, 'trial')}"] * bool(losses.lost_trials)
    if tasks := losses.dropped_pairs:
        gaps.append(f"leaves out {count(tasks, 'task')} that one of them never scored")
    found = report.comparison(losses.arm, "correct", losses.control)
    survives = "survives" if losses.verdict_survives else "does not survive"
    return (
        f"{losses.arm} against {losses.control} {', and '.join(gaps)}. Filled in both ways, the "
        f"accuracy delta is {wording.span('correct', losses.bounds)} points"
        + (f", and its verdict {survives}." if found and found.verdict else ".")
    )


def design_notes(manifest: Manifest) -> Iterator[str]:
    design = manifest.design
    if design.model.traits.is_script:
        yield f"{design.model.name} is a script, not a model. Its tokens are characters divided by four."
    elif design.model.is_tiny:
        yield "So small a model shows the method, not what a frontier model would do."
    if design.judge and design.judge.models[0].is_tiny:
        yield "The judge is a small local model, and too weak to quote."
    if design.history == "none":
        yield "The workspace had no history, so an arm without memory cannot know most keys."
    if manifest.hand_written:
        yield f"{manifest.hand_written} of {manifest.tasks} keys were given by the user, not proven from git."
    yield from manifest.caveats
    for part, versions in manifest.versions.items():
        if len(versions) > 1:
            yield f"{part} changed in mid-run: {', then '.join(versions)}."


def _provenance(report: Report, manifest: Manifest) -> Iterator[tuple[str, str]]:
    design, registration = manifest.design, manifest.design.registration
    yield "command", reproduction(manifest).command
    yield "fingerprint", manifest.fingerprint
    if manifest.starts:
        yield "started", f"{manifest.starts[0].at:%Y-%m-%d %H:%M} UTC"
    for corpus in design.corpora:
        yield f"corpus {corpus.name}", corpus.commit
    yield "tasks", f"{manifest.tasks}, sha256 {manifest.tasks_sha256}"
    tools = "the agent's own" if design.program else design.tools
    yield (
        "setting",
        f"{design.sandbox} sandbox, {tools} tools, {design.history} history, "
        f"at most {design.limits.turns} turns",
    )
    if life := design.life:
        source = "history and experience" if life.with_history else "experience"
        yield "memory from", f"{source}, with the feedback {life.feedback}"
    if design.agent:
        yield "agent", f"{design.agent} {(design.program or {}).get('version', '')}".strip()
    if design.judge:
        yield "judge", ", ".join(model.name for model in design.judge.models)
    yield "primary metric", wording.metric_name(registration.primary)
    if registration.margin:
        yield (
            "margin",
            f"{wording.change(registration.primary, registration.margin, sign='')} "
            f"{wording.unit(registration.primary)}",
        )
    yield "model that answered", ", ".join(report.model_ids) or "not reported"
    for part, versions in manifest.versions.items():
        yield part, ", then ".join(versions)
