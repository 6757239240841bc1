"""Validates and marks one corpus's commits in containers, and remembers what it found."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from outcome_bench.base.files import cache
from outcome_bench.base.processes import usable_cores
from outcome_bench.base.record import Record, digest
from outcome_bench.corpus.agent_files import committed
from outcome_bench.corpus.history.hiding import Hidden
from outcome_bench.corpus.sources import Sources
from outcome_bench.errors import Fault, InputError
from outcome_bench.sandbox import kinds
from outcome_bench.sandbox.protocol import InstallFailed, Sandboxes, SandboxSpec
from outcome_bench.store.run_dir import read_json, write_json
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.commits.candidates import Candidate, candidate, is_candidate
from outcome_bench.suites.changes.decisions.proof import ANY_CHOICE, accepts_any_of
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.leaks.workplace import workplace
from outcome_bench.suites.changes.mining import marks
from outcome_bench.suites.changes.mining.marks import Marks
from outcome_bench.suites.changes.scoring import exam
from outcome_bench.suites.changes.validation import sorting, stubs
from outcome_bench.suites.changes.validation.bench import bench
from outcome_bench.suites.changes.validation.result import Validation

DID_NOT_BUILD = "its environment did not build"

_MOST_JOBS = 8

R = TypeVar("R", bound=Record)


class Containers:
    """Started on first use, so that what is cached needs no Docker engine."""

    def __init__(self, stack: ExitStack, jobs: int) -> None:
        self.jobs, self._stack, self._lock = jobs, stack, threading.Lock()
        self._boxes: Sandboxes | None = None

    def __call__(self) -> Sandboxes:
        with self._lock:
            if not self._boxes:
                try:
                    started = kinds.started("docker", self.jobs, 2 * exam.SECONDS)
                    self._boxes = self._stack.enter_context(started)
                except InputError as error:
                    raise kinds.only_in_a_container("A repository's code", error) from None
            return self._boxes

    @contextmanager
    def threads(self) -> Iterator[ThreadPoolExecutor]:
        """One for each job. An interruption does not wait for them."""
        pool = ThreadPoolExecutor(self.jobs)
        try:
            yield pool
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


class Laboratory:
    """Many threads may use it."""

    def __init__(self, sources: Sources, containers: Containers) -> None:
        self.corpus, self.repository = sources.corpus, sources.repository
        self.containers, self._recipe = containers, sources.corpus.environment
        self._unbuilt: dict[str, str] = {}
        self._stored: dict[tuple[str, str], Candidate] = {}

    @cached_property
    def agent_files(self) -> Hidden:
        """What the repository has committed for coding agents."""
        return committed.in_history(self.repository)

    def candidate(self, commit: str) -> Candidate:
        """Raises Skip."""
        return candidate(self.repository, self.repository.commits[commit], self._recipe)

    def stored(self, key: Key) -> Candidate:
        """The commit of a task that has been mined. Raises Skip."""
        name = key.commit, digest(key.runner)
        if name not in self._stored:
            commit = self.repository.commits[key.commit]
            self._stored[name] = candidate(self.repository, commit, self._recipe, key.exam.runner)
        return self._stored[name]

    def workplace(self, key: Key, workspace: Path) -> SandboxSpec:
        """Where an agent makes the change of a task that has been mined."""
        return workplace(self.repository, self.stored(key), self._recipe, workspace)

    def validation(self, found: Candidate, alternatives: Sequence[str] = ()) -> Validation:
        """An environment that did not build is tried again by the next command.

        `alternatives` are the patch under the other choices of a decision, which must all fail.
        """
        environment = found.project.environment.sha256
        if environment not in self._unbuilt:
            try:
                own = (found.patch, found.test_patch, *alternatives) if alternatives else ()
                return _remembered(found, Validation, lambda: self._new(found, alternatives), own)
            except InstallFailed as failure:
                _, self._unbuilt[environment] = failure.args
            except Fault as fault:
                return Validation(skipped="its container failed", log=str(fault))
        return Validation(skipped=DID_NOT_BUILD, log=self._unbuilt[environment])

    def validated_again(self, key: Key) -> Validation:
        found = self.stored(key)._replace(patch=key.patch, test_patch=key.test_patch)
        with bench(self.repository, found, self.containers()) as on:
            validation = sorting.validate(on, whole_suite=not key.files)
            others = () if validation.skipped else (key.alternatives or {}).values()
            if others and accepts_any_of(others, on, validation):
                return validation.replace(skipped=ANY_CHOICE)
            return validation

    def marks(self, found: Candidate, validation: Validation) -> Marks:
        return _remembered(found, Marks, lambda: self._marks(found, validation))

    def _new(self, found: Candidate, alternatives: Sequence[str]) -> Validation:
        suite = digest(sorting.VERSION, self.corpus.commit, found.project.environment.sha256)
        is_slow = cache("validations") / f"{suite[:16]}.slow"
        with bench(self.repository, found, self.containers()) as on:
            validation = sorting.validate(on, whole_suite=not is_slow.exists())
            if validation.is_slow:
                is_slow.touch()
            if validation.skipped:
                return validation
            if accepts_any_of(alternatives, on, validation):
                return validation.replace(skipped=ANY_CHOICE)
            # Even a stub needs the settled choice, which is what such a task is for.
            if not alternatives and stubs.is_barely_checked(self.repository, on, validation):
                return validation.replace(skipped=stubs.BARELY_CHECKED)
            place = workplace(self.repository, found, self._recipe, on.place.workspace)
            # A trial's checkout lacks these, and what an agent writes in their place is dropped.
            hidden = set(self.repository.files(found.checkpoint)) & set(self.agent_files.versions)
            patch = patches.only(found.patch, lambda path: path not in hidden)
            return sorting.rehearse(on, validation, patch, place)

    def _marks(self, found: Candidate, validation: Validation) -> Marks:
        with bench(self.repository, found, self.containers()) as on:
            cause = marks.cause(self.repository, on, validation, self._is_candidate)
        own: set[str] = set()
        if cause and self._is_candidate(cause):
            own.update(self.validation(self.candidate(cause)).fail_to_pass)
        return Marks(
            precedents=marks.precedents(self.repository, found),
            cause=cause,
            old_bug_tests=tuple(sorted(own.intersection(validation.pass_to_pass))),
        )

    def _is_candidate(self, commit: str) -> bool:
        return is_candidate(self.repository, self.repository.commits[commit], self._recipe)


def _remembered(
    found: Candidate, kind: type[R], work_out: Callable[[], R], own: Sequence[str] = ()
) -> R:
    """`own` are the patches that it is about, where those are not the commit's."""
    environment, runner = found.project.environment, found.project.runner
    setting = digest(sorting.VERSION, environment.sha256, runner.model_dump(mode="json"), *own)
    file = cache("validations") / f"{found.commit.id}-{setting[:16]}.{kind.__name__.lower()}.json"
    with suppress(InputError):  # It is missing, or damaged.
        return read_json(file, kind)
    write_json(file, result := work_out())
    return result


def laboratories_for(
    sources: Mapping[str, Sources], stack: ExitStack, jobs: int | None = None
) -> dict[str, Laboratory]:
    cores = min(_MOST_JOBS, usable_cores())
    containers = Containers(stack, min(jobs or cores, 2 * cores))
    return {name: Laboratory(each, containers) for name, each in sources.items()}
