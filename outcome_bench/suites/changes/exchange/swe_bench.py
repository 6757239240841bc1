"""Writes tasks as SWE-bench instances, and a run's patches as its predictions."""

import base64
import gzip
import io
import json
import tarfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from outcome_bench.base.files import write_atomically
from outcome_bench.errors import InputError
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.exchange.portable import Portable, as_one_word
from outcome_bench.suites.changes.key import Key

_EVAL = """#!/bin/bash
set -uxo pipefail
mkdir /tmp/grader
base64 -d <<'END' | tar -xz -C /tmp/grader
{archive}END
: '>>>>> Start Test Output'
/usr/bin/python3 -Es /tmp/grader/grade.py
: '>>>>> End Test Output'
"""


def write_instances(tasks: Iterable[Portable], file: Path) -> int:
    lines = [f"{json.dumps(_instance(each))}\n" for each in tasks]
    write_atomically(file, "".join(lines))
    return len(lines)


def _instance(each: Portable) -> dict[str, str]:
    task, key = each.task, each.key
    return {
        "instance_id": task.id,
        "repo": task.corpus,
        "version": key.environment,
        "base_commit": task.checkpoint,
        "environment_setup_commit": key.commit,
        "created_at": task.checkpoint_time.isoformat() if task.checkpoint_time else "",
        "problem_statement": task.question,
        "hints_text": each.sessions,
        "patch": patches.readable(key.patch),
        "test_patch": patches.readable(key.test_patch),
        "FAIL_TO_PASS": json.dumps(list(map(as_one_word, key.fail_to_pass))),
        "PASS_TO_PASS": json.dumps(list(map(as_one_word, key.pass_to_pass))),
        "image": each.images.scorer,
        "image_name": each.images.agent,  # Where agents look for theirs.
        "eval_script": _EVAL.format(archive=base64.encodebytes(_packed(each.grader())).decode()),
        "log_parser": "parse_log_pytest",
        "eval_type": "pass_and_fail",
    }


def _packed(files: dict[str, bytes]) -> bytes:
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return gzip.compress(packed.getvalue(), mtime=0)


def write_predictions(run: RunDir, folder: Path) -> int:
    """A file for each arm and repeat, since one may name an instance only once."""
    tasks = {task.id: task for task in run.tasks()}
    files: dict[str, list[str]] = defaultdict(list)
    for trial in run.trials():
        if trial.correct is not None and trial.answer:
            name = f"{quote(trial.arm, safe='')}-{trial.repeat}"
            work = Key.of(tasks[trial.task]).exam.scored_part(str(trial.answer["patch"]))
            prediction = {
                "instance_id": trial.task,
                "model_name_or_path": f"{trial.agent}-{name}",
                "model_patch": patches.readable(work),
            }
            files[name].append(f"{json.dumps(prediction)}\n")
    if not files:
        raise InputError(f"{run.path} has no patches. Export the run itself, once it has trials.")
    for name, lines in files.items():
        write_atomically(folder / f"{name}.jsonl", "".join(lines))
    return sum(map(len, files.values()))
