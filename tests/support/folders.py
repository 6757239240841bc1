"""Scratch folders in place of containers, for runs of many trials by a script that we trust.

The shell, git, the patch, the hidden tests and their report are real. Nothing is confined or
installed, and a few lines run the tests in place of pytest, so the project must be plain Python.
"""

import re
import shlex
import shutil
import sys
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest

from outcome_bench.base.files import scratch
from outcome_bench.environments.protocol import REPORT
from outcome_bench.environments.python.runner import Pytest
from outcome_bench.sandbox.host import HostSandbox
from outcome_bench.sandbox.mounts import ORIGINAL

_RUN_THE_TESTS = r"""
import sys
sys.path.insert(0, "")
for path in sys.argv[1:]:
    exec(open(path).read(), found := {})
    for name in (name for name in found if name.startswith("test_")):
        try:
            found[name]()
            outcome = "passed"
        except Exception:
            outcome = "failed"
        print('{"test": "%s::%s", "outcome": "%s"}' % (path, name, outcome))
"""
_PYTHON = shlex.join([sys.executable, "-ISBc", _RUN_THE_TESTS])
_SCRIPT = f'{_PYTHON} tests/test_*.py > "$TMPDIR/{Path(REPORT).name}"'


class Folder(HostSandbox):
    def __init__(self, original, root):
        super().__init__(shutil.copytree(original, root / "repo", symlinks=True))
        # git touches the objects that it finds, and here nothing makes the original read-only.
        self._root, self._places = root, {"/tmp/": f"{root}/", ORIGINAL: str(self._workspace)}

    def _here(self, text):
        return re.sub("|".join(map(re.escape, self._places)), lambda p: self._places[p[0]], text)

    def run(self, command, env, seconds, max_bytes):
        own = dict.fromkeys(("HOME", "TMPDIR"), str(self._root))
        return super().run(list(map(self._here, command)), own | env, seconds, max_bytes)

    def put(self, path, data):
        (self._workspace / self._here(path)).write_bytes(data)

    def get(self, path, max_bytes):
        file = self._workspace / self._here(path)
        return file.read_bytes() if file.is_file() else None


class Folders:
    version = "folders"

    def image(self, spec):
        return self.version

    @contextmanager
    def open(self, spec):
        with scratch("folder") as root:
            yield Folder(spec.workspace, root)


@contextmanager
def in_folders():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("outcome_bench.sandbox.kinds.started", lambda *_: nullcontext(Folders()))
        patch.setattr("outcome_bench.sandbox.engine.choose_sandbox", lambda **_: ("docker", ""))
        patch.setattr(Pytest, "script", lambda *_: _SCRIPT)
        # There is no image to search for the solution, and this machine must not be taken for one.
        patch.setattr("outcome_bench.experiment.images._copies", lambda *_: {})
        yield
