"""The changes suite: the agent makes a real commit again, and that commit's tests judge it."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Self

from pydantic import JsonValue, model_validator

from outcome_bench.base.fields import Names
from outcome_bench.base.record import digest
from outcome_bench.base.text import count
from outcome_bench.conventions.rulebook import TEAM, Rulebook
from outcome_bench.corpus import corpora
from outcome_bench.corpus.corpora import CorpusChoice
from outcome_bench.errors import InputError, unknown
from outcome_bench.memory.sources.protocol import Course
from outcome_bench.records import Design, Task, TaskSet
from outcome_bench.setup.arm import Arm
from outcome_bench.suites.changes import assignment
from outcome_bench.suites.changes.changing import Changing, WithWorkAhead
from outcome_bench.suites.changes.coder import Coder
from outcome_bench.suites.changes.conventions import with_conventions
from outcome_bench.suites.changes.exchange import exports, instances
from outcome_bench.suites.changes.key import (
    DECISION,
    FAMILIES,
    read_changes,
)
from outcome_bench.suites.changes.mining import search
from outcome_bench.suites.changes.mining.laboratory import laboratories_for
from outcome_bench.suites.changes.oracle import has_decisions, with_oracle
from outcome_bench.suites.changes.tutor import OfChanges
from outcome_bench.suites.changes.wording import restating
from outcome_bench.suites.choices import RepositoryChoice, TaskChoice
from outcome_bench.suites.options import Flag, RunOptions, UserPath
from outcome_bench.suites.parts import (
    AddsArms,
    ExportsTasks,
    GuidesPlans,
    HasLives,
    Mined,
    RewritesTasks,
)
from outcome_bench.suites.protocol import Opened
from outcome_bench.suites.repositories.courses import arranged
from outcome_bench.suites.repositories.opening import open_inputs
from outcome_bench.suites.tasks.sets import chosen_task_set, task_source

log = logging.getLogger(__name__)


class ChangesOptions(RunOptions):
    statements: Annotated[
        UserPath | None, Flag("FILE", "Changes: your own statements, by commit.")
    ] = None
    hints: Annotated[
        bool, Flag("", "Changes: let statements name the failing tests and quote their failures.")
    ] = False
    decisions: Annotated[
        bool, Flag("", "Changes: tasks whose name, message or value only an earlier session tells.")
    ] = False
    conventions: Annotated[
        Names,
        Flag(
            "SET[,SET]",
            "Changes: also score what a reviewer asks: observed, team or FILE.toml.",
            lists_files=True,
        ),
    ] = ()
    no_oracle: Annotated[
        bool, Flag("", "Changes: do not add the arm oracle to a run with decisions or team.")
    ] = False

    @model_validator(mode="after")
    def _has_what_it_claims(self) -> Self:
        if self.primary == "conventions" and not self.conventions:
            raise ValueError("--primary conventions needs --conventions, with --suite changes")
        return self

    @property
    def needs_an_oracle(self) -> bool:
        """Whether the control can only guess."""
        return self.decisions or TEAM in self.conventions or has_decisions(Path(self.tasks or ""))

    @property
    def rulebook(self) -> Rulebook | None:
        rulebook = Rulebook.of(self.conventions) if self.conventions else None
        if rulebook and rulebook.has_team and self.life and self.life.feedback == "none":
            raise InputError(
                "Without feedback, nobody would say what the team has chosen. Leave out --feedback."
            )
        return rulebook

    @property
    def wording(self) -> search.Wording:
        own = restating.read_statements(self.statements) if self.statements else {}
        return search.Wording(self.hints, own, withholds=self.decisions)


@dataclass(frozen=True)
class ChangesSuite(Changing, HasLives, RewritesTasks, ExportsTasks, AddsArms, GuidesPlans):
    """Real commits to make again, judged by their own tests."""

    wording: search.Wording
    rulebook: Rulebook | None

    options = ChangesOptions
    scripts = {**Changing.scripts, "coder": Coder()}
    tutor = OfChanges()
    exports = exports.FORMATS

    @property
    def system(self) -> str:  # type: ignore[override]
        return assignment.SYSTEM_WITH_REVIEW if self.rulebook else assignment.SYSTEM

    @classmethod
    def arms(cls, options: ChangesOptions, named: list[Arm]) -> list[Arm]:
        return with_oracle(named) if options.needs_an_oracle and not options.no_oracle else named

    @classmethod
    def asking_less(cls, options: ChangesOptions) -> Iterator[tuple[str, ChangesOptions]]:
        if options.needs_an_oracle and not options.no_oracle:
            yield "without the oracle", options.replace(no_oracle=True)

    @classmethod
    def for_free(cls, options: ChangesOptions) -> ChangesOptions | None:
        return options.replace(model="script/coder") if options.needs_an_oracle else None

    @classmethod
    def open(
        cls, options: ChangesOptions, arms: Sequence[Arm], stack: ExitStack, earlier: Design | None
    ) -> Opened:
        wording, choice = options.wording, _with_instances(options.repository_choice)
        rulebook = options.rulebook
        inputs = open_inputs(choice, arms, stack, earlier, WithWorkAhead(), read=read_changes)
        if inputs.given and wording.hinted:
            raise InputError(
                "Tasks in a file keep their statements. Leave out --hints here, or make the file "
                "again with `mine --suite changes --hints`."
            )
        if wording.withholds and not all(task.decision for task in inputs.given):
            raise InputError(
                "Tasks in a file stay as they are, and not all of these have a decision. Leave out "
                "--decisions here, or make the file again with `mine --suite changes --decisions`."
            )
        if not inputs.given:
            inputs = inputs._replace(task_set=_for_changes(inputs.task_set, choice.tasks, wording))
        laboratories = laboratories_for(inputs.repositories.corpora, stack, options.jobs)
        chosen: list[JsonValue] = [dict(wording.own), *["hints"] * wording.hinted]
        chosen += [rulebook.sha256] if rulebook else []
        suite = cls(inputs, laboratories, earlier, wording, rulebook)
        return inputs.opened(suite, data=digest(*chosen) if any(chosen) else None)

    @classmethod
    def mine(cls, options: ChangesOptions, *, everything: bool) -> Mined:
        wording, choice = options.wording, options.task_choice
        task_set = _for_changes(
            chosen_task_set(choice, task_source(choice.name or "standard")), choice, wording
        )
        with ExitStack() as stack:
            sources = stack.enter_context(
                corpora.opened(corpora.find_places(options.corpus_choice))
            )
            mined = search.mine(
                list(laboratories_for(sources, stack, options.jobs).values()),
                task_set.replace(count=None) if everything else task_set,
                wording,
                choice.since,
            )
        return replace(mined, tasks=tuple(restating.with_own(mined.tasks, wording.own)))

    @classmethod
    def rewritten(cls, task: Task, ask: Callable[[str], str], model: str) -> Task:
        return restating.rewritten(task, ask, model)

    def tasks(self) -> Sequence[Task]:
        tasks = restating.with_own(self.given_tasks() or self._drawn(), self.wording.own)
        tasks = arranged(tasks, self.repositories.corpora, self.repositories.life, self._revisited)
        return with_conventions(tasks, self.rulebook, self) if self.rulebook else tasks

    def _drawn(self) -> Sequence[Task]:
        laboratories, stores_at = (
            list(self.laboratories.values()),
            self.repositories.holdings.commits,
        )
        tasks = search.mine(
            laboratories, self.inputs.task_set, self.wording, self.inputs.since, stores_at
        ).tasks
        found = ", ".join(f"{n} {name}" for name, n in Counter(t.family for t in tasks).items())
        log.info("Found %s: %s.", count(len(tasks), "task"), found)
        return tasks

    def _revisited(self, tasks: Sequence[Task], wanted: int) -> Sequence[Task]:
        """A change is tried again at the next step, since at any later checkpoint it is made."""
        by_chance = sorted(tasks, key=lambda task: digest(self.inputs.task_set.seed, task.id))
        again = (task.replace(id=f"{task.id}-again") for task in by_chance[:wanted])
        kept = {task.id for task in by_chance[:-wanted]}
        with_twins = [*(task for task in tasks if task.id in kept), *again]
        places = {task.id: at for at, task in enumerate(tasks)}
        return sorted(with_twins, key=lambda task: places[task.id.removesuffix("-again")])

    def courses(self, tasks: Sequence[Task]) -> Iterator[Course]:
        shown = [task.replace(key=task.key | {"patch": self.shown_patch(task)}) for task in tasks]
        return self.repositories.courses(shown)


def _for_changes(task_set: TaskSet, choice: TaskChoice, wording: search.Wording) -> TaskSet:
    """A task set that was written for questions names none of these families, and so takes all."""
    if wording.withholds:
        if set(choice.families) - {DECISION}:
            raise InputError(
                "Tasks with a decision are a family of their own. Leave out --families."
            )
        return task_set.replace(families=(DECISION,), checkpoints=1)
    if DECISION in choice.families:
        raise InputError("For tasks with a decision, give --decisions in place of --families.")
    for name in choice.families:
        if name not in FAMILIES:
            raise unknown("family", name, FAMILIES)
    families = tuple(name for name in task_set.families if name in FAMILIES)
    return task_set.replace(families=families or FAMILIES, checkpoints=1)


def _with_instances(choice: RepositoryChoice) -> RepositoryChoice:
    """If --tasks names SWE-bench instances, they are taken as our own tasks and corpora."""
    if not instances.are_in(path := Path(choice.tasks.name or "")):
        return choice
    if any(choice.corpora):
        raise InputError(
            "SWE-bench's images hold their repositories. Leave out --repo, --corpus and --rev."
        )
    tasks, corpus_files = instances.adopted(path, choice.tasks.limit)
    return choice._replace(
        tasks=choice.tasks._replace(name=str(tasks)), corpora=CorpusChoice(corpus=corpus_files)
    )
