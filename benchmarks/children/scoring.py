"""`scoring.py REPO TASKS ours|"by hand"`: prints the seconds that scoring one real patch takes."""

import shlex
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import docker

from outcome_bench import api
from outcome_bench.experiment.resolve import resolved
from outcome_bench.runner.services import sandboxes
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.scoring.scorer import HiddenTests

repository, tasks, who = sys.argv[1:]
options = api.Options(
    suite="changes", repo=repository, tasks=tasks, model="script/reader", sandbox="docker"
)
with (
    resolved(options) as experiment,
    sandboxes(experiment.design, 1) as boxes,
    TemporaryDirectory(dir=Path.cwd()) as given,  # The engine can mount the working folder.
):
    task = experiment.suite.tasks()[0]
    key, place = Key.of(task), experiment.suite.sandbox(task)
    assert place
    image, client = boxes.image(place), docker.from_env()
    # By hand, the real commit is checked out beforehand, and only copied so that it can be written.
    tree = subprocess.check_output(["git", "-C", repository, "archive", key.commit])
    Path(given, "tree.tar").write_bytes(tree)
    Path(given).chmod(0o755)
    # A right patch must pass several times, so the floor runs the tests as often.
    tests = "\n".join([f"{key.exam.runner.by_hand} {shlex.join(key.files)}"] * (key.rounds or 1))
    started = time.perf_counter()
    if who == "ours":
        work = HiddenTests().examine(task, {"patch": key.patch}, boxes, place)
        assert HiddenTests().score(task, work).correct, work
    else:
        said = client.containers.run(
            image,
            ["sh", "-c", f"tar -xf /given/tree.tar\n{place.on_start}\n{tests}\ntrue"],
            environment=place.env,
            volumes=[f"{given}:/given:ro"],
            tmpfs={"/repo": "exec,uid=65534", "/tmp": "exec"},
            network_mode="none",
            remove=True,
        )
        assert b" passed" in said, said
    print(time.perf_counter() - started)
