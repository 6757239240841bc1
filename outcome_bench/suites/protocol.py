"""What a suite brings: its options, tasks, episodes, scorer, scripts and part of the report."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Report
from outcome_bench.base.record import Record
from outcome_bench.corpus.agent_files.instruction_file import InstructionFile
from outcome_bench.errors import InputError
from outcome_bench.memory.arm import Arm
from outcome_bench.memory.sources.protocol import Course
from outcome_bench.models.scripted import Script
from outcome_bench.records.design import Corpus, Design, Limits, TaskSet
from outcome_bench.records.episodes import Episode, Stage
from outcome_bench.records.tasks import Task
from outcome_bench.sandbox.protocol import Sandbox, SandboxSpec
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.options import RunOptions
from outcome_bench.suites.questions.tutor import OfQuestions, Tutor
from outcome_bench.suites.scoring.protocol import Scorer
from outcome_bench.suites.scoring.typed_fields import TypedFields

Stores = dict[str, dict[str, str]]
"""By arm and commit, where the user's own store is."""


class Handoff(Record):
    """Work that a memory is asked to hand over. It holds nothing of the task that follows."""

    boundary: str
    """The commit at which the work stopped."""
    trace: tuple[Episode, ...]
    later: tuple[str, ...]
    """Commits from after the boundary. Nobody is shown them, and a pack that names one is refused."""
    files: Path | None = None
    """A folder of the user's own packs, which then stand in for the memory's."""


class Hindsight(NamedTuple):
    """What can be told of when an instruction file was written, against a task's checkpoint."""

    is_of_its_time: bool = False
    """The repository had exactly this text then."""
    later: frozenset[str] = frozenset()
    """The commits that it names from outside the checkpoint's past."""
    holds_answer: bool = False
    """It has a part of a solution that is no typed field, and that did not exist yet."""


class Lacking(NamedTuple):
    """What a task's workspace lacks of its commit."""

    paths: tuple[str, ...]
    whole: Path
    """A checkout with those files, for tests that read them. No agent works in it."""


@dataclass(frozen=True)
class Mined:
    tasks: tuple[Task, ...]
    skipped: dict[str, Counter[str]]
    """For each group: how many of the candidates that were looked at were dropped, by cause."""
    grouped_by: Literal["family", "corpus"] = "family"
    lookups: tuple[str, ...] = ()
    """The families that one search for a quoted name answers."""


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


class Exported(NamedTuple):
    """What `export` was given: a run, or only a file of tasks."""

    tasks: Sequence[Task]
    run: RunDir | None
    places: Callable[[], Sequence[Any]]
    """Finds the repositories of the tasks."""


class Export(NamedTuple):
    write: Callable[[Exported, Path], int]
    """Returns how many it wrote."""
    noun: str
    is_folder: bool


