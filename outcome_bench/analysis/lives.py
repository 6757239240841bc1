"""What only a life can show: revisits, the course of time, and the spread between lives."""

import math
import statistics
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from scipy.special import stdtrit

from outcome_bench.analysis import estimators
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.estimators import Interval
from outcome_bench.analysis.results import ArmInLife, BetweenLives, Comparison, Curve, LifeSummary
from outcome_bench.analysis.study import Study

FEWEST_LIVES = 3
"""For an interval between them."""


def summarise_lives(
    database: Database, study: Study, comparisons: Sequence[Comparison]
) -> LifeSummary:
    assert study.life
    arms = {row["arm"]: ArmInLife(**row) for row in database.rows("life_arms")}
    steps = database.rows("life_steps", control=study.control)
    (revisits,) = database.column(
        "SELECT avg((encounter != 'first')::INTEGER) FROM (SELECT DISTINCT task, encounter FROM scored)"
    )
    return LifeSummary(
        settings=study.life,
        revisits=revisits,
        repeats=database.column("SELECT count(DISTINCT repeat) FROM scored")[0],
        arms=tuple(arms[arm] for arm in study.arms),
        curves=tuple(
            _curve(study, arm, [row for row in steps if row["arm"] == arm])
            for arm in study.arms
            if arm != study.control
        ),
        between=tuple(_between(database, study, comparisons)),
    )


def _curve(study: Study, arm: str, steps: Sequence[dict[str, Any]]) -> Curve:
    def at_the_start(name: str) -> float:
        """An ingestion includes those before it, so each corpus counts once."""
        own = sorted((e for e in study.ingestions if e.arm == name), key=lambda e: e.offered)
        return sum({each.corpus: each.tokens or 0 for each in own}.values())

    def so_far(column: str, *starts: float) -> tuple[tuple[float, float], ...]:
        if any(row[column] is None for row in steps):
            return ()
        ours, theirs = (
            list(accumulate((row[name] for row in steps), initial=start))[1:]
            for name, start in zip((column, f"control_{column}"), starts, strict=True)
        )
        return tuple(zip(ours, theirs, strict=True))

    tokens = so_far("tokens", at_the_start(arm), at_the_start(study.control))
    behind = [step for step, (ours, theirs) in enumerate(tokens) if ours >= theirs]
    ahead_from = max(behind, default=-1) + 1
    return Curve(
        arm=arm,
        tokens=tokens,
        cost=so_far("cost", 0, 0),
        pays_back=ahead_from if ahead_from < len(tokens) else None,
        **{name: [row[name] for row in steps] for name in ("accuracy", "store_bytes", "latency")},
    )


def _between(
    database: Database, study: Study, comparisons: Sequence[Comparison]
) -> Iterator[BetweenLives]:
    rows = database.rows("life_means", control=study.control)
    by_metric = {(row["arm"], row["metric"]): row["means"] for row in rows}
    for found in (each for each in comparisons if each.control == study.control):
        if len(means := by_metric[found.arm, found.metric]) < FEWEST_LIVES:
            continue
        interval = over_lives(means, found.level, is_share=found.metric == "correct")
        verdict = estimators.verdict(interval, lower_is_better=found.metric != "correct")
        is_judged = bool(interval and found.verdict)
        yield BetweenLives(
            arm=found.arm,
            metric=found.metric,
            lives=len(means),
            interval=interval,
            verdict=verdict if is_judged else None,
            agrees=not is_judged
            or verdict == ("inconclusive" if found.verdict == "equivalent" else found.verdict),
        )


def over_lives(means: Sequence[float], level: float, *, is_share: bool) -> Interval | None:
    """Lives that all gave the same have no interval, and never one of zero width."""
    mean, spread = statistics.fmean(means), statistics.stdev(means)
    if spread <= 1e-12 * max(1, abs(mean)):
        return None
    reach = float(stdtrit(len(means) - 1, (1 + level) / 2)) * spread / math.sqrt(len(means))
    most = 1 if is_share else math.inf
    return max(-most, mean - reach), min(most, mean + reach)
