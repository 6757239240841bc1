"""A baseline: what `compare` needs of a run, in one small file that quotes nothing."""

import json

from outcome_bench.base.record import FORMAT, Format, Record, digest
from outcome_bench.records import (
    Choice,
    Ending,
    Heard,
    Intake,
    Lived,
    MemoryUse,
    Spent,
    Task,
    TrialRecord,
)
from outcome_bench.store.filling import Filling, fillings
from outcome_bench.store.manifest import Manifest
from outcome_bench.store.redaction import public_manifest
from outcome_bench.store.run_dir import RunDir

_TRACE = {"pushed", "calls", "errors", "characters", "cuts", "evidence_stored", "evidence_recalled"}


class Outcome(Record):
    arm: str
    repeat: int
    status: Ending = Ending.ANSWERED
    correct: bool | None
    stale: bool | None = None
    choice: Choice | None = None
    conventions: dict[str, bool] | None = None
    misled: dict[str, bool] | None = None
    heard: dict[str, Heard] | None = None
    heard_decision: Heard | None = None
    turns: int
    tokens: int | None
    cost: float | None = None
    cost_is_bound: bool | None = None
    least_tokens: int | None = None
    least_cost: float | None = None
    memory: MemoryUse | None = None
    life: Lived | None = None


class Result(Record):
    """What became of one task."""

    task: str
    sha256: str
    cluster: str
    apart: bool = False
    trials: tuple[Outcome, ...]

    def as_trials(self, task: Task) -> list[TrialRecord]:
        """`task` is the same one, from a run that has it whole."""
        about = task.model_dump(include={"family", "variant", "corpus", "checkpoint"})
        about["apart"] = self.apart or task.apart
        return [
            TrialRecord(task=self.task, cluster=self.cluster, **about, **dict(each))
            for each in self.trials
        ]


class Baseline(Record):
    format: Format = FORMAT
    manifest: Manifest
    fillings: dict[str, Filling] | None = None
    """By arm. None if it kept nothing of what its memories spent outside the trials."""
    results: tuple[Result, ...]

    @classmethod
    def of(cls, run: RunDir) -> "Baseline":
        outcomes: dict[str, list[Outcome]] = {}
        manifest, apart = run.manifest(), set()
        for trial in sorted(run.trials(), key=lambda trial: trial.slot):
            outcomes.setdefault(trial.task, []).append(_outcome(trial))
            if trial.apart:
                apart.add(trial.task)
        results = (
            Result(
                task=t.id,
                sha256=sameness(t),
                cluster=t.cluster,
                apart=t.id in apart,
                trials=(*outcomes[t.id],),
            )
            for t in run.due_tasks()
        )
        return cls(
            manifest=public_manifest(manifest),
            fillings=fillings(manifest, run.ingestions(), run.packs()),
            results=tuple(results),
        )

    def as_text(self) -> str:
        """A line for each task, so that a new baseline gives a diff that can be read."""
        results = ",\n".join(each.model_dump_json(exclude_defaults=True) for each in self.results)
        manifest = json.dumps(self.manifest.model_dump(mode="json"))
        filled = json.dumps(self.model_dump(mode="json", include={"fillings"})["fillings"])
        return (
            f'{{"format": {self.format},\n"manifest": {manifest},\n"fillings": {filled},\n'
            f'"results": [\n{results}\n]}}\n'
        )


def sameness(task: Task) -> str:
    """Two runs share a task only if this is the same."""
    asked = (f"{each.name} {each.say} {each.outdated}" for each in task.conventions or ())
    return digest(task.question, task.key, task.checkpoint, *asked)[:16]


def _outcome(trial: TrialRecord) -> Outcome:
    use = trial.memory and MemoryUse(
        **trial.memory.model_dump(include={*_TRACE, "incomplete"}),
        seconds=(0,) * bool(trial.memory.seconds),  # That it was asked, and not how long that took.
    )
    given = {name: getattr(trial, name) for name in Outcome.model_fields}
    cost = trial.cold_cost or trial.cost or None
    given["heard"] = trial.heard and {n: h.replace(evidence=None) for n, h in trial.heard.items()}
    return Outcome(**given | {"memory": use, "cost": cost, "life": _spent(trial.life)})


def _spent(life: Lived | None) -> Lived | None:
    """Which life it was, and what its memory spent."""
    if not life:
        return None
    intake = life.intake and Intake(**life.intake.model_dump(include={*Spent._fields}))
    return Lived(stretch=life.stretch, intake=intake)
