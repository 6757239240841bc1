"""Caps on a whole run. A call to a model starts only if its worst case still fits."""

import logging
import threading
from collections.abc import Iterator, Sequence

from outcome_bench.errors import Stopped
from outcome_bench.models.prices import Spend, worst_case
from outcome_bench.records import ModelSpec, TrialRecord
from outcome_bench.setup.setup import Setup
from outcome_bench.store.lines import Appender, read_lines
from outcome_bench.store.run_dir import RunDir
from outcome_bench.store.spending import Charge, standing_charges

log = logging.getLogger(__name__)

NO_CAP = "A hosted model needs --max-cost USD or --max-tokens N. Nothing was spent."


def worst_case_of(setup: Setup) -> Spend:
    """Of one trial."""
    output = setup.limits.turns * setup.model.max_output_tokens
    return worst_case(setup.model, setup.limits.tokens, output)


class Budget:
    """A run's account. It is kept on disk, so that a cap holds across kills."""

    def __init__(
        self,
        run: RunDir,
        max_cost: float | None,
        max_tokens: int | None,
        setups: Sequence[Setup] = (),
    ) -> None:
        self._models = {setup.arm.name: setup.model for setup in setups}
        self.max_cost, self.max_tokens = max_cost, max_tokens
        entries = standing_charges(run.spend_path)
        self.spent = Spend.sum(Spend(entry.tokens, entry.cost) for entry in entries.values())
        self.last_call = Spend()
        """The worst case of the latest call."""
        self._number = max(entries, default=0)
        self._held: dict[int, Charge] = {}
        self._file = Appender(run.spend_path)
        self._changed = threading.Condition()
        if run.exists():  # Work outside a run is capped too.
            self._catch_up_with(Spend.sum(self._shown_elsewhere(run)), run)

    def spend_of(self, trial: TrialRecord) -> Spend:
        """What the journal shows. A call of unknown size was charged at least its output cap."""
        model = self._models[trial.arm]
        if trial.tokens is None:
            return _at_most(model, trial.turns * model.max_output_tokens)
        uncounted = model.max_output_tokens if trial.memory and trial.memory.incomplete else 0
        return Spend(trial.tokens, trial.cost).plus(_at_most(model, uncounted))

    def fits(self, more: Spend) -> bool:
        """Whether the caps allow `more` beside what is spent, if calls under way cost nothing."""
        total = self.spent.plus(more)
        return (self.max_tokens is None or total.tokens <= self.max_tokens) and (
            self.max_cost is None or (total.cost is not None and total.cost <= self.max_cost)
        )

    def reserve(self, purpose: str, worst: Spend) -> int:
        with self._changed:
            # Calls mostly cost far less than they reserve, so there may be room when one ends.
            while not self.fits(worst.plus(self._under_way())):
                if not (self._held and self.fits(worst)):
                    raise self.reached("call", worst)
                self._changed.wait()
            self._number += 1
            entry = Charge(event="reserve", number=self._number, unit=purpose, **worst._asdict())
            self._file.add(entry, sync=False)
            self._held[entry.number], self.last_call = entry, worst
        if self.max_cost or self.max_tokens:
            self._file.sync()
        return entry.number

    def settle(self, number: int, actual: Spend) -> None:
        with self._changed:
            if reservation := self._held.pop(number, None):
                self.spent = self.spent.plus(actual)
                self._changed.notify_all()
                # If this line is lost, the reservation stands, which is the safe side.
                self._file.add(reservation.replace(event="settle", **actual._asdict()), sync=False)

    def reached(self, step: str, needed: Spend) -> Stopped:
        flags = [("--max-cost", self.max_cost), ("--max-tokens", self.max_tokens)]
        return Stopped(
            f"The cap is reached: {self.spent} are spent, and the next {step} could take {needed}. "
            f"Raise {' or '.join(flag for flag, cap in flags if cap)}."
        )

    def close(self) -> None:
        """Calls that are still under way stay reserved, and so count as spent."""
        with self._changed:
            self._held.clear()
            self._changed.notify_all()
            self._file.close()

    def _under_way(self) -> Spend:
        return Spend.sum(Spend(entry.tokens, entry.cost) for entry in self._held.values())

    def _catch_up_with(self, shown: Spend, run: RunDir) -> None:
        if shown.tokens <= self.spent.tokens:
            return
        cost = None if shown.cost is None else max(0.0, shown.cost - (self.spent.cost or 0))
        missing = Spend(shown.tokens - self.spent.tokens, cost)
        log.warning("%s lacks %s that the run has spent. Counting them.", run.spend_path, missing)
        self._number += 1
        self._file.add(
            Charge(event="settle", number=self._number, unit="lost lines", **missing._asdict())
        )
        self.spent = self.spent.plus(missing)

    def _shown_elsewhere(self, run: RunDir) -> Iterator[Spend]:
        """What the run's other files prove to have been spent."""
        trials = read_lines(run.journal_path, TrialRecord)
        yield from (self.spend_of(each) for each in trials if each.arm in self._models)
        packs = (each for each in run.packs() if each.arm in self._models)
        yield from (_at_most(self._models[each.arm], each.tokens or 0) for each in packs)
        if judge := run.manifest().design.judge:
            yield from (_at_most(judge.models[0], each.tokens) for each in run.judgements())


def _at_most(model: ModelSpec, tokens: int) -> Spend:
    return worst_case(model, tokens, tokens) if tokens else Spend()
