"""A paid run's projection, corrected from its own trials while there is still time to stop it."""

import logging
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from outcome_bench.base.text import count
from outcome_bench.models.prices import Spend
from outcome_bench.preflight import forecast
from outcome_bench.preflight.projection import Outlook
from outcome_bench.preflight.takes import Take
from outcome_bench.records import TrialRecord
from outcome_bench.runner.budget import Budget

log = logging.getLogger(__name__)

_WORTH_SAYING = 0.2
"""After the first correction, how far the projection must have moved."""


class Correction:
    """It is made once each arm has its first tasks, and again whenever the trials have doubled."""

    def __init__(self, outlook: Outlook, budget: Budget) -> None:
        self._outlook, self._budget = outlook, budget
        self._trials = [t for t in outlook.experiment.run_dir.trials() if t.correct is not None]
        resumed = outlook.corrected(self._trials)
        self._said = self._whole(resumed or outlook)
        self._last = len(self._trials) if resumed else 0
        self._lock = threading.Lock()

    @contextmanager
    def keeping(self, record: TrialRecord) -> Iterator[None]:
        with self._outlook.prepared.keeping(record):
            yield
        with self._lock:
            self._trials += [record] * (record.correct is not None)
            is_due = self._left and len(self._trials) >= 2 * self._last
            if is_due and (outlook := self._outlook.corrected(self._trials)):
                self._say(outlook)
                self._last = len(self._trials)

    @property
    def _left(self) -> int:
        return self._outlook.trials(self._outlook.size) - len(self._trials)

    def _whole(self, outlook: Outlook) -> Spend:
        return self._with_spent(outlook.takes(outlook.with_trials_left(self._left)).likely)

    def _with_spent(self, ahead: Take) -> Spend:
        return self._budget.spent.plus(ahead.spend)

    def _say(self, outlook: Outlook) -> None:
        size, spent = outlook.with_trials_left(self._left), self._budget.spent
        least, likely, most = map(self._with_spent, outlook.takes(size))
        now, before = (each.cost or each.tokens for each in (likely, self._said))
        if self._last and math.isclose(now, before, rel_tol=_WORTH_SAYING):
            return
        log.info(
            "By its first %s, the whole run will take about %s (%s to %s). The projection was %s.",
            count(len(self._trials), "trial"),
            *map(forecast.amount, (likely, least, most, self._said)),
        )
        for warning in forecast.cap_warnings(outlook, size, spent):
            cap = forecast.suggested_cap(outlook, size, spent)
            log.warning("%s To finish, resume it with %s.", warning, cap)
        self._said = likely