class Suite(ABC):
    """A package adds its own by an `outcome_bench.suites` entry point."""

    system: ClassVar[str]
    """The system prompt of every arm."""
    options: ClassVar[type[RunOptions]] = RunOptions
    """A subclass adds flags of the suite's own."""
    takes: ClassVar[frozenset[str]] = frozenset()
    """Of the shared options that are not for every suite."""
    resolves_own_options: ClassVar[bool] = False
    """Whether `open` puts all that its own options mean into the design. If not, they go in as given."""
    scorer: ClassVar[Scorer] = TypedFields()
    tutor: ClassVar[Tutor] = OfQuestions()
    """For lives, if it `takes` memory_from."""
    scripts: ClassVar[Mapping[str, Script]] = {}
    """What `--model script/NAME` can name."""
    exports: ClassVar[Mapping[str, Export]] = {}
    """What `export --format` can name, beside the formats of every run."""
    has_sandboxes: ClassVar[bool] = False
    runs_project_code: ClassVar[bool] = False
    """If so, it needs a container, and the built-in agent gets a shell."""
    can_be_rewritten: ClassVar[bool] = False
    """Whether it has `rewritten`."""
    least_limits: ClassVar[Limits] = Limits()
    """What its tasks need, where that is more than an agent has by default."""
    usual_turns: ClassVar[tuple[int, int]] = (2, 8)
    """For a projection without a pilot."""
    has_instruction_files: ClassVar[bool] = False
    """Whether it finds a repository's own, and hides them."""
    small_call_tokens: ClassVar[int] = 160
    small_recall_characters: ClassVar[int] = 600
    """The least that its tasks can be done with, for a model that needs small limits."""
    timed_as: ClassVar[str | None] = None
    """The name under which a trial's minutes are one of its scores."""
    families_apart: ClassVar[tuple[str, ...]] = ()
    """Those whose tasks it sets apart by design. Each is reported by itself."""

    @classmethod
    @abstractmethod
    def open(
        cls, options: Any, arms: Sequence[Arm], stack: ExitStack, earlier: Design | None
    ) -> Opened:
        """Refuse bad input, but do nothing slow. `earlier` is the design of the run, if it has begun."""

    @classmethod
    def arms(cls, options: Any, named: list[Arm]) -> list[Arm]:
        """The arms that were named, and any that the suite derives from them."""
        return named

    @classmethod
    def mine(cls, options: Any, *, everything: bool) -> Mined:
        """Tasks for a task file."""
        raise InputError(f"The {options.suite} suite has no tasks to mine. Leave out --suite.")

    @classmethod
    def rewritten(cls, task: Task, ask: Callable[[str], str], model: str) -> Task:
        """The task in the words of the model that `ask` gives a prompt to."""
        return task

    @classmethod
    def owns(cls, entry: object) -> bool:
        """Whether an entry of a task file is a task that only this suite can run."""
        return False

    @abstractmethod
    def tasks(self) -> Sequence[Task]: ...

    @abstractmethod
    def timelines(self, tasks: Sequence[Task]) -> Iterable[Sequence[Stage]]:
        """Between them, a stage for what each task remembers. One memory lives through each."""

    def courses(self, tasks: Sequence[Task]) -> Iterable[Course]:
        """For lives: one for each of the `stretches` of `tasks`, with its tasks in that order."""
        return ()

    def sandbox(self, task: Task) -> SandboxSpec | None:
        """Where the agent works, if anywhere."""
        return None

    def checked_out(self, task: Task) -> str:
        """The commit that the task's workspace has."""
        return task.checkpoint

    def leaks(self, tasks: Sequence[Task]) -> Iterable[str]:
        """Each way in which an agent could be handed a key. Any of them refuses a paid run."""
        return ()

    def copies_of_the_key(self, task: Task, sandbox: Sandbox) -> Iterable[str]:
        """Files of the agent's image that give the task away. Asked if it `runs_project_code`."""
        return ()

    def solution(self, task: Task) -> str | None:
        """What the oracle is told, where no episode proves the key."""
        return None

    def trace(self, task: Task) -> tuple[Episode, ...]:
        """Episodes that every arm may read."""
        return ()

    def handoff(self, task: Task) -> Handoff | None:
        """If there is one, a memory's pack for it is pushed in place of what it recalls."""
        return None

    def instruction_file(self, task: Task) -> InstructionFile | None:
        """The repository's own, at the task's checkpoint."""
        return None

    def instruction_file_named(self, name: str, task: Task) -> InstructionFile | None:
        """The same, for an agent that looks for `name` first."""
        return self.instruction_file(task)

    def as_found(self, file: InstructionFile, task: Task) -> InstructionFile:
        """The user's own, with what it imports of the project as the task's workspace has that."""
        return file

    def lacking(self, task: Task) -> Lacking | None:
        """Asked where the agent can change the workspace."""
        return None

    def why_apart(self, task: Task) -> str | None:
        """Why this run must leave the task out of its verdict, if it must. It follows "because"."""
        return None

    def hindsight(self, text: str, task: Task) -> Hindsight:
        return Hindsight()

    def hiding_caveats(self, tasks: Sequence[Task]) -> Iterable[str]:
        """What was kept from every arm. Asked if the design `hides_setup`, or an arm is such a file."""
        return ["This suite hides no instruction file from any arm."] * self.has_sandboxes

    def caveats(self) -> Iterable[str]:
        """What a reader of any result on this suite must know."""
        return ()

    def task_caveats(self, tasks: Sequence[Task]) -> Iterable[str]:
        """The same, of these tasks."""
        return ()

    @classmethod
    def reported(cls, report: Report, database: Database, design: Design) -> Report:
        """The report with the suite's own `sections`."""
        return report

    @classmethod
    def pages(cls, report: Report, run: RunDir) -> Mapping[Path, str]:
        """More files to write beside the report."""
        return {}
