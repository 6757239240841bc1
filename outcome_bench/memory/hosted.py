"""The life of a memory that runs outside this process: its start, its restarts and its stop."""

import signal
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from outcome_bench.base.processes.child import Child, Clock
from outcome_bench.base.seals import stamp
from outcome_bench.memory.launch import Launch, filled
from outcome_bench.memory.protocol import MemoryFailure

_BRIEF_SECONDS = 2
_LEAST_FLUSH_SECONDS = 5
_NOT_KEPT = "so its state may be incomplete and is not kept"


class Lost(Exception):
    """The memory hung, or its process or connection ended. Nothing more can be asked of it."""


class Exchange(NamedTuple):
    """A lookup as the memory itself saw it."""

    request: str
    reply: object
    """Plain data. It is worded only if someone looks, since a lookup is timed."""


class HostedMemory(ABC):
    """Takes one request at a time. Any thread may close it, which abandons that request."""

    last_lookup: Exchange | None = None

    def __init__(self, launch: Launch, restore: Callable[[], None]) -> None:
        """`restore` puts back the state that the memory was opened on."""
        self._launch, self._seconds, self._restore = launch, launch.system.settings, restore
        self._turn, self._closing = threading.Lock(), threading.Event()
        self._child: Child | None = None
        self._running = self._closed = self._was_lost = self._has_ingested = False
        self._start()

    @abstractmethod
    def _connect(self, clock: Clock) -> None:
        """Start the memory, and wait until it can be asked."""

    @abstractmethod
    def _take_leave(self, clock: Clock) -> None:
        """Say whatever comes before the closing of its input."""

    def _disconnect(self) -> None:
        """End it at once."""
        if self._child:
            self._child.kill()
            self._child = None

    def failure(self, reason: str) -> MemoryFailure:
        return self._launch.failure(reason)

    def close(self) -> None:
        self._stop(lambda child: child.status(_BRIEF_SECONDS))

    def save(self) -> None:
        """Close it with time to flush, because its state will be kept."""
        if self._was_lost:
            self.close()
            raise self.failure("it hung or crashed, so its state may lack what it was given")
        self._stop(self._flushed)

    def _spawn(self, words: Sequence[str]) -> Child:
        launch = self._launch
        self._child = Child(filled(words, launch.placeholders), launch.env, launch.home, launch.log)
        return self._child

    @contextmanager
    def _request(self, seconds: float, *, ingests: bool = False) -> Iterator[Clock]:
        with self._turn:
            if self._closed or self._closing.is_set():
                raise MemoryFailure(f"{self._launch.system.name}: it has been closed")
            if not self._running:
                self._restart()
            self._has_ingested |= ingests
            with self._ended_if_lost():
                yield Clock(seconds, self._closing)

    @contextmanager
    def _ended_if_lost(self) -> Iterator[None]:
        try:
            yield
        except MemoryFailure:
            raise  # It answered, if only with an error.
        except BaseException as error:
            self._running, self._was_lost = False, True
            self._disconnect()
            if not isinstance(error, Lost):
                raise
            reason = "it was closed before it answered" if self._closing.is_set() else str(error)
            raise self.failure(reason) from None

    def _start(self) -> None:
        try:
            with self._ended_if_lost():
                self._connect(Clock(self._seconds.start_seconds, self._closing))
        except MemoryFailure:
            self._disconnect()
            raise
        self._running = True

    def _restart(self) -> None:
        if self._has_ingested:
            raise self.failure("it hung or crashed, and a new start may lack what it was given")
        try:
            self._start()
        except MemoryFailure:
            if self._closing.is_set() or self._seconds.store:
                raise
            self._restore()  # Being killed can leave a lock file, or half a write.
            self._start()

    def _stop(self, wait_for: Callable[[Child], object]) -> None:
        self._closing.set()
        with self._turn:
            self._closing.clear()
            running, self._running, self._closed = self._running, False, True
            try:
                if running:
                    with self._ended_if_lost():
                        self._take_leave(Clock(self._seconds.call_seconds, self._closing))
                    if self._child:
                        self._child.close_input()
                        wait_for(self._child)
            finally:
                self._disconnect()

    def _flushed(self, child: Child) -> None:
        """MCP's steps for a shutdown: its input is closed, then it gets SIGTERM, then SIGKILL."""
        quarter = max(self._seconds.call_seconds / 4, _LEAST_FLUSH_SECONDS)
        is_writing = self._goes_on_writing(child, quarter)
        if not child.all_ended(0):
            child.terminate()
        status = child.status(max(self._seconds.call_seconds - quarter, _LEAST_FLUSH_SECONDS))
        if status is None:
            how = "it stopped neither when its input was closed nor on SIGTERM"
        elif is_writing or self._goes_on_writing(child, quarter):
            how = "it was still writing its store when its time ran out"
        elif status not in (0, 128 + signal.SIGTERM):
            raise self.failure(f"it stopped with status {status}, {_NOT_KEPT}.")
        else:
            return
        raise self.failure(f"{how}, {_NOT_KEPT}. If it needs longer to save, raise call_seconds.")

    def _goes_on_writing(self, child: Child, quarter: float) -> bool:
        """Wait until all its processes have ended, or have written nothing for a `quarter`."""
        for _ in range(4):
            before = stamp(self._launch.state)
            if child.all_ended(quarter) or stamp(self._launch.state) == before:
                return False
        return True
