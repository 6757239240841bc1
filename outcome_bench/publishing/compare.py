"""`compare`: one arm of a later run against one of an earlier run, on the tasks that they share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from outcome_bench.analysis.analyse import analyse
from outcome_bench.analysis.bounds import Look
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Report, is_share
from outcome_bench.analysis.setups import require_comparable
from outcome_bench.analysis.terms import Terms
from outcome_bench.base.text import count, shorten
from outcome_bench.errors import InputError, unknown
from outcome_bench.records import ArmSpec, Task, TrialRecord
from outcome_bench.report.notes import design_notes, in_context
from outcome_bench.report.provenance import reproduction
from outcome_bench.results.reporting import (
    has_lives,
    require_ordinary,
    terms_of_design,
    with_subjects,
)
from outcome_bench.results.setups import setup_of
from outcome_bench.setup.spelling import as_arm_name
from outcome_bench.store.baseline import Baseline, sameness
from outcome_bench.store.filling import Filling, fillings
from outcome_bench.store.ledger import is_entry
from outcome_bench.store.manifest import Manifest
from outcome_bench.store.redaction import is_hashed, public_manifest, public_task
from outcome_bench.store.run_dir import RunDir, read_json

_NO_FILLING = (
    "This baseline lacks what it took to fill its memory, so that is left out of both arms' tokens "
    "and cost. Export it again from its run to count it."
)
_NO_DOLLARS = (
    "Dollars are left out: releases before 0.3 priced a trial as it was billed, and later ones price "
    "it without another trial's prompt cache. Repeat the run of the earlier release to compare them."
)
_PRICED_AS_BILLED = ("0.1.", "0.2.")
_NOT_INTERLEAVED = (
    "These runs were not interleaved, so any drift of the model or the machine between them is in "
    "the delta. One run with --arms new.toml,old.toml is stronger."
)


class _Side(NamedTuple):
    """A run, or a baseline of one."""

    path: Path
    manifest: Manifest
    tasks: dict[str, set[str]]
    """By id, a hash of each: as it is, and as a ledger would publish it."""
    trials: Callable[[dict[str, Task]], list[TrialRecord]]
    fillings: dict[str, Filling] | None
    """None if it kept nothing of what its memories spent outside the trials."""

    @classmethod
    def of_run(cls, run: RunDir) -> "_Side":
        require_ordinary(run.manifest().design, run.path)
        tasks = {task.id: {sameness(task), sameness(public_task(task))} for task in run.due_tasks()}
        filled = fillings(manifest := run.manifest(), run.ingestions(), run.packs())
        return cls(run.path, manifest, tasks, lambda _: run.trials(), filled)

    @classmethod
    def of_baseline(cls, path: Path) -> "_Side":
        kept = read_json(path, Baseline)

        def trials(tasks: dict[str, Task]) -> list[TrialRecord]:
            shared = (result for result in kept.results if result.task in tasks)
            return [trial for each in shared for trial in each.as_trials(tasks[each.task])]

        tasks = {result.task: {result.sha256} for result in kept.results}
        return cls(path, kept.manifest, tasks, trials, kept.fillings)

    @property
    def is_public(self) -> bool:
        return self.path.is_file() or is_entry(self.path)

    @property
    def repeats(self) -> int:
        return self.manifest.design.task_set.repeats

    def arm(self, name: str | None) -> ArmSpec:
        arms = {arm.name: arm for arm in self.manifest.design.arms}
        name = name and as_arm_name(name, arms)
        if name and name not in arms:
            raise unknown(f"arm in {self.path}:", name, arms)
        return arms[name or Terms("", list(arms)).contrasts[0][0]]


def compare(
    old: str | Path, new: str | Path, old_arm: str | None = None, new_arm: str | None = None
) -> Report:
    """The old run, or baseline, is the control. Each arm is by default its run's first memory."""
    old, run = Path(old), RunDir.existing(Path(new))
    before = _Side.of_baseline(old) if old.is_file() else _Side.of_run(RunDir.existing(old))
    sides = [before, _Side.of_run(run)]
    if any(side.is_public for side in sides):  # It has no address or folder to differ in.
        sides = [
            s if s.is_public else s._replace(manifest=public_manifest(s.manifest)) for s in sides
        ]
    before, after = sides
    shared = {
        t.id: t for t in run.tasks() if before.tasks.get(t.id, set()) & after.tasks.get(t.id, set())
    }
    if not shared:
        raise InputError(f"{old} and {new} share no task. {_how_to_share(before, run)}")
    chosen = before.arm(old_arm), after.arm(new_arm)
    names = [f"{age} {arm.name}" for age, arm in zip(("old", "new"), chosen, strict=True)]
    of_each = [side.trials(shared) for side in sides]
    clusters = {trial.task: trial.cluster for trial in of_each[0]}
    trials = [
        trial.replace(arm=name, cluster=clusters.get(trial.task, trial.cluster), step=None)
        for own, arm, name in zip(of_each, chosen, names, strict=True)
        for trial in own
        if trial.arm == arm.name and trial.task in shared
    ]
    was, now = (
        side.manifest.design.replace(arms=(arm,)) for side, arm in zip(sides, chosen, strict=True)
    )
    require_comparable(now, was)
    terms = terms_of_design(now, f"{old} with {new}", {names[1]: chosen[1], names[0]: chosen[0]})
    looks = max(design.registration.looks or 1 for design in (was, now))
    terms = replace(
        terms,
        registration=terms.registration.replace(predict=None),
        setups={n: setup_of(s.manifest, a) for n, s, a in zip(names, sides, chosen, strict=True)},
        timed_as=None if old.is_file() else terms.timed_as,
        has_cost=any(side.manifest.compares_cost for side in sides),
        look=Look(looks, looks),
        planned=len(shared) * (before.repeats + after.repeats),
        fillings=dict(zip(names, _fillings(sides, chosen), strict=True)),
    )
    inherited = (note for side in sides for note in design_notes(side.manifest))
    notes = [_NOT_INTERLEAVED, *_differences(before.manifest, after.manifest), *inherited]
    notes += filter(None, map(_early_stop, sides))
    if left_out := len(before.tasks.keys() | after.tasks.keys()) - len(shared):
        notes.append(f"Left out: {count(left_out, 'task')} that the runs do not share.")
    if before.fillings is None and _took_tokens(after, chosen[1]):
        trials = [t.replace(life=t.life and t.life.replace(intake=None)) for t in trials]
        notes.append(_NO_FILLING)
    if any(trial.cost for trial in trials) and not _are_priced_alike(sides):
        trials = list(map(_without_dollars, trials))
        notes.append(_NO_DOLLARS)
    with Database.open() as database:
        database.load_trials(trials)
        report = in_context(with_subjects(analyse(database, terms), database, run), None, *notes)
    if report.primary == "cost" and not report.comparison(names[1], "cost"):
        raise InputError(
            f"The claim of {new} is about cost, and {old} has no dollars to compare. Run it again."
        )
    return _as_a_baseline_knows(report, names[0]) if old.is_file() else report


