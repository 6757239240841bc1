"""What only some suites can do. A suite subclasses each part that it has, and shared code asks.

One more, `OnRepositories`, is in `repositories/suite.py`.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Report
from outcome_bench.analysis.terms import Mistake
from outcome_bench.base.record import Record
from outcome_bench.corpus.corpora import Place
from outcome_bench.corpus.sources import Sources
from outcome_bench.memory.sources.protocol import Course
from outcome_bench.records import Design, Episode, Task, TrialRecord
from outcome_bench.sandbox.protocol import Sandbox
from outcome_bench.setup.arm import Arm
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.protocol import Suite

FOR_LIVES = frozenset({"memory_from", "feedback", "revisit", "life_steps"})
"""The options that come with `HasLives`."""


@dataclass(frozen=True)
class Mined:
    tasks: tuple[Task, ...]
    skipped: dict[str, Counter[str]]
    """For each group: how many of the candidates that were looked at were dropped, by cause."""
    grouped_by: Literal["family", "corpus"] = "family"
    lookups: tuple[str, ...] = ()
    """The families that one search for a quoted name answers."""


class MinesTasks(Suite):
    """For `mine`."""

    @classmethod
    @abstractmethod
    def mine(cls, options: Any, *, everything: bool) -> Mined:
        """Tasks for a task file: a sample, or `everything` that can be proven."""


class RewritesTasks(MinesTasks):
    """For `mine --rewrite`."""

    @classmethod
    @abstractmethod
    def rewritten(cls, task: Task, ask: Callable[[str], str], model: str) -> Task:
        """The task in the words of the model that `ask` gives a prompt to."""


class HasOwnTasks(Suite):
    """Its tasks are no questions with typed fields, so it reads and verifies them itself."""

    @classmethod
    @abstractmethod
    def owns(cls, entry: object) -> bool:
        """Whether an entry of a task file is such a task."""

    @classmethod
    @abstractmethod
    def read_tasks(cls, path: Path) -> list[Task]: ...

    @classmethod
    @abstractmethod
    def discrepancies(
        cls, tasks: Sequence[Task], corpora: Mapping[str, Sources], jobs: int | None
    ) -> Iterable[str]:
        """Each way in which a key differs from what its repository gives."""


class Exported(NamedTuple):
    """What `export` was given: a run, or only a file of tasks."""

    tasks: Sequence[Task]
    run: RunDir | None
    places: Callable[[], Sequence[Place]]
    """Finds the repositories of the tasks."""


class Export(NamedTuple):
    write: Callable[[Exported, Path], int]
    """Returns how many it wrote."""
    noun: str
    is_folder: bool


class ExportsTasks(Suite):
    exports: ClassVar[Mapping[str, Export]]
    """What `export --format` can name, beside the formats of every run."""


class ChangesCode(Suite):
    """The solution of a task is a piece of work that no episode holds, and no typed field."""

    @abstractmethod
    def solution(self, task: Task) -> str:
        """What the oracle is told."""

    @abstractmethod
    def holds_solution(self, text: str, task: Task) -> bool:
        """Whether a text has a part of it that did not exist at the checkpoint."""

    @abstractmethod
    def copies_of_the_key(self, task: Task, sandbox: Sandbox) -> Iterable[str]:
        """Files of the agent's image that give the task away."""


class Tutor(Protocol):
    """What a life tells a memory about a trial, and how two trials of one subject compare."""

    def topic(self, task: Task) -> str:
        """A few words, all from the question."""

    def outcome(self, task: Task, trial: TrialRecord, *, told: bool) -> str:
        """What was handed in and, if the memory is `told`, how that fared. It holds no key."""

    def work(self, trial: TrialRecord) -> str:
        """What the transcript does not show of what was handed in."""

    def solution(self, task: Task) -> tuple[str, str]:
        """A sentence, and any details."""

    def is_same_mistake(self, before: TrialRecord, now: TrialRecord) -> bool: ...

    def is_old_answer(self, before: Task, now: Task, trial: TrialRecord) -> bool: ...


class HasLives(Suite):
    """For --memory-from experience."""

    tutor: ClassVar[Tutor]

    @abstractmethod
    def courses(self, tasks: Sequence[Task]) -> Iterable[Course]:
        """One for each of the `stretches` of `tasks`, with its tasks in that order."""


class Handoff(Record):
    """Work that a memory is asked to hand over. It holds nothing of the task that follows."""

    boundary: str
    """The commit at which the work stopped."""
    trace: tuple[Episode, ...]
    later: tuple[str, ...]
    """Commits from after the boundary. Nobody is shown them, and a pack that names one is refused."""
    files: Path | None = None
    """A folder of the user's own packs, which then stand in for the memory's."""


class HandsOver(Suite):
    """The agent takes work over. A memory's pack for that is pushed in place of what it recalls."""

    @abstractmethod
    def trace(self, task: Task) -> tuple[Episode, ...]:
        """Episodes that every arm may read."""

    @abstractmethod
    def handoff(self, task: Task) -> Handoff: ...


class AddsArms(Suite):
    ablates: ClassVar[bool] = False
    """Whether --ablate asks for arms of the suite's own, and not for the sections of a file."""

    @classmethod
    @abstractmethod
    def arms(cls, options: Any, named: list[Arm]) -> list[Arm]:
        """The arms that were named, and any that the suite derives from them."""


class AddsToReport(Suite):
    """As it stands, it adds nothing."""

    timed_as: ClassVar[str | None] = None
    """The name under which a trial's minutes are one of its scores."""
    families_apart: ClassVar[tuple[str, ...]] = ()
    """Those whose tasks it sets apart by design. Each is reported by itself."""
    mistakes: ClassVar[tuple[Mistake, ...]] = ()

    @classmethod
    def reported(cls, report: Report, database: Database, design: Design) -> Report:
        """The report with the suite's own `sections`."""
        return report

    @classmethod
    def pages(cls, report: Report, run: RunDir) -> Mapping[Path, str]:
        """More files to write beside the report."""
        return {}


class GuidesPlans(Suite):
    """For preflight, when it plans from a budget. Each method gives options in place of the run's."""

    @classmethod
    def for_a_claim(cls, options: Any) -> Any:
        """With the tasks that a claim should rest on, if the suite's default ones are too easy."""
        return options

    @classmethod
    def asking_less(cls, options: Any) -> Iterator[tuple[str, Any]]:
        """Without what the suite adds to a run's cost, and in words that follow "Ask it"."""
        return iter(())

    @classmethod
    def for_free(cls, options: Any) -> Any | None:
        """With a script that shows whether a memory delivers what the tasks need, if it has one."""
        return None
