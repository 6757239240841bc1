"""Spares a script's trials the examination of work that has been examined before."""

import json
import threading
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version

from pydantic import JsonValue

from outcome_bench.agents.protocol import Answer, Attempt
from outcome_bench.base.files import cache, write_atomically
from outcome_bench.base.record import digest
from outcome_bench.records import Task
from outcome_bench.sandbox.protocol import Sandbox, Sandboxes, SandboxSpec
from outcome_bench.suites.scoring.protocol import Examiner, Score


class Remembering:
    """Only the very same answer to the same task counts.

    If `lasting`, a right one is known to later runs too. A wrong one may be a busy machine's fault.
    """

    def __init__(self, examiner: Examiner, *, lasting: bool = False) -> None:
        self._examiner, self._examined = examiner, dict[str, Answer]()
        self._is_lasting, self._writing = lasting, threading.Lock()
        self._release = version("outcome-bench")

    def examine(
        self, task: Task, answer: Answer | None, sandboxes: Sandboxes, place: SandboxSpec
    ) -> Answer:
        key = digest(self._release, task.model_dump_json(), answer, place.model_dump_json())
        file = cache("validations") / f"{key[:32]}.answer.json"
        if self._is_lasting and key not in self._examined:
            with suppress(OSError, ValueError):  # It is missing, or damaged.
                self._examined[key] = json.loads(file.read_bytes())
        if key not in self._examined:
            self._examined[key] = found = self._examiner.examine(task, answer, sandboxes, place)
            if self._is_lasting and self.score(task, found).correct:
                with self._writing:
                    write_atomically(file, json.dumps(found))
        return self._examined[key]

    def set_out(self, task: Task, sandbox: Sandbox) -> None:
        self._examiner.set_out(task, sandbox)

    def collect(self, task: Task, attempt: Attempt, sandbox: Sandbox | None) -> Answer | None:
        return self._examiner.collect(task, attempt, sandbox)

    def score(self, task: Task, answer: Mapping[str, JsonValue] | None) -> Score:
        return self._examiner.score(task, answer)

    def reference(self, task: Task, sandbox: Sandbox | None) -> Answer:
        return self._examiner.reference(task, sandbox)
