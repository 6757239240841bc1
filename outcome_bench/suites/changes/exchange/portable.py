"""A task that needs nothing of ours to run: an image with its checkout, and a program that scores."""

import inspect
import json
import re
import string
from dataclasses import dataclass
from importlib import resources
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Self
from urllib.parse import quote

from outcome_bench.base.files import scratch
from outcome_bench.base.record import digest
from outcome_bench.corpus.history.workspace import check_out
from outcome_bench.environments import reports
from outcome_bench.environments.protocol import REPORT, Role
from outcome_bench.environments.swe_bench import TESTBED
from outcome_bench.records import Task
from outcome_bench.sandbox import spare, standalone
from outcome_bench.sandbox.docker import AS_SHIPPED
from outcome_bench.sandbox.mounts import AGENT_ID, WORKSPACE
from outcome_bench.sandbox.packages import Packages
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.leaks.copies import copies_of_the_fix
from outcome_bench.suites.changes.mining.laboratory import Laboratory
from outcome_bench.suites.changes.scoring import exam, judging

_PYTHON = Packages(
    name="Python, to score with",
    run=("test -x /usr/bin/python3 || apt_install python3 || apk add --no-cache python3",),
)
_STAND_IN = "wordofthisplant"


class Images(NamedTuple):
    """By name. Each holds the checkpoint's past, and neither the fix nor its tests."""

    agent: str
    scorer: str
    """Another one, if the commit has an environment of its own."""


class GivenAway(Exception):
    """The agent's image has the solution in a file that cannot be removed, which is the argument."""


@dataclass(frozen=True)
class Portable:
    task: Task
    key: Key
    laboratory: Laboratory
    images: Images

    @classmethod
    def built(cls, task: Task, laboratory: Laboratory) -> Self:
        """Raises GivenAway."""
        key, repository, boxes = Key.of(task), laboratory.repository, laboratory.containers()

        def build(place: SandboxSpec, tag: str) -> str:
            return standalone.build(boxes.image(place), place, f"outcome-bench-task:{tag}", TESTBED)

        with scratch("checkout") as folder:
            check_out(repository, task.checkpoint, folder, full_history=True)
            (folder / ".git/info/exclude").write_text("\n".join(key.exam.runner.litter))
            place = laboratory.workplace(key, folder)
            working = _with_python(place)
            with boxes.open(working.replace(writable=False)) as box:
                copies = {
                    path: spare.folder_of(path) for path in copies_of_the_fix(task, repository, box)
                }
            if held := [path for path in copies if not copies[path]]:
                raise GivenAway(held[0])
            if copies:
                working = working.with_last(spare.without(filter(None, copies.values())))
            agent = scorer = build(working, name_of(task))
            if copies or place.scored_in:
                scorer = build(_with_python(place.for_scoring), f"{name_of(task)}-scorer")
        return cls(task, key, laboratory, Images(agent, scorer))

    @property
    def sessions(self) -> str:
        """What was said before the task. No other harness has a memory to put that in."""
        return "\n\n".join(session.episode.text for session in self.task.sessions or ())

    def grader(self) -> dict[str, bytes]:
        """Files by name, for one folder. Run `/usr/bin/python3 -Es grade.py` in the scorer's image."""
        key, runner = self.key, self.key.exam.runner
        environment = self.laboratory.stored(key).project.environment
        plan = {
            "checkout": WORKSPACE,
            "checkpoint": self.task.checkpoint,
            "user": AGENT_ID,
            "env": AS_SHIPPED | environment.env,
            "on_start": environment.on_start,
            "protected": [*self._not_source(), *patches.paths(key.test_patch)],
            "of_the_fix": patches.paths(key.patch),
            "litter": runner.litter,
            "form": patches.FORM,
            "plant": (key.plant_in and runner.plant(key.plant_in, _STAND_IN)) or "",
            "word": _STAND_IN,
            "report": REPORT,
            "seconds": exam.SECONDS,
            "tests": {test: as_one_word(test) for test in (*key.fail_to_pass, *key.pass_to_pass)},
            "fail_to_pass": key.fail_to_pass,
            "others": key.others,
            "kinship": key.kinship,
            "rounds": key.rounds or 1,
        }
        copied = [Path(inspect.getfile(module)) for module in (judging, reports)]
        return {
            "grade.py": resources.files(__package__).joinpath("grade.py").read_bytes(),
            **{file.name: file.read_bytes() for file in copied},
            "plan.json": json.dumps(plan, indent=1).encode(),
            "real.patch": patches.as_bytes(key.patch),
            "tests.patch": patches.as_bytes(key.test_patch),
            "tests.sh": key.exam.script.encode(),
        }

    def _not_source(self) -> list[str]:
        """The checkpoint's files, and with a slash at the end its folders, for new files in them."""
        role = self.key.exam.runner.role
        files = self.laboratory.repository.files(self.task.checkpoint)
        folders = sorted(
            {f"{folder}/" for path in files for folder in PurePosixPath(path).parents[:-1]}
        )
        return [
            *(path for path in files if role(path) is not Role.SOURCE),
            *(folder for folder in folders if role(f"{folder}new") is not Role.SOURCE),
        ]


def _with_python(place: SandboxSpec) -> SandboxSpec:
    return place.replace(dependencies=(*place.dependencies, _PYTHON))


def name_of(task: Task) -> str:
    """Fit for a folder, a container and an image."""
    name = re.sub(r"[^a-z0-9]+", "-", f"{task.corpus}-{task.id}".lower()).strip("-")
    is_plain = len(name) <= 80 and re.fullmatch(r"change-[0-9a-f]+", task.id)
    return name if is_plain else f"{name[:80]}-{digest(task.id)[:8]}"


def as_one_word(test: str) -> str:
    """SWE-bench's parser ends a test's name at the first space."""
    return quote(test, safe=string.punctuation.replace("%", ""))
