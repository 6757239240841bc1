"""Reads SWE-bench instances as tasks. Each repository's history is taken from their images."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated, Literal

from filelock import FileLock
from pydantic import BeforeValidator, ConfigDict, Field

from outcome_bench.base.fields import shaped
from outcome_bench.base.files import cache, write_atomically
from outcome_bench.base.progress import track
from outcome_bench.base.record import Record, digest, validated
from outcome_bench.corpus.history.git import Git, GitError
from outcome_bench.environments.swe_bench import TESTBED, SweBench
from outcome_bench.errors import InputError
from outcome_bench.records import Subject, Task
from outcome_bench.sandbox import standalone
from outcome_bench.sandbox.engine import Engine
from outcome_bench.store.run_dir import as_lines, read_json, write_json
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.key import ORDINARY, Key
from outcome_bench.suites.tasks.files import json_entries

_Tests = Annotated[
    tuple[str, ...], BeforeValidator(lambda v: json.loads(v) if isinstance(v, str) else v)
]
_Text = Annotated[str, Field(min_length=1)]
_TAKE = f"""cd {TESTBED}
git config --global --add safe.directory '*'
git merge-base --is-ancestor {{base}} HEAD || {{{{ echo "its HEAD is not at base_commit"; exit 1; }}}}
git rev-parse HEAD
echo "$PATH"
git rev-list --objects --ignore-missing HEAD --not {{known}} | git pack-objects -q --stdout"""


class Instance(Record):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    instance_id: _Text
    repo: _Text
    version: str = ""
    base_commit: Annotated[str, shaped("[0-9a-f]{7,40}", "must be the hash of a commit")]
    problem_statement: _Text
    patch: _Text
    test_patch: str
    FAIL_TO_PASS: Annotated[_Tests, Field(min_length=1)]
    PASS_TO_PASS: _Tests
    image: _Text
    eval_script: _Text
    log_parser: _Text
    eval_type: Literal["pass_and_fail", "fail_only"]


class _Found(Record):
    """In an image."""

    head: str
    path: str


def is_instance(entry: object) -> bool:
    return isinstance(entry, dict) and "instance_id" in entry


def are_in(path: Path) -> bool:
    is_a_task_file = path.suffix.lower() != ".toml" and path.is_file()
    return is_a_task_file and is_instance(next(json_entries(path), ("", None))[1])


def adopted(path: Path, limit: int | None) -> tuple[Path, tuple[str, ...]]:
    """A file of them as a file of our own tasks, and a corpus file for each of their repositories."""
    instances = list(_read(path))[:limit]
    tasks = []
    with closing(Engine()) as engine, track("Reading images", len(instances)) as advance:
        images = [engine.present_image(each.image) for each in instances]
        for instance, image in zip(instances, images, strict=True):
            tasks.append(_as_task(instance, image, _look_into(engine, instance, image)))
            advance()
    folder = cache("instances", digest(as_lines(tasks))[:16])
    write_atomically(folder / "tasks.jsonl", as_lines(tasks))
    return folder / "tasks.jsonl", tuple(_corpus_files(instances, tasks, folder))


def _read(path: Path) -> Iterator[Instance]:
    seen = set()
    for where, entry in json_entries(path):
        if isinstance(entry, dict) and not entry.keys() >= {"image", "eval_script"}:
            raise InputError(
                f"{where} has no image or no eval_script. Use a data set of SWE-bench 5 or later."
            )
        instance = validated(Instance, entry, where)
        if instance.instance_id in seen:
            raise InputError(f"{where}: {instance.instance_id} is there twice. Keep one.")
        seen.add(instance.instance_id)
        yield instance


def _corpus_name(instance: Instance) -> str:
    return re.sub(r"[^\w-]+", "-", instance.repo)


def _history(instance: Instance) -> Git:
    return Git(cache("instances", f"{_corpus_name(instance)}.git"))


def _look_into(engine: Engine, instance: Instance, image: str) -> _Found:
    """Its HEAD may be a commit after base_commit, with what its makers changed to run the tests."""
    git = _history(instance)
    note = git.dir / f"{digest(image, instance.base_commit)[:16]}.json"
    with FileLock(f"{git.dir}.lock"):
        with suppress(InputError, GitError):
            found = read_json(note, _Found)
            git("cat-file", "-e", found.head)
            return found
        git.init("sha1", "--bare")
        known = git("rev-list", "--all", "--max-count=2000").decode().split()
        script = _TAKE.format(base=instance.base_commit, known=shlex.join(known))
        head, path, pack = standalone.output(engine, image, instance.image, script).split(b"\n", 2)
        found = _Found(head=head.decode(), path=path.decode())
        git("index-pack", "--stdin", stdin=pack)
        git("update-ref", f"refs/heads/{found.head}-in-an-image", found.head)
        write_json(note, found)
    return found


def _as_task(instance: Instance, image: str, found: _Found) -> Task:
    grading = {"instance_id", "repo", "version", "log_parser", "eval_type"}
    runner = SweBench(
        image=instance.image,
        path=found.path,
        eval_script=instance.eval_script,
        instance=instance.model_dump(
            mode="json", include=grading | {"FAIL_TO_PASS", "PASS_TO_PASS"}
        ),
        of_the_fix=tuple(patches.paths(instance.patch)),
        of_the_tests=tuple(patches.paths(instance.test_patch)),
    )
    key = Key(
        commit="",
        fail_to_pass=instance.FAIL_TO_PASS,
        pass_to_pass=instance.PASS_TO_PASS,
        patch=instance.patch,
        test_patch="",  # Its script applies that.
        runner=runner.model_dump(mode="json"),
        environment=image.removeprefix("sha256:")[:16],
        statement_by="SWE-bench",
    )
    return Task(
        id=instance.instance_id,
        family=ORDINARY,
        corpus=_corpus_name(instance),
        checkpoint=found.head,
        cluster=instance.instance_id,
        question=instance.problem_statement,
        subject=Subject(name=instance.instance_id),
        fields=(),
        key=key.model_dump(mode="json"),
    )


def _corpus_files(
    instances: Sequence[Instance], tasks: Sequence[Task], folder: Path
) -> Iterator[str]:
    for name, git in {_corpus_name(each): _history(each) for each in instances}.items():
        checkpoints = (task.checkpoint for task in tasks if task.corpus == name)
        newest = git("rev-list", "--date-order", "--max-count=1", *checkpoints).decode().strip()
        file = folder / f"{name}.toml"
        write_atomically(file, f'url = "../{git.dir.name}"\ncommit = "{newest}"\n')
        yield str(file)
