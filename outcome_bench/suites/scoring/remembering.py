"""Spares a script's trials the examination of work that has been examined before."""

from collections.abc import Mapping

from pydantic import JsonValue

from outcome_bench.agents.protocol import Answer, Attempt
from outcome_bench.base.record import digest
from outcome_bench.records import Task
from outcome_bench.sandbox.protocol import Sandbox, Sandboxes, SandboxSpec
from outcome_bench.suites.scoring.protocol import Examiner, Score


class Remembering:
    """Only the very same answer to the same task counts, and only until the process ends."""

    def __init__(self, examiner: Examiner) -> None:
        self._examiner, self._examined = examiner, dict[str, Answer]()

    def examine(
        self, task: Task, answer: Answer | None, sandboxes: Sandboxes, place: SandboxSpec
    ) -> Answer:
        if (key := digest(task.id, answer, place.model_dump_json())) not in self._examined:
            self._examined[key] = self._examiner.examine(task, answer, sandboxes, place)
        return self._examined[key]

    def set_out(self, task: Task, sandbox: Sandbox) -> None:
        self._examiner.set_out(task, sandbox)

    def collect(self, task: Task, attempt: Attempt, sandbox: Sandbox | None) -> Answer | None:
        return self._examiner.collect(task, attempt, sandbox)

    def score(self, task: Task, answer: Mapping[str, JsonValue] | None) -> Score:
        return self._examiner.score(task, answer)

    def reference(self, task: Task, sandbox: Sandbox | None) -> Answer:
        return self._examiner.reference(task, sandbox)
