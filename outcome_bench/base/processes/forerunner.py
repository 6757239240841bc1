"""A second process that does jobs before this one needs them.

A job must keep its result in a cache that both share, so that doing it again is quick. This
process still does each job that it needs, and so gets the same whatever becomes of the other.
"""

import hashlib
import math
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from outcome_bench.base.files import scratch
from outcome_bench.base.processes import scrubbed
from outcome_bench.base.processes.child import Child, Clock

Job = Callable[[], object]

_POLL_SECONDS = 0.004


class Forerunner:
    def __init__(self, module: str, folder: Path) -> None:
        self.folder, self._module = folder, module
        self._child: Child | None = None
        self._expected: dict[str, Job] = {}

    @classmethod
    @contextmanager
    def of(cls, module: str) -> Iterator["Forerunner"]:
        """Once it is needed, it runs `module`, which calls `serve`, in its folder."""
        with scratch("forerunner") as folder:
            forerunner = cls(module, folder)
            try:
                yield forerunner
            finally:
                if forerunner._child:
                    forerunner._child.kill()

    def start(self) -> None:
        if not self._child:
            path = os.pathsep.join(str(Path(each).absolute()) for each in sys.path)
            command, env = [sys.executable, "-m", self._module], scrubbed(self.folder)
            self._child = Child(
                command, env | {"PYTHONPATH": path}, self.folder, self.folder / "log"
            )

    def expect(self, name: str, job: Job) -> None:
        """`name` is one line, from which the other process can do the same job."""
        self.start()
        assert self._child
        self._expected[name] = job
        with suppress(EOFError):
            self._child.send(name.encode(), Clock(math.inf, threading.Event()))

    @contextmanager
    def turn(self, name: str) -> Iterator[None]:
        """While the other process is not at this job. Until then, this one does the next jobs."""
        if not self._expected.pop(name, None):
            yield
            return
        lock = _lock(self.folder, name)
        while self._expected and not _if_free(lock, lambda: None):
            oldest = next(iter(self._expected))
            if not _if_free(_lock(self.folder, oldest), self._expected[oldest]):
                break
            del self._expected[oldest]
        with lock.acquire(poll_interval=_POLL_SECONDS):
            yield


def serve(job: Callable[[str], Job]) -> None:
    """The forerunner's work: given its name, each job that the first process is not at."""
    for name in (line.removesuffix("\n") for line in sys.stdin):
        _if_free(_lock(Path.cwd(), name), job(name))


def _lock(folder: Path, name: str) -> FileLock:
    """The system frees it when its holder dies."""
    return FileLock(folder / f"{hashlib.sha256(name.encode()).hexdigest()}.lock")


def _if_free(lock: FileLock, job: Job) -> bool:
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        return False
    with held:
        job()
    return True
