"""Tests of the harness itself, free of charge, on the very trials that are about to run."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from outcome_bench.agents.builtin.agent import BuiltinAgent
from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.agents.protocol import Agent, Answer, Attempt, Brief
from outcome_bench.agents.recall import Recall
from outcome_bench.base.progress import track
from outcome_bench.base.record import Record
from outcome_bench.errors import Stopped
from outcome_bench.memory.protocol import RECALL
from outcome_bench.memory.session import open_memory
from outcome_bench.models.meter import Meter
from outcome_bench.models.prices import Spend
from outcome_bench.models.scripted import Call, Play, ScriptedModel, answering
from outcome_bench.records import Conversation, Limits, MemoryUse, ModelSpec, Task
from outcome_bench.runner.plan import Trial
from outcome_bench.runner.trial import TrialServices, run_trial
from outcome_bench.sandbox.protocol import Sandbox, Sandboxes
from outcome_bench.setup.agent import AgentSpec
from outcome_bench.setup.arm import Arm
from outcome_bench.setup.setup import Setup
from outcome_bench.suites.protocol import Suite
from outcome_bench.suites.repositories.suite import OnRepositories
from outcome_bench.suites.scoring.protocol import Scorer
from outcome_bench.suites.scoring.typed_fields import gives_away

_BARE = Setup(
    arm=Arm(name="none"),
    agent=AgentSpec(),
    model=ModelSpec(name="script/key"),
    limits=Limits(tokens=10**9),
    tools="guided",
)


class Free:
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
    failed: int = 0
    """Questions on which a lookup failed, out of all."""
    first_error: str | None = None


class _Knowing(NamedTuple):
    """The built-in agent, with a script for a model that hands in the scorer's reference."""

    trial: Trial
    scorer: Scorer
    commit: str | None
    """What the tools must find checked out, if the suite has repositories."""
    answer: Answer

    def solve(
        self, brief: Brief, sandbox: Sandbox | None, model: Meter, memory: AttachedMemory | None
    ) -> Attempt:
        self.answer.update(self.scorer.reference(self.trial.task, sandbox))
        return BuiltinAgent().solve(brief, sandbox, model, memory)

    def script(self, conversation: Conversation) -> Play:
        if self.trial.sandbox and self.commit:
            looks: dict[str, Call] = {
                "shell": ("shell", {"command": "git rev-parse HEAD"}),
                "guided": ("show_commit", {"commit": self.commit}),
            }
            if self.commit[:7] not in (yield looks[self.trial.setup.tools]):
                return {}
        return self.answer


def solved_by(
    trials: Sequence[Trial],
    sandboxes: Sandboxes,
    scorer: Scorer,
    jobs: int,
    *,
    knowing: bool,
    checked_out: Callable[[Task], str] | None,
) -> list[bool]:
    """Whether each task is scored as correct when the agent submits its key, or else nothing."""

    def attempt(trial: Trial) -> bool:
        bare = _BARE.replace(tools=trial.setup.tools)
        trial = trial.replace(setup=bare, placed=(), snapshot=None)
        knower = _Knowing(trial, scorer, checked_out(trial.task) if checked_out else None, {})
        agent: Agent = knower if knowing else BuiltinAgent()
        model = ScriptedModel(bare.model.name, knower.script if knowing else answering({}))
        record = run_trial(trial, TrialServices(agent, model, sandboxes, scorer), Free()).record
        if record.fault:
            raise Stopped(f"Could not check {trial.task.id}: {record.fault}. Repeat the command.")
        return bool(record.correct)

    results = []
    with track("Checking the scorer", len(trials)) as advance, ThreadPoolExecutor(jobs) as pool:
        for correct in pool.map(attempt, trials):
            results.append(correct)
            advance()
    return results


def survival(trials: Sequence[Trial], *, retrieve: bool) -> Survival:
    """How much of the evidence one arm stored and, apart from that, gives back for the question."""
    arm = trials[0].arm
    traced = [trial for trial in trials if trial.evidence and trial.snapshot]
    stored = [trial.snapshot.evidence_stored for trial in traced if trial.snapshot]
    can_be_asked = retrieve and not arm.plugin
    uses = list(_asked([trial for trial in trials if trial.snapshot])) if can_be_asked else []
    retrieved = [use.evidence_recalled for use in uses if use.evidence_recalled is not None]
    errors = [use.first_error for use in uses if use.first_error]
    return Survival(
        arm=arm.name,
        tasks=len(traced),
        stored=sum(map(bool, stored)) / len(stored) if stored and None not in stored else None,
        retrieved=sum(retrieved) / len(retrieved) if retrieved else None,
        failed=len(errors),
        first_error=next(iter(errors), None),
    )


def _asked(trials: Sequence[Trial]) -> Iterator[MemoryUse]:
    # A real memory is slow to start, so one throw-away copy answers all questions of a snapshot.
    groups = defaultdict(list)
    for trial in trials:
        shared = trial.task.id if trial.memory.settings.builtin else trial.opening.state
        groups[shared].append(trial)
    with track("Checking recall", len(trials)) as advance:
        for group in groups.values():
            settings = group[0].memory.settings
            with open_memory(group[0].memory, group[0].opening) as memory:
                # A class's `recall` may be reached only as a tool, where it has a `push` too.
                has_recall = settings.python and list(memory.tools()) == [RECALL]
                for trial in group:
                    recall = Recall(memory, trial.recall_limit)
                    recall.push(trial.task.question)
                    use = recall.use(trial.evidence if settings.shows_ids else ())
                    if has_recall and settings.delivery != "push":
                        recall.actions()[0].perform({"query": trial.task.question})
                    yield use.replace(first_error=recall.first_failure)
                    advance()


def leaks(tasks: Sequence[Task], suite: Suite) -> Iterator[str]:
    for task in tasks:
        for field in gives_away(task):
            yield f"The question of {task.id} holds its {field}. Reword it, or list choices."
    if isinstance(suite, OnRepositories):
        yield from suite.repositories.leaks(tasks)
