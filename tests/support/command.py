"""Runs the real command, or the API behind it."""

import json
import os
import subprocess
import sys
from pathlib import Path

from outcome_bench import api
from tests.support.forks import started

COMMAND = (sys.executable, "-m", "outcome_bench")
"""From a cold start, which takes seconds: for tests of start-up, signals and streams."""
READ_AT_START = ("PYTHONHASHSEED", "PYTHONIOENCODING", "PYTHONUTF8", "LC_ALL", "TZ")
"""Variables that would have no effect on a fork."""


def bench(*args, status=0, env=None):
    if any(name in (env or os.environ) for name in READ_AT_START):
        command = [*COMMAND, *map(str, args)]
        done = subprocess.run(command, env=env, capture_output=True, text=True, input="")
    else:
        with started(*args, env=env) as done:
            pass
    assert done.returncode == status, done.stderr
    ours = done.stderr.partition("The end of its log:")[0]  # A memory's log may hold one.
    assert "Traceback" not in ours, done.stderr
    return done


def options(history, provider=None, /, **more):
    """A small run on the host: scripted, or against `provider` under a cap that it cannot reach."""
    usual = {"repo": history.path, "sandbox": "host", "out": Path("run"), "model": "script/git"}
    if provider:
        usual |= {"model": "openai-compatible/m", "base_url": provider.url, "max_tokens": 10**9}
    return api.Options(**usual | more)


def run(history, provider=None, /, **more):
    return api.run(options(history, provider, **more))


def flags(history, provider=None, /, **more):
    return ["run", *options(history, provider, **more).arguments()]


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def write_lines(path, rows):
    Path(path).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return Path(path)
