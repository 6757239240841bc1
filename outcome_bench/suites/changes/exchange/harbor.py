"""Writes tasks for Harbor: a folder for each."""

import json
import shlex
from collections.abc import Iterable
from pathlib import Path

from outcome_bench.sandbox.mounts import WORKSPACE
from outcome_bench.suites.changes import assignment, patches
from outcome_bench.suites.changes.exchange.portable import Portable, name_of
from outcome_bench.suites.changes.scoring import exam

_PATCH = "/logs/artifacts/agent.patch"
_TEST = f"""#!/bin/bash
cd {WORKSPACE}
cp -R /tests /tmp/grader
git clean -ffdxq
if {{ [ ! -s {_PATCH} ] || git apply --whitespace=nowarn {_PATCH}; }} &&
    /usr/bin/python3 -Es /tmp/grader/grade.py
then echo 1; else echo 0; fi > /tmp/graded
cat /tmp/graded
tail -n 1 /tmp/graded > /logs/verifier/reward.txt
"""
_SOLVE = f"""#!/bin/bash
cd {WORKSPACE} && git apply --whitespace=nowarn /solution/real.patch
"""


def write_tasks(tasks: Iterable[Portable], folder: Path) -> int:
    written = 0
    for each in tasks:
        images = each.images
        files = {
            "task.toml": _settings(each).encode(),
            "instruction.md": f"<task>\n{each.task.question}\n</task>\n\n{assignment.SYSTEM}\n".encode(),
            "environment/Dockerfile": f"FROM {images.agent}\n".encode(),
            "solution/solve.sh": _SOLVE.encode(),
            "solution/real.patch": patches.as_bytes(each.key.patch),
            "tests/test.sh": _TEST.encode(),
        } | {f"tests/{name}": data for name, data in each.grader().items()}
        if each.sessions:
            files["solution/sessions.txt"] = f"{each.sessions}\n".encode()
        if images.scorer != images.agent:
            files["tests/Dockerfile"] = f"FROM {images.scorer}\nCOPY . /tests\n".encode()
        for name, data in files.items():
            path = folder / name_of(each.task) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            path.chmod(0o755 if data.startswith(b"#!") else 0o644)
        written += 1
    return written


def _settings(each: Portable) -> str:
    """Harbor installs its agent with the network on. Only a patch goes on to the verifier."""
    task = each.task
    most_runs = 7 * (each.key.rounds or 1)
    return f"""schema_version = "1.4"

[metadata]
id = {_text(task.id)}
corpus = {_text(task.corpus)}
family = {_text(task.family)}
checkpoint = {_text(task.checkpoint)}

[agent]
network_mode = "no-network"
timeout_sec = {assignment.LIMITS.seconds}

[environment]
docker_image = {_text(each.images.agent)}

[verifier]
environment_mode = "separate"
network_mode = "no-network"
timeout_sec = {(most_runs + 1) * exam.SECONDS}

[[verifier.collect]]
command = {_text(_take(each))}
"""


def _take(each: Portable) -> str:
    """A file that git ignores is taken if the real commit adds it, or the rest of the work names it."""
    expected = shlex.join(patches.added(each.key.patch))
    return f"""cd {WORKSPACE}
take() {{ git diff --cached {" ".join(patches.FORM)} {each.task.checkpoint} > {_PATCH}; }}
new() {{ git ls-files -z --others -X .git/info/exclude -x site-packages/ -x node_modules/ "$@"; }}
git add --update
new --exclude-standard | git update-index --add --replace -z --stdin
for file in {expected}; do git update-index --add -- "$file" || true; done
take
grep '^+[^+]' {_PATCH} > /tmp/added
new | tr '\\0' '\\n' | while IFS= read -r file; do
    name=$(basename "$file" | sed 's/[.][^.]*$//')
    [ -z "$name" ] || ! grep -qwFe "$name" /tmp/added || git update-index --add -- "$file"
done
take"""


def _text(value: str) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
