"""Tests of the harness itself, free of charge, on the very trials that are about to run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from outcome_bench.agents.recall import Recall
from outcome_bench.baselines.script import Play, ScriptedModel
from outcome_bench.chat import Conversation
from outcome_bench.design import Limits, ModelSpec
from outcome_bench.errors import Stopped
from outcome_bench.history.workspace import objects_outside
from outcome_bench.memory.arm import Arm, ArmFile
from outcome_bench.memory.session import open_memory
from outcome_bench.models.prices import Spend
from outcome_bench.progress import track
from outcome_bench.records import Record
from outcome_bench.runner.plan import Trial
from outcome_bench.runner.trial import Sandboxes, TrialServices, opening, run_trial
from outcome_bench.suites.scoring import gives_away, perfect_answer

_NO_MEMORY = Arm(name="none", folder=Path(), settings=ArmFile(builtin="none"))


class _Free:
    """The account of calls that cost nothing."""

    def reserve(self, purpose: str, worst: Spend) -> int:
        return 0

    def settle(self, number: int, actual: Spend) -> None:
        pass


class Survival(Record):
    """Of the tasks that name their evidence. None is unknown."""

    arm: str
    tasks: int
    stored: float | None
    retrieved: float | None


def solved_by(
    trials: Sequence[Trial], sandboxes: Sandboxes, jobs: int, *, knowing: bool
) -> list[bool]:
    """Whether each task is scored as correct when the agent submits its key, or else nothing."""

    def attempt(trial: Trial) -> bool:
        def script(conversation: Conversation) -> Play:
            answer: dict[str, Any] = perfect_answer(trial.task) if knowing else {}
            if trial.workspace and knowing:  # The key counts only if the tools reach the checkout.
                commit = trial.task.checkpoint
                shell = ("shell", {"command": "git rev-parse HEAD"})
                seen = (
                    yield shell
                    if trial.design.tools == "shell"
                    else ("show_commit", {"commit": commit})
                )
                return answer if commit[:7] in seen else {}
            return answer

        free = trial.design.replace(model=ModelSpec(name="script/key"), limits=Limits(tokens=10**9))
        trial = trial.replace(design=free, arm=_NO_MEMORY, memory=None)
        services = TrialServices(ScriptedModel(free.model.name, script), sandboxes)
        record = run_trial(trial, services, _Free()).record
        if record.fault:
            raise Stopped(f"Could not check {trial.task.id}: {record.fault}. Repeat the command.")
        return bool(record.correct)

    with track("Checking the scorer", len(trials)) as advance, ThreadPoolExecutor(jobs) as pool:
        results = []
        for correct in pool.map(attempt, trials):
            results.append(correct)
            advance()
        return results


def survival(trials: Sequence[Trial], *, retrieve: bool) -> Survival:
    """How much of the evidence one arm stored and, apart from that, gives back for the question."""
    arm = trials[0].arm
    traced = [trial for trial in trials if trial.task.evidence]
    stored = [trial.memory.evidence_stored for trial in traced if trial.memory]
    retrieved = list(_retrieved(traced)) if retrieve and arm.settings.shows_ids else []
    return Survival(
        arm=arm.name,
        tasks=len(traced),
        stored=sum(map(bool, stored)) / len(stored) if stored and None not in stored else None,
        retrieved=sum(retrieved) / len(retrieved) if retrieved else None,
    )


def _retrieved(trials: Sequence[Trial]) -> Iterator[bool]:
    # A real memory is slow to start, so one throw-away copy answers all questions of a snapshot.
    groups = defaultdict(list)
    for trial in trials:
        groups[trial.task.id if trial.arm.settings.builtin else opening(trial).state].append(trial)
    with track("Checking recall", len(trials)) as advance:
        for group in groups.values():
            with open_memory(group[0].arm, opening(group[0])) as memory:
                for trial in group:
                    recall = Recall(memory, trial.recall_limit)
                    recall.push(trial.task.question)
                    yield bool(recall.use(trial.task.evidence).evidence_recalled)
                    advance()


def leaks(trials: Sequence[Trial]) -> Iterator[str]:
    for trial in trials:
        for field in gives_away(trial.task):
            yield f"The question of {trial.task.id} holds its {field}. Reword it, or list choices."
    for workspace, checkpoint in dict.fromkeys((t.workspace, t.task.checkpoint) for t in trials):
        if workspace and (later := objects_outside(workspace, checkpoint)):
            yield (
                f"The workspace of {checkpoint[:7]} has {len(later)} objects from outside its past. "
                "Rebuild it with `outcome-bench clean --cache`."
            )
