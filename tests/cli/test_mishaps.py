"""No ordinary mishap of a terminal, a pipe or a disk ends in a traceback."""

import os
import resource
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command import COMMAND, bench, flags, lines, run
from tests.support.platforms import linux_only

# Sends SIGINT as a module is first imported. A library may turn that into any error.
INTERRUPTING = """
import os, signal, sys

class Finder:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try:
                os.kill(os.getpid(), signal.SIGINT)
                for _ in range(1000): pass
            except KeyboardInterrupt:
                raise {error}

sys.meta_path.insert(0, Finder())
signal.signal(signal.SIGINT, signal.{inherited})
from outcome_bench.cli.main import main
main()
"""


def shell(script, *args):
    command = shlex.join(map(str, [*COMMAND, *args]))
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", script.format(command)], capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr
    assert "Exception" not in done.stderr
    return done


@pytest.mark.parametrize(
    ("module", "error", "inherited"),
    [
        ("typer", "KeyboardInterrupt", "default_int_handler"),
        ("duckdb", "ImportError", "default_int_handler"),
        ("matplotlib", "RuntimeError", "SIG_IGN"),
    ],
    ids=["at the start", "in an import", "in the report of a background job"],
)
def test_ctrl_c(sample, module, error, inherited):
    program = INTERRUPTING.format(module=module, error=error, inherited=inherited)
    done = subprocess.run(
        [sys.executable, "-c", program, *flags(sample, limit=1)], capture_output=True, text=True
    )
    assert (done.returncode, "Traceback" in done.stderr) == (130, False)
    assert done.stderr.endswith("Interrupted. Repeat the command to continue.\n")


def test_a_terminal_that_closes_stops_the_run_as_ctrl_c_does(sample, provider):
    with subprocess.Popen([*COMMAND, *flags(sample, provider)], stderr=subprocess.PIPE) as process:
        provider.script = lambda request: process.send_signal(signal.SIGHUP) or process.wait()
        said = process.communicate(timeout=120)[1]
    assert (process.returncode, b"Traceback" in said) == (130, False)


@pytest.mark.parametrize(
    "script", ["{} 2>&1 | true", "{} <&- >&- 2>&-", "{} 2>/dev/full", "PYTHONIOENCODING=ascii {}"]
)
@linux_only
def test_a_run_finishes_whatever_becomes_of_its_output(sample, script):
    assert shell(script, *flags(sample, limit=1, out="é")).returncode == 0
    assert len(lines("é/trials.jsonl")) == 4


@linux_only
def test_a_reader_that_leaves_early_does_not_hide_a_failed_gate(sample):
    given = {"families": "introduced", "repeats": 1}
    run(sample, out="good", **given), run(sample, out="bad", model="script/guess", **given)
    assert shell("{} | true", "compare", "good", "bad", "--fail-if-worse").returncode == 1
    assert shell("{} | true", "report", "good", "--json").returncode == 0
    unsaved = shell("{} >/dev/full", "report", "good")
    assert (unsaved.returncode, unsaved.stderr[:16]) == (3, "The disk is full")


@pytest.mark.parametrize("room", [1000, 20_000, 100_000])
def test_a_disk_that_takes_no_large_file(sample, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    command = [*COMMAND, *flags(sample, limit=1)]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit)
    assert done.returncode in (1, 3)
    assert "Traceback" not in done.stderr
    assert "disk" in done.stderr.splitlines()[-1]
    assert run(sample, limit=1).report.arms[0].accuracy == 1


@pytest.mark.parametrize("size", ["64k", "1100k"])
@linux_only
def test_a_cache_on_a_disk_that_fills_up(sample, size):
    Path("disk").mkdir()
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") and not os.geteuid() else pytest.skip)("no mounts")
    fill = f"mount -t tmpfs -o size={size} none disk && head -c 900k /dev/zero >disk/other"
    inside = f'{fill} 2>/dev/null; OUTCOME_BENCH_CACHE=disk exec "$@"'
    done = shell(f"unshare -rm sh -c {shlex.quote(inside)} sh {{}}", *flags(sample, limit=1))
    assert (done.returncode, done.stderr.splitlines()[-1][:16]) == (3, "The disk is full")
    assert "recall made no clear difference" in bench(*flags(sample, limit=1)).stdout
