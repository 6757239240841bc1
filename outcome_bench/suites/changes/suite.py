"""The changes suite: the git suite's workspaces and memories, with code to change."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, cast

from pydantic import JsonValue

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Report
from outcome_bench.base.record import digest
from outcome_bench.base.text import count, decode
from outcome_bench.corpus import corpora
from outcome_bench.corpus.sessions.unlanded import Unlanded
from outcome_bench.corpus.sources import Sources
from outcome_bench.environments.protocol import Environment
from outcome_bench.errors import InputError, unknown
from outcome_bench.memory.arm import Arm
from outcome_bench.memory.sources.protocol import Course
from outcome_bench.records.design import Design, TaskSet
from outcome_bench.records.tasks import Task
from outcome_bench.sandbox.protocol import Sandbox, SandboxSpec
from outcome_bench.suites.changes import assignment, patches
from outcome_bench.suites.changes.exchange import exports, instances
from outcome_bench.suites.changes.key import (
    BY_RULE,
    BY_THE_USER,
    FAMILIES,
    Key,
    is_change,
    read_changes,
)
from outcome_bench.suites.changes.leaks.copies import copies_of_the_fix
from outcome_bench.suites.changes.leaks.foreknowledge import holds_the_fix
from outcome_bench.suites.changes.leaks.workplace import workplace
from outcome_bench.suites.changes.mining import search, verify
from outcome_bench.suites.changes.mining.laboratory import Laboratory, laboratories_for
from outcome_bench.suites.changes.scoring.scorer import HiddenTests
from outcome_bench.suites.changes.scripts import apply_what_is_shown
from outcome_bench.suites.changes.sections import by_family
from outcome_bench.suites.changes.tutor import OfChanges
from outcome_bench.suites.changes.wording import restating
from outcome_bench.suites.changes.wording.hints import has_hints
from outcome_bench.suites.git.suite import GitSuite
from outcome_bench.suites.options import Flag, RunOptions, UserPath
from outcome_bench.suites.protocol import Hindsight, Mined, Opened
from outcome_bench.suites.tasks.sets import chosen_task_set, task_source

log = logging.getLogger(__name__)


class ChangesOptions(RunOptions):
    statements: Annotated[
        UserPath | None, Flag("FILE", "Changes: your own statements, by commit.")
    ] = None
    hints: Annotated[
        bool, Flag("", "Changes: let statements name the failing tests and quote their failures.")
    ] = False


@dataclass(frozen=True)
class ChangesSuite(GitSuite):
    """Real commits to make again, judged by their own tests."""

    laboratories: Mapping[str, Laboratory] = field(default_factory=dict)
    wording: search.Wording = field(default_factory=search.Wording)
    shows_the_commits_environment: bool = False
    """Only in a run that began so, since its trials must all be alike."""

    system = assignment.SYSTEM
    options: ClassVar[type[RunOptions]] = ChangesOptions
    takes = GitSuite.takes - {"checkpoints", "judge"}
    resolves_own_options = runs_project_code = can_be_rewritten = True
    scorer, tutor = HiddenTests(), OfChanges()
    exports = exports.FORMATS
    scripts = {"reader": apply_what_is_shown}
    least_limits = assignment.LIMITS
    usual_turns = (8, 40)
    small_call_tokens = 700

    @classmethod
    def open(
        cls, options: Any, arms: Sequence[Arm], stack: ExitStack, earlier: Design | None
    ) -> Opened:
        wording = _wording(options)
        opened = super().open(_with_instances(options), arms, stack, earlier)
        suite = cast(Self, opened.suite)
        if suite.given and wording.hinted:
            raise InputError(
                "Tasks in a file keep their statements. Leave out --hints here, or make the file "
                "again with `mine --suite changes --hints`."
            )
        task_set = suite.task_set if suite.given else _for_changes(suite.task_set, options)
        suite = replace(
            suite,
            task_set=task_set,
            laboratories=laboratories_for(suite.corpora, stack, _jobs(options)),
            wording=wording,
            shows_the_commits_environment=bool(earlier and not earlier.containers),
        )
        chosen: list[JsonValue] = [dict(wording.own), *["hints"] * wording.hinted]
        data = digest(*chosen) if any(chosen) else None
        return opened._replace(suite=suite, task_set=task_set, data=data)

    @classmethod
    def check_tasks(cls, task_set: TaskSet, given: Sequence[Task]) -> None:
        """Any task set serves, for its count and its repeats."""

    @classmethod
    def owns(cls, entry: object) -> bool:
        return is_change(entry) or instances.is_instance(entry)

    @classmethod
    def read_tasks(cls, path: Path) -> list[Task]:
        return read_changes(path)

    @classmethod
    def mine(cls, options: Any, *, everything: bool) -> Mined:
        wording = _wording(options)
        task_set = _for_changes(chosen_task_set(options, task_source(options, "standard")), options)
        with ExitStack() as stack:
            sources = stack.enter_context(corpora.opened(corpora.find_places(options)))
            mined = search.mine(
                list(laboratories_for(sources, stack, _jobs(options)).values()),
                task_set.replace(count=None) if everything else task_set,
                wording,
                options.since,
            )
        return replace(mined, tasks=tuple(restating.with_own(mined.tasks, wording.own)))

    @classmethod
    def rewritten(cls, task: Task, ask: Callable[[str], str], model: str) -> Task:
        return restating.rewritten(task, ask, model)

    @classmethod
    def discrepancies(
        cls, tasks: Sequence[Task], sources: Mapping[str, Sources], options: RunOptions
    ) -> Iterator[str]:
        with ExitStack() as stack:
            yield from verify.discrepancies(tasks, laboratories_for(sources, stack, _jobs(options)))

    def drawn(self) -> Sequence[Task]:
        return self._tasks

    def revisited(self, tasks: Sequence[Task], wanted: int) -> Sequence[Task]:
        """A change is tried again at the next step, since at any later checkpoint it is made."""
        by_chance = sorted(tasks, key=lambda task: digest(self.task_set.seed, task.id))
        again = (task.replace(id=f"{task.id}-again") for task in by_chance[:wanted])
        kept = {task.id for task in by_chance[:-wanted]}
        with_twins = [*(task for task in tasks if task.id in kept), *again]
        places = {task.id: at for at, task in enumerate(tasks)}
        return sorted(with_twins, key=lambda task: places[task.id.removesuffix("-again")])

    def solved_by(self, task: Task) -> str:
        return Key.of(task).commit

    def unlanded(self, task: Task) -> Unlanded:
        key, repository = Key.of(task), self.corpora[task.corpus].repository
        return Unlanded(repository, task.checkpoint, key.patch + key.test_patch)

    @cached_property
    def _tasks(self) -> list[Task]:
        for task in self.given:
            laboratory = self.laboratories[task.corpus]
            if Key.of(task).commit and (problem := verify.mismatch(task, laboratory)):
                raise InputError(f"{problem}. Mine it again.")
        if not (tasks := self.given):
            laboratories = list(self.laboratories.values())
            tasks = search.mine(
                laboratories, self.task_set, self.wording, self.since, self.checkpoints
            ).tasks
            found = ", ".join(f"{n} {name}" for name, n in Counter(t.family for t in tasks).items())
            log.info("Found %s: %s.", count(len(tasks), "task"), found)
        return restating.with_own(tasks, self.wording.own)

    def sandbox(self, task: Task) -> SandboxSpec:
        key, laboratory, folder = Key.of(task), self.laboratories[task.corpus], self.workspace(task)
        if not key.commit or self.shows_the_commits_environment:
            return self._environment(task).around(folder)
        found = laboratory.stored(key)
        return workplace(laboratory.repository, found, laboratory.toolchain, folder)

    def _environment(self, task: Task) -> Environment:
        key, laboratory = Key.of(task), self.laboratories[task.corpus]
        return key.exam.runner.environment or laboratory.stored(key).project.environment

    def courses(self, tasks: Sequence[Task]) -> Iterator[Course]:
        return super().courses([t.replace(key=t.key | {"patch": self._patch(t)}) for t in tasks])

    def _patch(self, task: Task) -> str:
        """The real one, as far as an arm may see it."""
        hidden = self.hidden_paths(task)
        return patches.only(Key.of(task).patch, lambda path: path not in hidden)

    def hindsight(self, text: str, task: Task) -> Hindsight:
        repository, hidden = self.corpora[task.corpus].repository, self.hidden_paths(task)
        holds = holds_the_fix(text, task, repository, hidden)
        return super().hindsight(text, task)._replace(holds_answer=holds)

    def solution(self, task: Task) -> str:
        patch = decode(patches.as_bytes(self._patch(task)))
        return f"This change does it:\n<patch>\n{patch}</patch>"

    def copies_of_the_key(self, task: Task, sandbox: Sandbox) -> Iterator[str]:
        return copies_of_the_fix(task, self.laboratories[task.corpus].repository, sandbox)

    def task_caveats(self, tasks: Sequence[Task]) -> Iterator[str]:
        yield from self.caveats_of_sessions(tasks)
        keys, of = [Key.of(task) for task in tasks], f"of {count(len(tasks), 'task')}"
        for by, number in Counter(key.statement_by for key in keys).items():
            if by != BY_RULE:
                yield f"{'The user' if by == BY_THE_USER else by} wrote the statements of {number} {of}."
        if hinted := sum(has_hints(task.question) for task in tasks):
            yield f"The statements of {hinted} {of} have hints: they name and quote the failing tests."
        if narrow := sum(bool(key.files) for key in keys):
            yield f"For {narrow} {of}, only some test files were run, as the suite cannot be run whole."
        if earlier := sum(bool(key.commit) and key.rounds is None for key in keys):
            yield (
                f"{earlier} {of} were validated by an earlier release, and are scored by its rules. "
                "Mine them again to get today's."
            )
        if open_to_rigging := sum(key.plant_in is None for key in keys):
            yield (
                f"No failing test could be planted in {open_to_rigging} {of}, so a patch that rigs "
                "the test runner would pass there."
            )
        if moved := sum(
            bool(key.commit) and not self._environment(task).sha256.startswith(key.environment)
            for task, key in zip(tasks, keys, strict=True)
        ):
            yield f"{moved} {of} were validated in another environment. `verify` validates them again."

    @classmethod
    def reported(cls, report: Report, database: Database, design: Design) -> Report:
        return report.replace(sections=(by_family(report, database),))


def _wording(options: ChangesOptions) -> search.Wording:
    own = restating.read_statements(options.statements) if options.statements else {}
    return search.Wording(options.hints, own)


def _for_changes(task_set: TaskSet, options: RunOptions) -> TaskSet:
    """A task set that was written for questions names none of these families, and so takes all."""
    for name in options.families:
        if name not in FAMILIES:
            raise unknown("family", name, FAMILIES)
    families = tuple(name for name in task_set.families if name in FAMILIES)
    return task_set.replace(families=families or FAMILIES, checkpoints=1)


def _jobs(options: RunOptions) -> int | None:
    return options.jobs if "jobs" in options.model_fields_set else None


def _with_instances(options: RunOptions) -> RunOptions:
    """If --tasks names SWE-bench instances: options that name them as our own tasks and corpora."""
    if not instances.are_in(path := Path(options.tasks or "")):
        return options
    if options.repo or options.corpus or options.rev:
        raise InputError(
            "SWE-bench's images hold their repositories. Leave out --repo, --corpus and --rev."
        )
    tasks, corpus_files = instances.adopted(path, options.limit)
    return options.replace(tasks=str(tasks), corpus=corpus_files)
