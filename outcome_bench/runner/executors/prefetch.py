"""Starts the memories of later trials while earlier ones run. Each trial still has its own copy."""

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.runner.plan import Trial
from outcome_bench.runner.trial import attached

log = logging.getLogger(__name__)

SLOW_SECONDS = 1.0
"""A memory that is ready sooner than this is not worth a second copy."""


class _Copy(threading.Thread):
    """One trial's memory, from its start to its stop."""

    def __init__(self, trial: Trial) -> None:
        super().__init__(name="prefetch", daemon=True)
        self.trial = trial
        self.ready: Future[AttachedMemory | None] = Future()
        """None if anything went wrong. The trial then finds out for itself."""
        self.released = threading.Event()

    def run(self) -> None:
        try:
            with attached(self.trial) as memory:
                self.ready.set_result(
                    None if memory and memory.recall and memory.recall.failed else memory
                )
                self.released.wait()
        except Exception:
            if not self.ready.done():
                self.ready.set_result(None)


class Prefetcher:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._slow: dict[str, bool] = {}
        self._waiting: dict[tuple[str, str, int], _Copy] = {}
        self._started: list[_Copy] = []

    def expect(self, trial: Trial) -> None:
        is_known = trial.snapshot and not trial.step
        with self._lock:
            if self._slow.get(trial.arm.name) and is_known and trial.slot not in self._waiting:
                self._waiting[trial.slot] = copy = _Copy(trial)
                self._started = [*filter(_Copy.is_alive, self._started), copy]
                copy.start()

    @contextmanager
    def memory(self, trial: Trial) -> Iterator[AttachedMemory | None]:
        self.expect(trial)  # Even a copy that is not early may be hindered by one that is.
        with self._lock:
            copy = self._waiting.pop(trial.slot, None)
        if copy:
            try:
                if memory := copy.ready.result():
                    yield memory
                    return
            finally:
                copy.released.set()
            self._give_up(trial.arm.name)
        started = time.monotonic()
        with attached(trial) as memory:
            if memory and not (trial.memory.settings.builtin or trial.memory.exclusive):
                self._slow.setdefault(trial.arm.name, time.monotonic() - started >= SLOW_SECONDS)
            yield memory

    def forget(self, trial: Trial) -> None:
        """Stop the copy of a trial that ended without it."""
        with self._lock:
            if copy := self._waiting.pop(trial.slot, None):
                copy.released.set()

    def close(self, *, wait: bool) -> None:
        for copy in self._started:
            copy.released.set()
        for copy in self._started if wait else ():
            copy.join()

    def _give_up(self, arm: str) -> None:
        """Two copies may not get along, as with a fixed port. That must not become an outcome."""
        with self._lock:
            if self._slow[arm]:
                log.info("An early start of %s failed, so each copy now waits for its trial.", arm)
            self._slow[arm] = False
            copies = [copy for copy in self._started if copy.trial.arm.name == arm]
        for copy in copies:
            self.forget(copy.trial)
            if copy.released.is_set():
                copy.join()
