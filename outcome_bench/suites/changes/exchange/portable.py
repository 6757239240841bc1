"""A task that needs nothing of ours to run: an image with its checkout, and a program that scores."""

import json
import re
import string
from dataclasses import dataclass
from importlib import resources
from urllib.parse import quote

from outcome_bench.files import scratch
from outcome_bench.history.workspace import check_out
from outcome_bench.records import Task, digest
from outcome_bench.sandbox import standalone
from outcome_bench.sandbox.mounts import AGENT_ID, WORKSPACE
from outcome_bench.sandbox.packages import Packages
from outcome_bench.suites.changes import exam, patches
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.laboratory import Laboratory
from outcome_bench.suites.changes.toolchains.protocol import REPORT, Environment, Role
from outcome_bench.suites.changes.toolchains.swe_bench import TESTBED

_PYTHON = Packages(
    name="Python, to score with",
    run=("test -x /usr/bin/python3 || apt_install python3 || apk add --no-cache python3",),
)
_STAND_IN = "wordofthisplant"


@dataclass(frozen=True)
class Portable:
    task: Task
    key: Key
    laboratory: Laboratory

    @property
    def name(self) -> str:
        """Fit for a folder, a container and an image."""
        name = re.sub(r"[^a-z0-9]+", "-", f"{self.task.corpus}-{self.task.id}".lower()).strip("-")
        is_plain = len(name) <= 80 and re.fullmatch(r"change-[0-9a-f]+", self.task.id)
        return name if is_plain else f"{name[:80]}-{digest(self.task.id)[:8]}"

    @property
    def _environment(self) -> Environment:
        return self.laboratory.candidate(self.key.commit).project.environment

    def build_image(self) -> str:
        """Returns its name. It holds the checkpoint's past, and neither the fix nor its tests."""
        environment = self._environment
        with scratch("checkout") as folder:
            check_out(self.laboratory.repository, self.task.checkpoint, folder, full_history=True)
            (folder / ".git/info/exclude").write_text("\n".join(self.key.exam.runner.litter))
            spec = environment.replace(layers=(*environment.layers, _PYTHON)).around(folder)
            base = self.laboratory.containers().image(spec)
            return standalone.build(base, spec, f"outcome-bench-task:{self.name}", TESTBED)

    def grader(self) -> dict[str, bytes]:
        """Files by name, for one folder. Run `/usr/bin/python3 -Es grade.py` in the image."""
        key, runner = self.key, self.key.exam.runner
        known = self.laboratory.repository.files(self.task.checkpoint)
        plan = {
            "checkout": WORKSPACE,
            "checkpoint": self.task.checkpoint,
            "user": AGENT_ID,
            "env": standalone.variables(self._environment.env),
            "setup": self._environment.setup,
            "protected": [path for path in known if runner.role(path) is not Role.SOURCE]
            + patches.paths(key.test_patch),
            "of_the_fix": patches.paths(key.patch),
            "plant": (key.plant_in and runner.plant(key.plant_in, _STAND_IN)) or "",
            "word": _STAND_IN,
            "report": REPORT,
            "seconds": exam.SECONDS,
            "tests": {test: as_one_word(test) for test in (*key.fail_to_pass, *key.pass_to_pass)},
        }
        return {
            "grade.py": resources.files(__package__).joinpath("grade.py").read_bytes(),
            "reports.py": resources.files(exam.__package__).joinpath("reports.py").read_bytes(),
            "plan.json": json.dumps(plan, indent=1).encode(),
            "tests.patch": patches.as_bytes(key.test_patch),
            "tests.sh": runner.script(key.files).encode(),
        }


def as_one_word(test: str) -> str:
    """SWE-bench's parser ends a test's name at the first space."""
    return quote(test, safe=string.punctuation.replace("%", ""))
