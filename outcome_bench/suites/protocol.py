"""What every suite brings: its options, tasks, episodes and scorer. `parts` has the rest."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, ClassVar, NamedTuple

from outcome_bench.models.scripted import Script
from outcome_bench.records import Corpus, Design, Limits, Stage, Task, TaskSet
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.setup.arm import Arm
from outcome_bench.suites.options import RunOptions
from outcome_bench.suites.scoring.protocol import Scorer
from outcome_bench.suites.scoring.typed_fields import TypedFields

Stores = dict[str, dict[str, str]]
"""By arm and commit, where the user's own store is."""


class Needs(NamedTuple):
    """What a suite's tasks ask of the agent that does them."""

    has_sandboxes: bool = False
    runs_project_code: bool = False
    """If so, it needs a container, and the built-in agent gets a shell."""
    least_limits: Limits = Limits()
    """Where these are more than an agent has by default."""
    usual_turns: tuple[int, int] = (2, 8)
    """For a projection without a pilot."""
    small_call_tokens: int = 160
    small_recall_characters: int = 600
    """The least that its tasks can be done with, for a model that needs small limits."""


class Opened(NamedTuple):
    """A suite that is ready, and its part of the run's design."""

    suite: "Suite"
    task_set: TaskSet
    corpora: tuple[Corpus, ...] = ()
    task_file: str | None = None
    transcripts: str | None = None
    data: str | None = None
    """A hash of whatever else it reads, so that a run is not resumed after a change to that."""
    stores: Stores = {}
    repositories: dict[str, str] = {}
    hidden: str | None = None
    hides_setup: bool = False
    resolves_own_options: bool = False
    """Whether the above stand for the suite's own options. If not, those go in as given."""


class Suite(ABC):
    """A package adds its own by an `outcome_bench.suites` entry point."""

    system: ClassVar[str]
    """The system prompt of every arm."""
    options: ClassVar[type[RunOptions]] = RunOptions
    """A subclass adds flags of the suite's own."""
    takes: ClassVar[frozenset[str]] = frozenset()
    """Of the shared options that are not for every suite."""
    needs: ClassVar[Needs] = Needs()
    scorer: ClassVar[Scorer] = TypedFields()
    scripts: ClassVar[Mapping[str, Script]] = {}
    """What `--model script/NAME` can name."""

    @classmethod
    @abstractmethod
    def open(
        cls, options: Any, arms: Sequence[Arm], stack: ExitStack, earlier: Design | None
    ) -> Opened:
        """Refuse bad input, but do nothing slow. `earlier` is the design of the run, if it has begun."""

    @abstractmethod
    def tasks(self) -> Sequence[Task]:
        """Asked once, for a new run. One that has begun has its own stored."""

    @abstractmethod
    def timelines(self, tasks: Sequence[Task]) -> Iterable[Sequence[Stage]]:
        """Between them, a stage for what each task remembers. One memory lives through each."""

    def sandbox(self, task: Task) -> SandboxSpec | None:
        """Where the agent works, if anywhere."""
        return None

    def caveats(self) -> Iterable[str]:
        """What a reader of any result on this suite must know."""
        return ()

    def task_caveats(self, tasks: Sequence[Task]) -> Iterable[str]:
        """The same, of these tasks."""
        return ()
