"""Runs groups, some at a time, and journals each trial as it ends."""

import logging
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, nullcontext
from itertools import islice
from typing import NamedTuple

from outcome_bench.base.progress import Advance, track
from outcome_bench.errors import Stopped
from outcome_bench.models.prices import Spend
from outcome_bench.records import TrialRecord
from outcome_bench.runner.budget import Budget, worst_case_of
from outcome_bench.runner.executors.protocol import Executor
from outcome_bench.runner.plan import Trial, TrialGroup
from outcome_bench.runner.result import Result
from outcome_bench.store.lines import Appender
from outcome_bench.store.run_dir import RunDir

log = logging.getLogger(__name__)

LOSSES_IN_A_ROW = 4
"""After this many, the provider or the engine is taken to be down."""
TRIES_OF_A_STEP = 3
"""A life cannot go on without its lost trial, so that is run again at once."""

Keeping = Callable[[TrialRecord], AbstractContextManager[object]]
"""What is done around the writing of a journal line."""


class Round(NamedTuple):
    """Groups that are run to their end before any other starts."""

    label: str = "Trials"
    stops_at_losses: bool = True


ALL_AT_ONCE = Round()


def remaining(
    groups: Iterable[TrialGroup], run: RunDir, *, with_lost: bool = True
) -> list[TrialGroup]:
    """What is left of `groups`: trials that have not been run, and those that were lost."""
    finished = {trial.slot for trial in run.trials() if trial.correct is not None or not with_lost}
    left = (
        TrialGroup(u.name, tuple(t for t in u.trials if t.slot not in finished)) for u in groups
    )
    return [group for group in left if group.trials]


def run_groups(
    groups: Sequence[TrialGroup],
    run: RunDir,
    executor: Executor,
    budget: Budget,
    with_snapshot: Callable[[Trial], Trial] = lambda trial: trial,
    keeping: Keeping = lambda record: nullcontext(),
    round_: Round = ALL_AT_ONCE,
) -> None:
    """A trial that waits for its turn is given `with_snapshot` when that comes."""
    with (
        closing(Appender(run.journal_path)) as journal,
        track(round_.label, sum(len(group.trials) for group in groups)) as advance,
    ):
        pool = ThreadPoolExecutor(executor.jobs, "group")
        try:
            schedule = _Schedule(run, journal, executor, budget, advance, keeping, round_)
            schedule.drive(groups, pool, with_snapshot)
        except BaseException:
            # After Ctrl-C nobody waits for a slow call. Its reservation stays, as if spent.
            executor.halt.set()
            raise
        finally:
            pool.shutdown(wait=False)


class _Schedule:
    def __init__(
        self,
        run: RunDir,
        journal: Appender,
        executor: Executor,
        budget: Budget,
        advance: Advance,
        keeping: Keeping,
        round_: Round,
    ) -> None:
        self._run, self._journal, self._executor = run, journal, executor
        self._budget, self._advance, self._keeping = budget, advance, keeping
        self._queue: deque[TrialGroup] = deque()
        self._tries: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._running: dict[Future[None], TrialGroup] = {}
        self._stop: BaseException | None = None
        self._losses, self._stops_at_losses = 0, round_.stops_at_losses
        scored = [trial for trial in run.trials() if trial.correct is not None]
        self._scored = {trial.slot for trial in scored}
        self._spend = Spend.sum(map(budget.spend_of, scored))

    def drive(
        self,
        groups: Sequence[TrialGroup],
        pool: ThreadPoolExecutor,
        with_snapshot: Callable[[Trial], Trial],
    ) -> None:
        """A group whose dependency was lost is left, like that one, for the next start."""

        def perform(group: TrialGroup) -> None:
            group = group.each(lambda trial: with_snapshot(trial) if trial.waits else trial)
            self._executor.run(group, self._keep, self._budget)

        queue, jobs = self._queue, self._executor.jobs
        queue.extend(groups)
        while (queue or self._running) and not self._stop:
            group = next(filter(self._is_ready, queue), None)
            needed = self._expected([group, *self._running.values()] if group else [])
            if group and len(self._running) < jobs and self._budget.fits(needed):
                queue.remove(group)
                self._running[pool.submit(perform, group)] = group
                self._executor.expect(list(islice(queue, jobs)))
            elif self._running:
                self._wait_for_one()
            elif group:
                raise self._budget.reached("pair of trials", needed)
            else:
                break
        while self._running:
            self._wait_for_one()
        if self._stop:
            raise self._stop

    def _is_ready(self, group: TrialGroup) -> bool:
        return all(slot in self._scored for trial in group.trials for slot in trial.after)

    def _expected(self, groups: Sequence[TrialGroup]) -> Spend:
        """The room that `groups` are likely to need. A trial that meets the cap midway is wasted."""
        trials = [trial for group in groups for trial in group.trials]
        if self._scored:
            return self._spend.times(len(trials) / len(self._scored)).plus(self._budget.last_call)
        return Spend.sum(worst_case_of(trial.setup) for trial in trials if self._running)

    def _wait_for_one(self) -> None:
        for future in wait(self._running, return_when=FIRST_COMPLETED).done:
            group = self._running.pop(future)
            self._stop = self._stop or future.exception()
            if lost := tuple(t for t in group.trials if t.step and t.slot not in self._scored):
                self._tries[group.name] += 1
                self._queue.appendleft(group._replace(trials=lost))
                if self._tries[group.name] == TRIES_OF_A_STEP and not self._stop:
                    self._stop = Stopped(
                        f"{group.name} was lost {TRIES_OF_A_STEP} times, and its life cannot go on "
                        "without it."
                    )

    def _keep(self, result: Result) -> None:
        record = result.record
        if self._executor.halt.is_set():
            raise Stopped("The run was stopped.")  # What the trial relied on may have gone.
        self._run.save_transcript(record, result.conversation, result.given)
        with self._keeping(record):
            self._journal.add(record)
        with self._lock:
            self._advance(
                not (record.fault and record.step is not None),
                f"{self._budget.spent.tokens:,} tokens",
            )
            self._losses = self._losses + 1 if record.fault else 0
            if record.fault:
                log.warning("Lost a trial of %s on %s: %s", record.arm, record.task, record.fault)
            else:
                self._spend = self._spend.plus(self._budget.spend_of(record))
                self._scored.add(record.slot)
            if self._stops_at_losses and self._losses >= LOSSES_IN_A_ROW:
                raise Stopped(
                    f"{self._losses} trials in a row were lost, the last to: {record.fault}"
                )
