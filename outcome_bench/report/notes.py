"""What a reader must keep in mind beside the numbers."""

from collections.abc import Iterator

from outcome_bench.analysis.results import Losses, Report
from outcome_bench.analysis.sufficiency import FEW_TASKS
from outcome_bench.base.text import count
from outcome_bench.records import Ending
from outcome_bench.report import ablation, looks, wording
from outcome_bench.report.differences import differences
from outcome_bench.report.need_wording import scope
from outcome_bench.report.provenance import provenance, reproduction
from outcome_bench.report.summary import summary
from outcome_bench.store.manifest import Manifest

_FILLED = {
    "replayed": "replayed, which means filled from history and not from the agent's own work",
    "genuine": "genuine, which means copied from one that was in real use",
    "experience": "built from experience: the agent's own work in this run",
}


def in_context(report: Report, manifest: Manifest | None, *more_notes: str) -> Report:
    notes = (*more_notes, *_from_results(report), *(design_notes(manifest) if manifest else ()))
    return report.replace(
        summary=summary(report),
        scope=scope(report),
        differences=tuple(differences(report)),
        notes=tuple(dict.fromkeys(notes)),
        provenance=dict(provenance(report, manifest)) if manifest else {},
        reproduction=manifest and reproduction(manifest),
    )


def to_keep_in_mind(report: Report) -> list[str]:
    """What the memories were filled with, once for all that were filled alike, and the notes."""
    claims = [each for each in report.arms if each.arm not in report.checks]
    said = [
        f"The store of {'each of ' * (len(names) > 1)}{', '.join(names)} was {how}."
        for label, how in _FILLED.items()
        if (names := [each.arm for each in claims if each.label == label])
    ]
    if report.life and report.life.revisits:
        said.append(f"{report.life.revisits:.0%} of tasks were revisits of an earlier subject.")
    return [*said, *report.notes]


def _from_results(report: Report) -> Iterator[str]:
    unfinished = f"The run is unfinished ({report.trials} of {report.planned} trials)"
    if report.looks and report.looks.reached:
        yield from looks.notes(report)
    elif report.looks:
        yield f"{unfinished}, and has no verdict before its first look."
    elif not report.finished:
        yield f"{unfinished}, so it has no verdict."
    for found in report.predictions:
        yield (
            f"The prediction for {found.arm}, {wording.span(found.metric, found.predicted)} "
            f"{wording.unit(found.metric)}, {'hit' if found.hit else 'missed'}: "
            f"it was {wording.change(found.metric, found.observed)}."
        )
    has_stopped = report.looks and report.looks.saved
    if not has_stopped and (tasks := report.claims[0].tasks) < FEW_TASKS:
        yield f"With {count(tasks, 'task')}, only a huge effect can show. A modest one takes a hundred."
    yield from ablation.notes(report, report.ablation) if report.ablation else ()
    if crashed := sum(arm.endings.get(Ending.CRASHED, 0) for arm in report.arms):
        yield (
            f"In {crashed} of {report.trials} trials the agent crashed, and was scored on what "
            "it had handed in. Each transcript ends with what it printed."
        )
    for lived in report.life.arms if report.life else ():
        if lived.store_bytes == 0:
            yield f"The state folder of {lived.arm} stayed empty, so it carried nothing from step to step."
    if report.apart:
        yield f"Set apart, and so in no verdict: {count(report.apart, 'task')}."
    if report.apart and report.remembering(report.control, "decision"):
        yield "Tasks with a settled decision are never pooled with others. Beside any, they are set apart."
    yield from (_lost(report, losses) for losses in report.losses)
    for arm in report.arms:
        if arm.uncounted and any(each.tokens for each in report.arms):
            yield (
                f"The tokens of {arm.arm} leave out {count(arm.uncounted, 'trial')} "
                "for which none were reported."
            )
        if 0 < arm.unpriced < arm.trials and any(c.metric == "cost" for c in report.claims):
            yield f"The cost of {arm.arm} leaves out {count(arm.unpriced, 'trial')} that had none."
    if any(arm.cost_is_bound for arm in report.arms):
        yield "Dollars are upper bounds: the provider's cache was used, and --price gave no rates for it."
    if not any(found.metric == report.primary for found in report.claims):
        yield f"The claim was to be about {report.primary}, which the trials lack. Accuracy is shown."
    for memory in report.memories:
        if memory.errors:
            yield f"{count(memory.errors, 'call')} to the memory {memory.arm} failed."
        if memory.invalid_packs:
            yield (
                f"The model wrote no valid pack from {memory.arm} for "
                f"{count(memory.invalid_packs, 'task')}."
            )
    if report.judge and not report.judge.paraphrases_accepted.cases:  # Those are asked last.
        yield "The judge has not finished, so its scores cover only some of the answers."
    yield from report.adjustments
    for ids in report.changed_models:
        yield f"The model that answered changed: {', '.join(ids)}."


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
    for model in design.arm_models:
        if model.traits.is_script:
            yield f"{model.name} is a script, not a model. Its tokens are characters divided by four."
        elif model.is_tiny:
            yield f"A model as small as {model.name} shows the method, not what a frontier model would do."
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
