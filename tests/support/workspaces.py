"""The checkout that a trial would get, and git on it."""

import subprocess

from outcome_bench.experiment.resolve import resolved
from tests.support.command import options

SMALL = {"families": "introduced", "repeats": 1, "checkpoints": 1}


def workspace_of(history, /, **more):
    with resolved(options(history, **SMALL | {"arms": "instructions,none"} | more)) as experiment:
        return experiment.suite.sandbox(experiment.suite.tasks()[0]).workspace


def git(folder, *args):
    done = subprocess.run(["git", "-C", folder, *args], capture_output=True, errors="replace")
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout
