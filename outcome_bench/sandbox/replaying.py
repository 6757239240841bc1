"""Spares a script most of its containers: git says the same of a read-only checkout each time."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, field
from functools import partial

from outcome_bench.base.listening import Listener
from outcome_bench.errors import Fault
from outcome_bench.sandbox.protocol import Address, Output, Sandbox, Sandboxes, SandboxSpec

MOST_CHARACTERS = 100_000_000
"""Of the outputs that a run keeps. A command that comes after those is run each time."""


class Replaying:
    """Runs each git command once, and opens a sandbox only when it has something new to run.

    It is not for a model, whose seconds are measured: one arm would gain from another's work.
    """

    def __init__(self, sandboxes: Sandboxes) -> None:
        self.version, self._sandboxes, self._kept = sandboxes.version, sandboxes, _Kept()

    def image(self, spec: SandboxSpec) -> str:
        return self._sandboxes.image(spec)

    def open(self, spec: SandboxSpec) -> AbstractContextManager[Sandbox]:
        if spec != SandboxSpec(workspace=spec.workspace):
            return self._sandboxes.open(spec)
        return closing(_Reader(spec, partial(self._sandboxes.open, spec), self._kept))


@dataclass
class _Kept:
    outputs: dict[object, Output] = field(default_factory=dict)
    characters: int = 0

    def add(self, asked: object, output: Output) -> None:
        """Unless it was killed, which need not happen again. git's own statuses end at 128."""
        ran_out = 0 <= output.status <= 128 and not (output.timed_out or output.exhausted)
        if ran_out and self.characters + len(output.text) <= MOST_CHARACTERS:
            self.characters += len(output.text)
            self.outputs[asked] = output


class _Reader:
    def __init__(
        self, spec: SandboxSpec, open_: Callable[[], AbstractContextManager[Sandbox]], kept: _Kept
    ) -> None:
        self._spec, self._open, self._kept = spec, open_, kept
        self._turn, self._stack = threading.Lock(), ExitStack()
        self._opened: Sandbox | None = None
        self._is_closed = False

    def run(
        self, command: Sequence[str], env: Mapping[str, str], seconds: float, max_bytes: int
    ) -> Output:
        asked = self._spec.workspace, tuple(command), frozenset(env.items()), max_bytes
        if not (output := self._kept.outputs.get(asked)):
            output = self._sandbox().run(command, env, seconds, max_bytes)
            if command[0] == "git":
                self._kept.add(asked, output)
        return output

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
