"""`compare`: one arm of a later run against one of an earlier run, on the tasks that they share."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from outcome_bench.analysis.analyse import analyse
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Report
from outcome_bench.analysis.study import Study
from outcome_bench.design import ArmSpec
from outcome_bench.errors import InputError, unknown
from outcome_bench.experiment.reporting import suite_of, with_subjects
from outcome_bench.records import Task, TrialRecord
from outcome_bench.report.provenance import design_notes, in_context, reproduction
from outcome_bench.store.baseline import Baseline, sameness
from outcome_bench.store.manifest import Manifest
from outcome_bench.store.redaction import public_manifest
from outcome_bench.store.run_dir import RunDir, as_lines
from outcome_bench.text import count, shorten

_NOT_INTERLEAVED = (
    "These runs were not interleaved, so any drift of the model or the machine between them is in "
    "the delta. One run with --arms new.toml,old.toml is stronger."
)


class _Side(NamedTuple):
    """A run, or a baseline of one."""

    path: Path
    manifest: Manifest
    tasks: dict[str, str]
    """By id, a hash of each."""
    trials: Callable[[dict[str, Task]], list[TrialRecord]]

    @classmethod
    def of_run(cls, run: RunDir) -> "_Side":
        tasks = {task.id: sameness(task) for task in run.tasks()}
        return cls(run.path, run.manifest(), tasks, lambda _: run.trials())

    @classmethod
    def of_baseline(cls, path: Path) -> "_Side":
        kept = Baseline.read(path)

        def trials(tasks: dict[str, Task]) -> list[TrialRecord]:
            shared = (result for result in kept.results if result.task in tasks)
            return [trial for each in shared for trial in each.as_trials(tasks[each.task])]

        return cls(path, kept.manifest, {r.task: r.sha256 for r in kept.results}, trials)

    def arm(self, name: str | None) -> ArmSpec:
        arms = {arm.name: arm for arm in self.manifest.design.arms}
        if name and name not in arms:
            raise unknown(f"arm in {self.path}:", name, arms)
        return arms[name or Study("", list(arms)).contrasts[0][0]]


def compare(
    old: str | Path, new: str | Path, old_arm: str | None = None, new_arm: str | None = None
) -> Report:
    """The old run, or baseline, is the control. Each arm is by default its run's first memory."""
    old, run = Path(old), RunDir.existing(Path(new))
    before = _Side.of_baseline(old) if old.is_file() else _Side.of_run(RunDir.existing(old))
    sides = before, (after := _Side.of_run(run))
    shared = {t.id: t for t in run.tasks() if before.tasks.get(t.id) == after.tasks[t.id]}
    if not shared:
        advice = (
            f"The baseline was made by: {reproduction(before.manifest).command}"
            if old.is_file()
            else f"Run both with --tasks {RunDir(old).tasks_path}."
        )
        raise InputError(f"{old} and {new} share no task. {advice}")
    chosen = before.arm(old_arm), after.arm(new_arm)
    names = [f"{age} {arm.name}" for age, arm in zip(("old", "new"), chosen, strict=True)]
    repeats = min(side.manifest.design.task_set.repeats for side in sides)
    of_each = [side.trials(shared) for side in sides]
    clusters = {trial.task: trial.cluster for trial in of_each[0]}
    trials = [
        trial.replace(arm=name, cluster=clusters.get(trial.task, trial.cluster))
        for own, arm, name in zip(of_each, chosen, names, strict=True)
        for trial in own
        if trial.arm == arm.name and trial.task in shared and trial.repeat < repeats
    ]
    study = Study(
        source=f"{old} with {new}",
        arms=names[::-1],
        registration=after.manifest.design.registration.replace(predict=None),
        labels={name: arm.label for arm, name in zip(chosen, names, strict=True)},
        timed_as=None if old.is_file() else suite_of(after.manifest).timed_as,
        planned=2 * len(shared) * repeats,
    )
    later = public_manifest(after.manifest) if old.is_file() else after.manifest
    inherited = (note for side in sides for note in design_notes(side.manifest))
    notes = [_NOT_INTERLEAVED, *_differences(before.manifest, later), *inherited]
    if left_out := len(before.tasks.keys() | after.tasks.keys()) - len(shared):
        notes.append(f"Left out: {count(left_out, 'task')} that the runs do not share.")
    with Database.open() as database:
        journal = database.folder / "both.jsonl"
        journal.write_text(as_lines(trials), encoding="utf-8")
        database.load_journal(journal)
        report = in_context(with_subjects(analyse(database, study), database, run), None, *notes)
    return _as_a_baseline_knows(report, names[0]) if old.is_file() else report


def _as_a_baseline_knows(report: Report, name: str) -> Report:
    """What a baseline does not keep is unknown for its arm, and not zero."""
    return report.replace(
        arms=tuple(
            arm.replace(lookups=None, capped=None, seconds=None) if arm.arm == name else arm
            for arm in report.arms
        ),
        memories=tuple(
            memory.replace(latency_p50=None, latency_p95=None) if memory.arm == name else memory
            for memory in report.memories
        ),
    )


def is_worse(report: Report) -> bool:
    """Whether an interval shows harm, to accuracy or to the primary metric."""
    if not report.finished:
        raise InputError("A run is unfinished, so there is no verdict. Finish it first.")
    return any(
        c.verdict == "hurts" and c.metric in ("correct", report.primary) for c in report.comparisons
    )


def _differences(before: Manifest, after: Manifest) -> Iterator[str]:
    changed: dict[str, tuple[object, object]] = dict(before.design.differences(after.design))
    for part in before.versions | after.versions:
        was, now = (
            ", ".join(manifest.versions.get(part, ())) or None for manifest in (before, after)
        )
        if was != now:
            changed[f"version of {part}"] = was, now
    for name, pair in changed.items():
        was, now = ("unset" if value is None else shorten(str(value), 80) for value in pair)
        yield f"Differs: {name} was {was}, and is {now}."
    if not changed:
        yield "The two runs have the same configuration and versions."
