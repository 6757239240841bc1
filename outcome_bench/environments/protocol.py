"""What the suite needs to know of a language: an environment, and a runner of tests."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import Annotated, ClassVar, NamedTuple

from pydantic import Field

from outcome_bench.base.record import ONLY_IF_SET, Record, digest
from outcome_bench.environments import reports
from outcome_bench.sandbox.packages import Packages
from outcome_bench.sandbox.protocol import Sandboxes, SandboxSpec

REPORT = "/tmp/report"
"""Where a runner leaves its results, in a form that `reports.py` reads."""
TEST_SECONDS = 20
"""A test that takes longer has failed, and the next one runs."""


class Environment(Record):
    """What a project's tests need around them. It holds no copy of the project itself.

    Commits whose environments are equal share one image.
    """

    image: str | None = None
    """None is the shipped one."""
    dockerfile: str | None = None
    """The text of one, from which the image is built instead."""
    layers: tuple[Packages, ...] = ()
    env: dict[str, str] = {}
    on_start: Annotated[str, Field(serialization_alias="setup")] = ""  # As stored hashes have it.
    """A shell script that each new container runs in the checkout, without the network."""

    @property
    def sha256(self) -> str:
        return digest(self.model_dump(mode="json", exclude_defaults=True, by_alias=True))

    def around(self, workspace: Path) -> SandboxSpec:
        return SandboxSpec(
            workspace=workspace,
            writable=True,
            image=self.image,
            dockerfile=self.dockerfile,
            dependencies=self.layers,
            env=self.env,
            on_start=self.on_start,
        )


class Role(Enum):
    """Of a file. Only an agent's changes to SOURCE are scored. The rest is as the real commit has it."""

    SOURCE = auto()
    TEST = auto()
    """The runner can be told to run it."""
    SUPPORT = auto()
    """Fixtures, helpers, settings, and whatever else could change how tests run."""


class Runner(Record, ABC):
    """How a project's tests are run. It is stored in each task's key, so it stays small."""

    name: str
    """Its entry in the registry."""
    test_data: Annotated[tuple[str, ...] | None, ONLY_IF_SET] = None
    """Files, and folders with a slash at the end, that look like source but only tests read."""
    code: Annotated[tuple[str, ...] | None, ONLY_IF_SET] = None
    """Files that are named like tests, but are source."""

    kinship: ClassVar[tuple[str, ...]] = ()
    """Patterns for the part of an id that the code cannot change. The longest comes first."""
    cases: ClassVar[str] = r".*"
    """A pattern for the part of an id that the cases of one test share."""
    can_leave_out: ClassVar[bool] = False
    """Whether `script` can leave single tests out."""

    @property
    @abstractmethod
    def by_hand(self) -> str:
        """The command with which an agent runs the visible tests."""

    @property
    def litter(self) -> tuple[str, ...]:
        """What its environment and the tests leave in a checkout, as lines of a .gitignore."""
        return ()

    @property
    def environment(self) -> Environment | None:
        """The one that it brings along, if no commit's files say what its tests need."""
        return None

    def results(self, report: bytes, boxes: Sandboxes) -> reports.Results:
        return reports.read(report)

    def role(self, path: str) -> Role:
        """By the path alone, since an agent may add any file."""
        if path in (self.code or ()):
            return Role.SOURCE
        role = self.customary_role(path)
        is_data = any(
            path.startswith(place) if place.endswith("/") else path == place
            for place in self.test_data or ()
        )
        return Role.SUPPORT if is_data and role is Role.SOURCE else role

    @abstractmethod
    def customary_role(self, path: str) -> Role:
        """By the customs of its language."""

    @abstractmethod
    def script(self, files: Sequence[str], left_out: Sequence[str] = ()) -> str:
        """A shell script that runs these test files, or else all, and writes REPORT.

        A test has the same id however many files are run. A file that does not load, and a test
        that hangs or crashes, must not keep the others from running. It can be run repeatedly.
        """

    @abstractmethod
    def plant(self, file: str, word: str) -> str | None:
        """A shell script that adds a failing test with `word` in its id, in or beside a test file.

        None if this runner cannot.
        """


class Project(NamedTuple):
    """All that is needed to run one commit's tests."""

    environment: Environment
    runner: Runner
    imports: Callable[[], Mapping[str, Packages | None]] = dict
    """The packages that its code needs, each with its version, and without those for tests alone.

    For each, a layer that adds it to an earlier commit's environment, or None if none can.
    """
