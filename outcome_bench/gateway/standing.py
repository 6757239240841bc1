"""Whether a trial may go on, and if not, why."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from outcome_bench.base.clock import GLANCE
from outcome_bench.errors import BenchError, Fault, InputError
from outcome_bench.models.meter import LimitReached, Meter
from outcome_bench.models.patience import ATTEMPTS
from outcome_bench.records import Ending

BACKSTOP_SECONDS = 2
"""For an agent to leave by itself once it has been told to."""
GRACE_SECONDS = 30
"""For calls that an agent left behind to end, so that their tokens are known."""


class GivenUp(BenchError):
    """Nobody needs this call any more, and it was not made."""


class Standing:
    def __init__(self, meter: Meter) -> None:
        self.ending: Ending | None = None
        self.fault: str | None = None
        self._error: Exception | None = None
        """What stops the whole run."""
        self._meter = meter
        self._changed = threading.Condition()
        self._calls = 0
        self._closed, self._abandoned = threading.Event(), False
        self._unmended: dict[bool, list[BenchError]] = {False: [], True: []}
        """The provider's failures since the last good call of the agent, and of the memory."""

    @property
    def explanation(self) -> str:
        """For the agent. It quotes nothing that the provider said."""
        return f"The trial is over ({self.ending or 'stopped'})."

    @contextmanager
    def call(self) -> Iterator[None]:
        """What goes wrong in a call is kept for the trial's own thread."""
        with self._changed:
            self._calls += 1
        try:
            yield
        except GivenUp:
            pass
        except Fault as fault:
            self.fault = self.fault or str(fault)
        except Exception as error:
            self._error = self._error or error
        finally:
            with self._changed:
                self._calls -= 1
                self._changed.notify_all()

    def require_open(self, of_memory: bool) -> None:
        """Before a call is made. A memory may go on after the agent has met a limit."""
        if self._closed.is_set() or self.fault or self._error or (self.ending and not of_memory):
            raise GivenUp

    def require_time(self, of_memory: bool) -> None:
        """While a call is under way."""
        if self._abandoned or (not of_memory and self._out_of_time):
            raise LimitReached(Ending.TIME_LIMIT)

    def reach(self, ending: Ending) -> None:
        if not self._closed.is_set():
            self.ending = self.ending or ending

    def stumbled(self, failure: BenchError, of_memory: bool) -> None:
        """An agent that gives up after a provider's failure must not be scored for that."""
        failures = self._unmended[of_memory]
        failures.append(failure)
        if sum(isinstance(each, InputError) for each in failures) >= ATTEMPTS:
            self._blame(failure)

    def recovered(self, of_memory: bool) -> None:
        self._unmended[of_memory].clear()

    @contextmanager
    def watched(self, on_end: Callable[[], None]) -> Iterator[None]:
        watcher = threading.Thread(target=self._watch, args=[on_end], name="gateway", daemon=True)
        watcher.start()
        grace = 0
        try:
            yield
            grace = GRACE_SECONDS
        except Fault:  # Such as that of a container which `on_end` killed.
            if not self._error:
                raise
        finally:
            self._closed.set()
            with self._meter.watch.stopped():
                self._wait_for_calls(grace)
                watcher.join()
        for failures in self._unmended.values():
            if failures and not self.ending:
                self._blame(failures[-1])
        if self._error:
            raise self._error

    def _blame(self, failure: BenchError) -> None:
        if isinstance(failure, InputError) and not self._meter.replies:
            self._error = self._error or InputError(str(failure))
        else:
            self.fault = self.fault or str(failure)

    @property
    def _out_of_time(self) -> bool:
        return self._meter.seconds >= self._meter.limits.seconds

    def _watch(self, on_end: Callable[[], None]) -> None:
        while not (self.ending or self.fault or self._error):
            if self._closed.wait(GLANCE):
                return
            if self._meter.halt.is_set():
                self.fault = self.fault or "the run was stopped"
            elif self._out_of_time:
                self.reach(Ending.TIME_LIMIT)
        if not self._closed.wait(BACKSTOP_SECONDS):
            with self.call():
                on_end()

    def _wait_for_calls(self, grace: float) -> None:
        end = time.monotonic() + grace
        with self._changed:
            while self._calls and time.monotonic() < end and not self._meter.halt.is_set():
                self._changed.wait(GLANCE)
            self._abandoned = True
            # Only a call that waits for room under a cap can outlast this, and it is never made.
            self._changed.wait_for(lambda: not self._calls, BACKSTOP_SECONDS)
