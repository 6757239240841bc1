"""A tethered process that is spoken to in lines, where no wait outlasts its clock."""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from outcome_bench.base.processes import stop, tethered

MAX_LINE_BYTES = 64 << 20
_TICK_SECONDS = 0.1


class Clock:
    """So many seconds, unless another thread sets `abandoned` first."""

    def __init__(self, seconds: float, abandoned: threading.Event) -> None:
        self.seconds, self._abandoned = seconds, abandoned
        self._deadline = time.monotonic() + seconds

    def tick(self) -> float:
        """How long to wait before asking again. Raises TimeoutError when the time is up."""
        left = self._deadline - time.monotonic()
        if left <= 0 or self._abandoned.is_set():
            raise TimeoutError
        return min(left, _TICK_SECONDS)


class Child:
    """One thread may send while another receives, and a third ends the process."""

    def __init__(
        self, command: Sequence[str], env: Mapping[str, str], home: Path, log: Path
    ) -> None:
        report, theirs = os.pipe()
        self._report = os.fdopen(report, "rb", buffering=0)
        with os.fdopen(theirs, "wb"), log.open("ab") as errors:
            self._tether = subprocess.Popen(
                tethered(command, report=theirs),
                bufsize=0,
                env=env,
                cwd=home,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                pass_fds=[theirs],
                start_new_session=True,
            )
        assert self._tether.stdin
        assert self._tether.stdout
        self._input, self._output = self._tether.stdin, self._tether.stdout
        os.set_blocking(self._input.fileno(), False)
        self._sending, self._receiving = threading.Lock(), threading.Lock()
        self._unread = bytearray()
        self._status: int | None = None

    def send(self, line: bytes, clock: Clock) -> None:
        """Raises EOFError if the process has ended, as `receive` does."""
        rest = memoryview(line + b"\n")
        while rest:
            with self._sending:
                if self._is_ready(self._input, selectors.EVENT_WRITE, clock):
                    try:
                        rest = rest[self._input.write(rest) or 0 :]
                    except BrokenPipeError:
                        raise EOFError from None

    def receive(self, clock: Clock) -> bytes:
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            if (searched := len(self._unread)) > MAX_LINE_BYTES:
                raise EOFError
            with self._receiving:
                if self._is_ready(self._output, selectors.EVENT_READ, clock):
                    if not (more := self._output.read(1 << 16)):
                        raise EOFError
                    self._unread += more
        line = bytes(self._unread[:end])
        del self._unread[: end + 1]
        return line

    def close_input(self) -> None:
        with self._sending:
            self._input.close()

    def status(self, patience: float) -> int | None:
        """The command's exit status, or None if it has none within `patience` seconds."""
        if self._status is None and _waited(self._report, selectors.EVENT_READ, patience):
            self._status = (self._report.read(1) or [1])[0]
        return self._status

    def all_ended(self, patience: float) -> bool:
        """Whether the command and all that it started end within `patience` seconds."""
        with suppress(subprocess.TimeoutExpired):
            self._tether.wait(patience)
        return self._tether.returncode is not None

    def terminate(self) -> None:
        """Send SIGTERM to the command and all that it started."""
        self._tether.send_signal(signal.SIGUSR1)

    def kill(self) -> None:
        stop(self._tether)
        with self._sending, self._receiving:
            for pipe in (self._input, self._output, self._report):
                pipe.close()

    def _is_ready(self, pipe: IO[bytes], event: int, clock: Clock) -> bool:
        ended = self._tether.poll() is not None
        if not pipe.closed and _waited(pipe, event, clock.tick()):
            return True
        if pipe.closed or ended:
            raise EOFError
        return False


def _waited(pipe: IO[bytes], event: int, seconds: float) -> bool:
    with selectors.DefaultSelector() as selector:
        selector.register(pipe, event)
        return bool(selector.select(min(seconds, 86_400)))
