"""Spares a script most of its containers: git says the same of a read-only checkout each time."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from functools import partial

from pydantic import JsonValue

from outcome_bench.base.listening import Listener
from outcome_bench.base.record import Record
from outcome_bench.errors import Fault
from outcome_bench.sandbox.protocol import Address, Output, Sandbox, Sandboxes, SandboxSpec
from outcome_bench.suites.scoring.remembering import Findings

MOST_CHARACTERS = 100_000_000
"""Of the outputs that one run adds. A command that comes after those is run each time."""


class _Said(Record):
    output: Output


class Replaying:
    """Runs each git command once, for later runs too, and opens a sandbox only for a new one.

    It is not for a model, whose seconds are measured: one arm would gain from another's work.
    """

    def __init__(self, sandboxes: Sandboxes) -> None:
        self.version, self._sandboxes = sandboxes.version, sandboxes
        self._findings, self._room = Findings(lasting=True), MOST_CHARACTERS

    def image(self, spec: SandboxSpec) -> str:
        return self._sandboxes.image(spec)

    def open(self, spec: SandboxSpec) -> AbstractContextManager[Sandbox]:
        if spec != SandboxSpec(workspace=spec.workspace):
            return self._sandboxes.open(spec)
        return closing(_Reader(partial(self._sandboxes.open, spec), partial(self._once, spec)))

    def _once(self, spec: SandboxSpec, asked: JsonValue, run: Callable[[], Output]) -> Output:
        where = self._sandboxes, spec
        said = self._findings.of(_Said, asked, where, lambda: _Said(output=run()), self._is_kept)
        return said.output

    def _is_kept(self, said: _Said) -> bool:
        """Not if git failed or was killed, which need not happen again. 1 is "nothing found"."""
        output = said.output
        if output.status not in (0, 1) or output.timed_out or output.exhausted:
            return False
        self._room -= len(output.text)
        return self._room >= 0


class _Reader:
    def __init__(
        self,
        open_: Callable[[], AbstractContextManager[Sandbox]],
        once: Callable[[JsonValue, Callable[[], Output]], Output],
    ) -> None:
        self._open, self._once = open_, once
        self._turn, self._stack = threading.Lock(), ExitStack()
        self._opened: Sandbox | None = None
        self._is_closed = False

    def run(
        self, command: Sequence[str], env: Mapping[str, str], seconds: float, max_bytes: int
    ) -> Output:
        def anew() -> Output:
            return self._sandbox().run(command, env, seconds, max_bytes)

        asked: JsonValue = [[*command], {**env}, max_bytes]
        return self._once(asked, anew) if command[0] == "git" else anew()

    def interrupt(self) -> None:
        if self._opened:
            self._opened.interrupt()

    def put(self, path: str, data: bytes) -> None:
        self._sandbox().put(path, data)

    def get(self, path: str, max_bytes: int) -> bytes | None:
        return self._sandbox().get(path, max_bytes)

    def listener(self, address: Address) -> Listener:
        return self._sandbox().listener(address)

    def close(self) -> None:
        with self._turn, self._stack:  # A tool that ran out of time may still be opening it.
            self._is_closed = True

    def _sandbox(self) -> Sandbox:
        with self._turn:
            if self._is_closed:
                raise Fault("the trial has ended")
            self._opened = self._opened or self._stack.enter_context(self._open())
            return self._opened
