"""A real program in a process of its own, which is forked from one that has done the imports."""

import multiprocessing
import os
import runpy
import signal
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.support.warm"])


class Fork:
    """Like a Popen of `python -m MODULE`, whose output is kept in `folder`."""

    def __init__(self, module, args, env, folder):
        self._streams = folder / "stdout", folder / "stderr"
        given = module, list(map(str, args)), dict(env), self._streams
        self._process = _FORKS.Process(target=_program, args=given)
        self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def wait(self):
        self._process.join()
        self.stdout, self.stderr = (
            path.read_text() if path.exists() else "" for path in self._streams
        )


@contextmanager
def started(*args, env=None):
    """Leaving the block waits for its end."""
    with tempfile.TemporaryDirectory() as folder:
        fork = Fork("outcome_bench", args, env or os.environ, Path(folder))
        try:
            yield fork
            fork.wait()
        finally:
            fork.kill()


def _program(module, args, env, streams):
    os.environ.clear()
    os.environ.update(env)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for number, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    if "PYTHONPATH" in env:  # It may hold another release, so only the libraries stay.
        sys.path[:0] = env["PYTHONPATH"].split(os.pathsep)
        for name in [name for name in sys.modules if name.partition(".")[0] == "outcome_bench"]:
            del sys.modules[name]
    if module.startswith("distributed"):  # It read its variables when it was imported.
        sys.modules["dask.config"].refresh()
    sys.argv = [module, *args]
    runpy.run_module(module, run_name="__main__")
