"""Runs units, some at a time, and journals each trial as it ends."""

import logging
import threading
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import islice

from outcome_bench.errors import Stopped
from outcome_bench.models.prices import Spend
from outcome_bench.progress import Advance, track
from outcome_bench.runner.budget import Budget, worst_case_of
from outcome_bench.runner.plan import Unit
from outcome_bench.runner.site import Site, Vanished
from outcome_bench.runner.trial import Result
from outcome_bench.store.lines import Appender
from outcome_bench.store.run_dir import RunDir
from outcome_bench.store.spending import Entry

log = logging.getLogger(__name__)

LOSSES_IN_A_ROW = 4
"""After this many, the provider or the engine is taken to be down."""


def remaining(units: Iterable[Unit], run: RunDir) -> list[Unit]:
    """What is left of `units`: trials that have not been run, and those that were lost."""
    finished = {trial.slot for trial in run.trials() if trial.correct is not None}
    left = (Unit(u.name, tuple(t for t in u.trials if t.slot not in finished)) for u in units)
    return [unit for unit in left if unit.trials]


def run_units(units: Sequence[Unit], run: RunDir, site: Site, budget: Budget) -> None:
    with (
        closing(Appender(run.journal_path)) as journal,
        track("Trials", sum(len(unit.trials) for unit in units)) as advance,
    ):
        pool = ThreadPoolExecutor(site.jobs, "unit")
        try:
            _Schedule(run, journal, site, budget, advance).drive(units, pool)
        finally:
            # After Ctrl-C nobody waits for a slow call. Its reservation stays, as if spent.
            site.halt.set()
            pool.shutdown(wait=False)


class _Schedule:
    def __init__(
        self, run: RunDir, journal: Appender, site: Site, budget: Budget, advance: Advance
    ) -> None:
        self._run, self._journal, self._site = run, journal, site
        self._budget, self._advance = budget, advance
        self._lock = threading.Lock()
        self._running: set[Future[Unit | None]] = set()
        self._stop: BaseException | None = None
        self._tokens = budget.spent.tokens
        self._losses = 0
        self._queue: deque[Unit] = deque()
        self._vanished: Counter[str] = Counter()

    def drive(self, units: Sequence[Unit], pool: ThreadPoolExecutor) -> None:
        jobs = self._site.jobs
        self._queue.extend(units)
        while (self._queue or self._running) and not self._stop:
            self._wait_until(jobs - 1 if self._queue else len(self._running) - 1)
            if self._queue and (reservation := self._reserve(self._queue[0])):
                self._running.add(pool.submit(self._run_unit, self._queue.popleft(), reservation))
                self._site.expect(list(islice(self._queue, jobs)))
        self._wait_until(0)
        if self._stop:
            raise self._stop

    def _wait_until(self, running: int) -> None:
        while True:
            crowded = len(self._running) > running
            ended, self._running = wait(self._running, None if crowded else 0, FIRST_COMPLETED)
            for future in ended:
                if failure := future.exception():
                    self._stop = self._stop or failure
                elif again := future.result():
                    self._queue.append(again)
            if len(self._running) <= running:
                return

    def _reserve(self, unit: Unit) -> Entry | None:
        worst = worst_case_of(unit.trials[0].design, len(unit.trials))
        while not self._stop:
            if reservation := self._budget.reserve(unit.name, worst):
                return reservation
            if self._running:  # Units mostly cost far less than they reserve.
                self._wait_until(len(self._running) - 1)
            else:
                self._stop = self._budget.reached(worst)
        return None

    def _run_unit(self, unit: Unit, reservation: Entry) -> Unit | None:
        """Returns the unit if it must be run again."""

        def settle(spend: Spend) -> None:
            if not self._site.halt.is_set():
                self._budget.settle(reservation, spend)

        try:
            self._site.run(unit, self._keep, settle)
        except Vanished as fault:
            settle(Spend(reservation.tokens, reservation.cost))
            self._vanished[unit.name] += 1
            if self._vanished[unit.name] >= LOSSES_IN_A_ROW:
                raise Stopped(f"{unit.name} was lost {LOSSES_IN_A_ROW} times: {fault}.") from None
            log.warning("Running %s again, because %s.", unit.name, fault)
            return unit
        return None

    def _keep(self, result: Result) -> None:
        record = result.record
        if self._site.halt.is_set():
            raise Stopped("The run was stopped.")  # What the trial relied on may have gone.
        self._run.save_transcript(record, result.conversation)
        self._journal.add(record)
        with self._lock:
            self._tokens += record.tokens or 0
            self._advance(1, f"{self._tokens:,} tokens")
            self._losses = self._losses + 1 if record.fault else 0
            if record.fault:
                log.warning("Lost a trial of %s on %s: %s", record.arm, record.task, record.fault)
            if self._losses >= LOSSES_IN_A_ROW:
                raise Stopped(
                    f"{self._losses} trials in a row were lost, the last to: {record.fault}"
                )
