"""Writes tasks for Harbor: a folder for each."""

import json
from collections.abc import Iterable
from pathlib import Path

from outcome_bench.sandbox.mounts import WORKSPACE
from outcome_bench.suites.changes import exam, patches, work
from outcome_bench.suites.changes.exchange.portable import Portable

_PATCH = "/logs/artifacts/agent.patch"
_TEST = f"""#!/bin/bash
cd {WORKSPACE}
cp -R /tests /tmp/grader
if {{ [ ! -s {_PATCH} ] || git apply --whitespace=nowarn {_PATCH}; }} &&
    /usr/bin/python3 -Es /tmp/grader/grade.py
then echo 1; else echo 0; fi > /tmp/graded
cat /tmp/graded
tail -n 1 /tmp/graded > /logs/verifier/reward.txt
"""
_SOLVE = f"""#!/bin/bash
cd {WORKSPACE} && git apply --whitespace=nowarn /solution/real.patch
"""


def write_tasks(tasks: Iterable[Portable], folder: Path) -> None:
    for each in tasks:
        image = each.build_image()
        files = {
            "task.toml": _settings(each, image).encode(),
            "instruction.md": f"<task>\n{each.task.question}\n</task>\n\n{work.SYSTEM}\n".encode(),
            "environment/Dockerfile": f"FROM {image}\n".encode(),
            "solution/solve.sh": _SOLVE.encode(),
            "solution/real.patch": patches.as_bytes(each.key.patch),
            "tests/test.sh": _TEST.encode(),
        } | {f"tests/{name}": data for name, data in each.grader().items()}
        for name, data in files.items():
            path = folder / each.name / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            path.chmod(0o755 if data.startswith(b"#!") else 0o644)


def _settings(each: Portable, image: str) -> str:
    """Only a patch goes from the agent's container to the verifier's, and neither has a network."""
    task = each.task
    take = (
        f"cd {WORKSPACE} && git add --all && "
        f"git diff --cached --binary --no-renames {task.checkpoint} > {_PATCH}"
    )
    return f"""schema_version = "1.4"

[metadata]
id = {_text(task.id)}
corpus = {_text(task.corpus)}
family = {_text(task.family)}
checkpoint = {_text(task.checkpoint)}

[agent]
timeout_sec = {work.LIMITS.seconds}

[environment]
docker_image = {_text(image)}
network_mode = "no-network"

[verifier]
environment_mode = "separate"
timeout_sec = {2 * exam.SECONDS}

[[verifier.collect]]
command = {_text(take)}
"""


def _text(value: str) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
