"""Turns a history's newest commits into tasks, until there are enough."""

import logging
import math
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from outcome_bench.base.progress import Advance, track
from outcome_bench.base.text import count
from outcome_bench.corpus.agent_files import committed
from outcome_bench.environments.registry import LINES_TO_FILL_IN
from outcome_bench.errors import InputError
from outcome_bench.records import Subject, Task, TaskSet
from outcome_bench.suites.changes.commits.candidates import Candidate, Skip
from outcome_bench.suites.changes.decisions.drawing import Draft, Drawing, likely_kinds
from outcome_bench.suites.changes.decisions.proof import ANY_CHOICE, with_decision
from outcome_bench.suites.changes.leaks import replays
from outcome_bench.suites.changes.mining.laboratory import Laboratory
from outcome_bench.suites.changes.mining.marks import Marks
from outcome_bench.suites.changes.validation.result import Validation
from outcome_bench.suites.changes.wording.statement import Statement
from outcome_bench.suites.changes.wording.substance import TOO_LITTLE
from outcome_bench.suites.parts import Mined

log = logging.getLogger(__name__)

PATIENCE = 30
"""After so many candidates in a row that do not validate, older ones are not tried."""

_FILL_IN = (
    "To say how this project's tests run, save these lines as corpora/NAME.toml, change them from "
    "this example in Ruby to your project's, and give --corpus NAME:\n\n"
)
_SAY_MORE = (
    "Where a commit says too little, give your own words with --statements, or add --hints.\n"
)


class Wording(NamedTuple):
    hinted: bool = False
    own: Mapping[str, str] = {}
    """The user's statements, each by the start of a commit's hash."""
    withholds: bool = False
    """Whether each leaves out a decision."""


class Wanted(NamedTuple):
    families: Sequence[str]
    wording: Wording
    since: date | None = None
    stores_at: Sequence[str] = ()
    """Commits at which real stores were current, oldest first. A task must come after one."""
    seed: int = 0


class _Tried(NamedTuple):
    validation: Validation
    task: Task | None = None


