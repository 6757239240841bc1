"""How far the lives of one memory differ, beyond what chance on each task explains."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

_ROUNDING = 1e-12

Table = NDArray[np.float64]
"""One stretch: a row for each task, a column for each life, and NaN where a trial is missing."""


class BetweenLives(NamedTuple):
    """What the lives of one arm add to the variance of its mean. The default is no lives."""

    variance: float = 0
    freedom: int = 0

    @classmethod
    def of_stretches(cls, tables: list[Table]) -> "BetweenLives":
        tasks = sum(map(len, tables))
        parts = [_of_stretch(table) for table in tables]
        variance = sum(part for part, _ in parts) / tasks**2
        is_rounding = variance <= (_ROUNDING * max(np.nanmax(np.abs(t)) for t in tables)) ** 2
        return cls(0.0 if is_rounding else variance, round(sum(freedom for _, freedom in parts)))

    @classmethod
    def of_trials(
        cls,
        stretches: NDArray[np.int64],
        tasks: NDArray[np.int64],
        lives: NDArray[np.int64],
        values: NDArray[np.float64],
    ) -> "BetweenLives":
        """Each trial has the numbers of its stretch, its task and its life."""

        def table(own: NDArray[np.bool_]) -> Table:
            rows, columns = (
                np.unique(each[own], return_inverse=True)[1] for each in (tasks, lives)
            )
            cells = np.full((rows.max() + 1, columns.max() + 1), np.nan)
            cells[rows, columns] = values[own]
            return cells

        tables = [table(stretches == stretch) for stretch in np.unique(stretches)]
        return cls.of_stretches(tables) if tables else cls()

    def times(self, factor: float) -> "BetweenLives":
        """With so many times as many lives."""
        return BetweenLives(self.variance / factor, round(self.freedom * factor))

    def squared_reach(self, error_rate: float) -> float:
        """What it adds to the square of an interval's half width."""
        if not self.variance:
            return 0.0
        return float(stdtrit(self.freedom, error_rate / 2)) ** 2 * self.variance


def _of_stretch(table: Table) -> tuple[float, float]:
    """What its lives add to the variance of the sum of its task means, and degrees of freedom.

    A full table of n tasks and L lives gives n²(m - e/n)/L and L - 1, as in docs/method.md. Here two
    sums of squares are solved for the variance between lives, which also holds where trials are
    missing: each has an expectation in the traces of C, the lives' information matrix.
    """
    scored = ~np.isnan(table)
    shares = scored / scored.sum(axis=1, keepdims=True)
    information = np.diag(scored.sum(axis=0)) - shares.T @ scored
    trace, trace_of_square = float(np.trace(information)), float((information**2).sum())
    freedom = trace**2 / trace_of_square if trace else 0.0
    if np.isclose(trace, trace_of_square):  # No life has two tasks to compare with another's.
        return 0.0, freedom
    deviations = np.nan_to_num(table - np.nanmean(table, axis=1, keepdims=True))
    by_life, by_trial = (deviations.sum(axis=0) ** 2).sum(), (deviations**2).sum()
    between = (by_life - by_trial) / (trace_of_square - trace)
    return float(between * (shares.sum(axis=0) ** 2).sum()), freedom
