"""What `changes` and `takeover` share: tasks that change code, and the place to do that in."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Report
from outcome_bench.base.text import count
from outcome_bench.conventions.remarks import listed
from outcome_bench.conventions.telling import without_conventions
from outcome_bench.corpus.chronology import Chronology
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.corpus.sessions.unlanded import Unlanded
from outcome_bench.corpus.sources import Sources
from outcome_bench.environments.protocol import Environment
from outcome_bench.errors import InputError
from outcome_bench.models.scripted import Script
from outcome_bench.records.design import Design
from outcome_bench.records.tasks import Task
from outcome_bench.sandbox.protocol import Sandbox, SandboxSpec
from outcome_bench.suites.changes import assignment, patches
from outcome_bench.suites.changes.exchange import instances
from outcome_bench.suites.changes.key import (
    BY_RULE,
    BY_THE_USER,
    Key,
    is_change,
    read_changes,
)
from outcome_bench.suites.changes.leaks.copies import copies_of_the_fix
from outcome_bench.suites.changes.leaks.foreknowledge import holds_the_fix
from outcome_bench.suites.changes.mining import verify
from outcome_bench.suites.changes.mining.laboratory import Laboratory, laboratories_for
from outcome_bench.suites.changes.scoring.scorer import HiddenTests
from outcome_bench.suites.changes.scripts import apply_what_is_shown
from outcome_bench.suites.changes.sections import by_family
from outcome_bench.suites.changes.wording.hints import has_hints
from outcome_bench.suites.parts import (
    AddsToReport,
    ChangesCode,
    HasOwnTasks,
)
from outcome_bench.suites.protocol import Needs
from outcome_bench.suites.repositories.suite import OnRepositories


class WithWorkAhead(Chronology):
    def solved_by(self, task: Task) -> str:
        return Key.of(task).commit

    def unlanded(self, task: Task, repository: Repository) -> Unlanded:
        key = Key.of(task)
        return Unlanded(repository, task.checkpoint, key.patch + key.test_patch)


@dataclass(frozen=True)
class Changing(OnRepositories, ChangesCode, HasOwnTasks, AddsToReport):
    laboratories: Mapping[str, Laboratory]
    earlier: Design | None
    """The run's design, if it has begun."""

    needs = Needs(
        has_sandboxes=True,
        runs_project_code=True,
        least_limits=assignment.LIMITS,
        usual_turns=(8, 40),
        small_call_tokens=700,
    )
    scorer = HiddenTests()
    scripts: ClassVar[Mapping[str, Script]] = {"reader": apply_what_is_shown}

    @classmethod
    def owns(cls, entry: object) -> bool:
        return is_change(entry) or instances.is_instance(entry)

    @classmethod
    def read_tasks(cls, path: Path) -> list[Task]:
        return read_changes(path)

    @classmethod
    def discrepancies(
        cls, tasks: Sequence[Task], corpora: Mapping[str, Sources], jobs: int | None
    ) -> Iterator[str]:
        with ExitStack() as stack:
            yield from verify.discrepancies(tasks, laboratories_for(corpora, stack, jobs))

    def given_tasks(self) -> Sequence[Task]:
        """Those of the task file, each of which must be what its commit gives."""
        for task in self.inputs.given:
            laboratory = self.laboratories[task.corpus]
            if Key.of(task).commit and (problem := verify.mismatch(task, laboratory)):
                raise InputError(f"{problem}. Mine it again.")
        return self.inputs.given

    def sandbox(self, task: Task) -> SandboxSpec:
        key, folder = Key.of(task), self.repositories.workspaces.of(task)
        # A run that began with the commit's own environment keeps it, so that its trials are alike.
        if not key.commit or (self.earlier and not self.earlier.containers):
            return self._environment(task).around(folder)
        return self.laboratories[task.corpus].workplace(key, folder)

    def _environment(self, task: Task) -> Environment:
        key, laboratory = Key.of(task), self.laboratories[task.corpus]
        return key.exam.runner.environment or laboratory.stored(key).project.environment

    def shown_patch(self, task: Task) -> str:
        """The real one, as far as an arm may see it."""
        hidden = self.repositories.agent_files.paths(task)
        return patches.only(Key.of(task).patch, lambda path: path not in hidden)

    def holds_solution(self, text: str, task: Task) -> bool:
        repository = self.laboratories[task.corpus].repository
        return holds_the_fix(text, task, repository, self.repositories.agent_files.paths(task))

    def solution(self, task: Task) -> str:
        if task.sessions or task.conventions is not None:
            said = [each.episode.text for each in without_conventions(task).current_sessions]
            return "\n\n".join(filter(None, [*said, listed(task.conventions or ())]))
        patch = patches.readable(self.shown_patch(task))
        return f"This change does it:\n<patch>\n{patch}</patch>"

    def copies_of_the_key(self, task: Task, sandbox: Sandbox) -> Iterator[str]:
        return copies_of_the_fix(task, self.laboratories[task.corpus].repository, sandbox)

    def task_caveats(self, tasks: Sequence[Task]) -> Iterator[str]:
        yield from super().task_caveats(tasks)
        keys, of = [Key.of(task) for task in tasks], f"of {count(len(tasks), 'task')}"
        for by, number in Counter(key.statement_by for key in keys).items():
            if by != BY_RULE:
                yield f"{'The user' if by == BY_THE_USER else by} wrote the statements of {number} {of}."
        if hinted := sum(has_hints(task.question) for task in tasks):
            yield f"The statements of {hinted} {of} have hints: they name and quote the failing tests."
        if decided := sum(bool(task.decision) for task in tasks):
            yield (
                f"{decided} {of} leave out a name, message or value that only an earlier session "
                "tells. Those sessions were written by rule, and never took place."
            )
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