@dataclass
class _Search:
    """Through one corpus. However many commits are tried at once, it finds the same tasks."""

    laboratory: Laboratory
    wanted: Wanted
    skipped: Counter[str] = field(default_factory=Counter)
    tried: list[Future[_Tried]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._drawing = Drawing(self.laboratory.repository, self.wanted.seed)
        self._candidates = self._newest_first()

    @property
    def results(self) -> list[_Tried]:
        return [future.result() for future in self.tried if future.done()]

    @property
    def tasks(self) -> list[Task]:
        return [each.task for each in self.results if each.task]

    def until(self, enough: float, pool: ThreadPoolExecutor, advance: Advance) -> None:
        def show(done: Future[_Tried]) -> None:
            if not (done.cancelled() or done.exception()):
                detail = f"{count(len(self.results), 'commit')} of {self.laboratory.corpus.name}"
                advance(int(bool(done.result().task)), f"{detail} tried")

        while True:
            running = [future for future in self.tried if not future.done()]
            has_room = len(running) < min(self.laboratory.containers.jobs, enough - len(self.tasks))
            if has_room and not self.is_hopeless and (found := next(self._candidates, None)):
                self.tried.append(pool.submit(self._try, *found))
                self.tried[-1].add_done_callback(show)
            elif running:
                wait(running, return_when=FIRST_COMPLETED)
            else:
                return

    @property
    def is_hopeless(self) -> bool:
        last = self.tried[-PATIENCE:]
        return len(last) == PATIENCE and not any(
            future.done() and future.result().validation.fail_to_pass for future in last
        )

    def _newest_first(self) -> Iterator[tuple[Candidate, list[Draft]]]:
        laboratory, since = self.laboratory, self.wanted.since
        commits, seen = laboratory.repository.commits, set()
        for name in (
            laboratory.repository.git("rev-list", laboratory.corpus.commit).decode().split()
        ):
            if since and commits[name].time.date() < since:
                continue
            try:
                withholds = self.wanted.wording.withholds
                kinds = likely_kinds(laboratory.repository, name) if withholds else []
                found = laboratory.candidate(name)
                if committed.is_work_on(laboratory.agent_files, [c.path for c in found.code]):
                    raise Skip("changes the agent files, which no arm sees")
                if self.wanted.stores_at and not self._store_before(found):
                    raise Skip("not after the store's commit")
                if (edits := tuple((c.path, c.added, c.removed) for c in found.code)) in seen:
                    raise Skip("the same change as a later commit")
                if replays.is_in_the_past(laboratory.repository, found):
                    raise Skip(replays.IN_THE_PAST)
                drafts = self._drafts(found, kinds) if withholds else []
            except Skip as skip:
                self.skipped[str(skip)] += 1
            else:
                seen.add(edits)
                yield found, drafts

    def _drafts(self, found: Candidate, kinds: Sequence[str]) -> list[Draft]:
        """Raises Skip. No test has run yet, so the statement is as far as it can be known."""
        statement = Statement(self.laboratory.repository, found, Validation(), hinted=False)
        is_told_enough = self.wanted.wording.hinted or self._has_own_words(found)
        return self._drawing.drafts(statement, kinds, is_told_enough=is_told_enough)

    def _has_own_words(self, found: Candidate) -> bool:
        return found.commit.id.startswith(tuple(self.wanted.wording.own))

    def _store_before(self, found: Candidate) -> str | None:
        if not self.wanted.stores_at:
            return None
        past = self.laboratory.repository.graph(found.checkpoint)
        return next(reversed(past.sorted(self.wanted.stores_at)), None)

    def _try(self, found: Candidate, drafts: Sequence[Draft]) -> _Tried:
        draft, validation = self._validated(found, drafts)
        if validation.skipped:
            return _Tried(validation)
        hinted = self.wanted.wording.hinted
        statement = Statement(self.laboratory.repository, found, validation, hinted=hinted)
        if not self._has_own_words(found) and (flaw := statement.flaw):
            return _Tried(Validation(skipped=flaw))
        if draft:
            task = _as_task(self.laboratory, draft.found, validation, Marks(), statement.text)
            try:
                task = with_decision(task, draft)
            except Skip as skip:
                return _Tried(validation.replace(skipped=str(skip)))
        else:
            marks = self.laboratory.marks(found, validation)
            if marks.family not in self.wanted.families:
                return _Tried(validation.replace(skipped="of another family"))
            task = _as_task(self.laboratory, found, validation, marks, statement.text)
        return _Tried(validation, task.replace(remembered_at=self._store_before(found)))

    def _validated(
        self, found: Candidate, drafts: Sequence[Draft]
    ) -> tuple[Draft | None, Validation]:
        """Where the tests do not hold to one decision, they may hold to the next."""
        for draft in drafts:
            others = [each.patch for each in draft.alternatives.values()]
            validation = self.laboratory.validation(draft.found, others)
            if validation.skipped != ANY_CHOICE or draft is drafts[-1]:
                return draft, validation
        return None, self.laboratory.validation(found)


def mine(
    laboratories: Sequence[Laboratory],
    task_set: TaskSet,
    wording: Wording,
    since: date | None = None,
    stores_at: Sequence[str] = (),
) -> Mined:
    """An equal share from each corpus, as far as each has one."""
    wanted = Wanted(task_set.families, wording, since, stores_at, task_set.seed)
    searches = [_Search(laboratory, wanted) for laboratory in laboratories]
    threads = laboratories[0].containers.threads()
    with threads as pool, track("Validating commits", task_set.count or 0) as advance:
        for at, search in enumerate(searches * 2):
            left = (task_set.count or math.inf) - sum(len(each.tasks) for each in searches)
            search.until(len(search.tasks) + left / max(1, len(searches) - at), pool, advance)
    for search in searches:
        search.skipped.update(filter(None, (each.validation.skipped for each in search.results)))
    mined = Mined(
        tuple(task for search in searches for task in search.tasks),
        {search.laboratory.corpus.name: search.skipped for search in searches},
        grouped_by="corpus",
    )
    _explain(searches, mined, is_enough=len(mined.tasks) == task_set.count)
    return mined


def _explain(searches: Sequence[_Search], mined: Mined, *, is_enough: bool) -> None:
    """Why there are no more tasks. Raises InputError if there is none at all."""
    if is_enough:
        return
    validations = (each.validation for search in searches for each in search.results)
    advice = ""
    if broken := next((validation for validation in validations if validation.log), None):
        said = textwrap.indent(textwrap.dedent(broken.log).strip(), "    ")
        advice = f"A commit was skipped because {broken.skipped}. The log ends:\n{said}\n"
    is_untried = not any(search.tried or search.wanted.wording.withholds for search in searches)
    if advice or is_untried:
        advice += _FILL_IN + textwrap.indent(LINES_TO_FILL_IN.strip(), "    ")
    if not mined.tasks:
        causes = sum(mined.skipped.values(), Counter[str]()).most_common(4)
        skipped = (
            "; ".join(f"{n} skipped: {cause}" for cause, n in causes) or "none is recent enough"
        )
        advice = _SAY_MORE * any(search.skipped[TOO_LITTLE] for search in searches) + advice
        raise InputError(f"No commit makes a task ({skipped}).\n{advice}".strip())
    if broken:
        log.warning("The tasks that were found are sound, but there could be more. %s", advice)
    for search in searches:
        if search.is_hopeless:
            name = search.laboratory.corpus.name
            log.warning("Stopped in %s after %d commits in a row made no task.", name, PATIENCE)


def _as_task(
    laboratory: Laboratory, found: Candidate, validation: Validation, marks: Marks, statement: str
) -> Task:
    commits, commit = laboratory.repository.commits, found.commit
    key = validation.key(found).replace(old_bug_tests=marks.old_bug_tests)
    now = commits[found.checkpoint].time
    ages = [(now - commits[name].time).total_seconds() / 86_400 for name in marks.evidence]
    return Task(
        id=f"change-{commit.id[:10]}",
        family=marks.family,
        corpus=laboratory.corpus.name,
        checkpoint=found.checkpoint,
        checkpoint_time=now,
        # A regression and its cause are about the same behaviour, so their outcomes go together.
        cluster=f"change-{(marks.cause or commit.id)[:10]}",
        question=statement,
        subject=Subject(
            name=commit.message.partition("\n")[0] or commit.id,
            origin=f"{found.checkpoint}..{commit.id}",
        ),
        fields=(),
        key=key.model_dump(mode="json"),
        evidence=marks.evidence,
        age_days=round(max(0, min(ages)), 2) if ages else None,
        proof=(
            f"{count(len(key.fail_to_pass), 'test')} failed twice before {commit.id[:7]}, and "
            f"passed at least three times after it. {len(key.pass_to_pass):,} more passed on both "
            "sides.",
            *([f"They began to fail with {marks.cause[:7]}."] if marks.cause else []),
        ),
        proven=True,
    )
