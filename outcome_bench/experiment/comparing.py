"""`compare`: one arm of a later run against one of an earlier run, on the tasks that they share."""

from collections.abc import Iterator
from pathlib import Path

from outcome_bench.analysis.analyse import analyse
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Report
from outcome_bench.analysis.study import Study
from outcome_bench.errors import InputError, unknown
from outcome_bench.experiment.reporting import study_of, suite_of
from outcome_bench.report.provenance import design_notes, in_context
from outcome_bench.store.run_dir import RunDir, as_lines
from outcome_bench.text import count, shorten

_NOT_INTERLEAVED = (
    "These runs were not interleaved, so any drift of the model or the machine between them is in "
    "the delta. One run with --arms new.toml,old.toml is stronger."
)


def compare(
    old: str | Path, new: str | Path, old_arm: str | None = None, new_arm: str | None = None
) -> Report:
    """The old run is the control. Each run's arm is, by default, its first that is not its control."""
    runs = RunDir.existing(Path(old)), RunDir.existing(Path(new))
    before, after = ({task.id: task for task in run.tasks()} for run in runs)
    same = {"question", "key", "checkpoint"}
    shared = {
        n
        for n in before
        if n in after and before[n].model_dump(include=same) == after[n].model_dump(include=same)
    }
    if not shared:
        raise InputError(
            f"{old} and {new} share no task. Run both with --tasks {runs[0].tasks_path}."
        )
    chosen = _arm(runs[0], old_arm), _arm(runs[1], new_arm)
    names = [f"{age} {arm}" for age, arm in zip(("old", "new"), chosen, strict=True)]
    trials = [
        trial.replace(arm=name, cluster=before[trial.task].cluster)
        for run, arm, name in zip(runs, chosen, names, strict=True)
        for trial in run.trials()
        if trial.arm == arm and trial.task in shared
    ]
    repeats = [run.manifest().design.task_set.repeats for run in runs]
    study = Study(
        source=f"{old} with {new}",
        arms=names[::-1],
        registration=runs[1].manifest().design.registration.replace(predict=None),
        labels={
            name: study_of(run, run.manifest()).labels[arm]
            for run, arm, name in zip(runs, chosen, names, strict=True)
        },
        timed_as=suite_of(runs[1].manifest()).timed_as,
        planned=2 * len(shared) * min(repeats),
    )
    inherited = dict.fromkeys(note for run in runs for note in design_notes(run.manifest()))
    notes = [_NOT_INTERLEAVED, *_differences(*runs), *inherited]
    if left_out := len(before.keys() | after.keys()) - len(shared):
        notes.append(f"Left out: {count(left_out, 'task')} that the runs do not share.")
    with Database.open() as database:
        journal = database.folder / "both.jsonl"
        journal.write_text(as_lines(t for t in trials if t.repeat < min(repeats)), encoding="utf-8")
        database.load_journal(journal)
        return in_context(analyse(database, study), None, *notes)


def is_worse(report: Report) -> bool:
    """Whether an interval shows harm, to accuracy or to the primary metric."""
    if not report.finished:
        raise InputError("A run is unfinished, so there is no verdict. Finish it first.")
    return any(
        c.verdict == "hurts" and c.metric in ("correct", report.primary) for c in report.comparisons
    )


def _arm(run: RunDir, name: str | None) -> str:
    study = study_of(run, run.manifest())
    if name and name not in study.arms:
        raise unknown(f"arm in {run.path}:", name, study.arms)
    return name or study.contrasts[0][0]


def _differences(old: RunDir, new: RunDir) -> Iterator[str]:
    before, after = old.manifest(), new.manifest()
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