def _early_stop(side: _Side) -> str | None:
    """Such a run's tasks were chosen by its result. The last look's bound makes up for that."""
    looks = side.manifest.looks
    if not (looks and looks.stopped):
        return None
    return (
        f"{side.path} stopped early, at look {looks.taken} of {looks.planned}, so only the "
        f"{count(len(side.tasks), 'task')} that it ran can be compared, and its effect is somewhat "
        "overstated. To compare on all tasks, run both with --looks 1."
    )


def _how_to_share(before: _Side, later: RunDir) -> str:
    """A baseline has no questions, and a published entry may have only their hashes."""
    run = RunDir(before.path)
    if before.path.is_file() or any(is_hashed(task.question) for task in run.tasks()):
        kind = "baseline" if before.path.is_file() else "entry"
        return f"The {kind} was made by: {reproduction(before.manifest).command}"
    has_conventions = any(task.conventions for task in (*run.tasks(), *later.tasks()))
    alike = ", and the same --conventions and --seed" * has_conventions
    return f"Run both with --tasks {run.tasks_path}{alike}."


def _fillings(sides: Sequence[_Side], arms: Sequence[ArmSpec]) -> list[Filling]:
    """Spread over as many repeats in both, or a memory would seem cheaper for having run oftener."""
    most = max(side.repeats for side in sides)
    known = [
        side.fillings.get(arm.name, Filling()).times(side.repeats / most)
        for side, arm in zip(sides, arms, strict=True)
        if side.fillings is not None
    ]
    return known if len(known) == len(sides) else [Filling()] * len(sides)


def _took_tokens(side: _Side, arm: ArmSpec) -> bool:
    return has_lives(arm) or bool(side.fillings and side.fillings[arm.name].tokens)


def _are_priced_alike(sides: Sequence[_Side]) -> bool:
    releases = (each for side in sides for each in side.manifest.versions.get("outcome-bench", ()))
    return len({release.startswith(_PRICED_AS_BILLED) for release in releases}) < 2


def _without_dollars(trial: TrialRecord) -> TrialRecord:
    memory = trial.memory and trial.memory.replace(cost=None)
    return trial.replace(cost=None, cold_cost=None, least_cost=None, memory=memory)


def _as_a_baseline_knows(report: Report, name: str) -> Report:
    """What a baseline does not keep is unknown for its arm, and not zero."""
    of_arm = dict.fromkeys(
        ("lookups", "capped", "seconds", "repeated_failure_rate", "false_stop_rate")
    )
    of_memory = dict.fromkeys(("latency_p50", "latency_p95"))
    return report.replace(
        arms=tuple(a.replace(**of_arm) if a.arm == name else a for a in report.arms),
        memories=tuple(m.replace(**of_memory) if m.arm == name else m for m in report.memories),
    )


def is_worse(report: Report) -> bool:
    """Whether a verdict shows harm, to accuracy, to the conventions kept or to the primary metric.

    A loss that the runs are too small to judge raises InputError, so that it passes no gate.
    """
    if not report.finished:
        raise InputError("A run is unfinished, so there is no verdict. Finish it first.")
    gates = [
        c for c in report.comparisons if c.metric in ("correct", "conventions", report.primary)
    ]
    for each in gates:
        if not each.verdict and (each.delta < 0 if is_share(each.metric) else each.delta > 0):
            raise InputError(f"{each.arm} did worse, but there is no verdict: {each.reason}.")
    return any(each.verdict == "hurts" for each in gates)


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
