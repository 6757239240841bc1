"""What the runner needs to grade a suite's tasks."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol, runtime_checkable

from pydantic import JsonValue

from outcome_bench.agents.protocol import Answer, Attempt
from outcome_bench.records import Choice, Task
from outcome_bench.sandbox.protocol import Sandbox, Sandboxes, SandboxSpec


class Score(NamedTuple):
    correct: bool
    fields: dict[str, bool]
    stale: bool | None
    """Whether a superseded answer was given as the current one. None if the task has none."""
    scores: dict[str, float]
    """The suite's own measures."""
    choice: Choice | None = None
    conventions: dict[str, bool] | None = None
    misled: dict[str, bool] | None = None


class Scorer(Protocol):
    def collect(self, task: Task, attempt: Attempt, sandbox: Sandbox | None) -> Answer | None:
        """What the agent handed in, or left in its sandbox. It is stored with the trial."""

    def score(self, task: Task, answer: Mapping[str, JsonValue] | None) -> Score:
        """It needs only what is stored, so that a run can be graded again."""

    def reference(self, task: Task, sandbox: Sandbox | None) -> Answer:
        """Do what a perfect agent would, and return its answer. Preflight requires that to score."""


@runtime_checkable
class Examiner(Scorer, Protocol):
    """A scorer that must try an answer out before it can grade it."""

    def set_out(self, task: Task, sandbox: Sandbox) -> None:
        """Put into the agent's sandbox whatever the task starts from, beside its workspace."""

    def examine(
        self, task: Task, answer: Answer | None, sandboxes: Sandboxes, place: SandboxSpec
    ) -> Answer:
        """The answer with what was found, to be stored in its place. The agent's sandbox is gone."""
