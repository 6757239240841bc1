"""What only a life can show: revisits, and the course of time."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import ArmInLife, Curve, LifeSummary, OneLife
from outcome_bench.analysis.terms import Terms
from outcome_bench.store.filling import Filling, whole_ingestions

_MOST_LIVES = 20


def summarise_lives(database: Database, terms: Terms) -> LifeSummary:
    arms = {row["arm"]: ArmInLife(**row) for row in database.rows("life_arms")}
    steps = database.rows("life_steps", control=terms.control)
    (revisits,) = database.column(
        "SELECT avg((encounter != 'first')::INTEGER) FROM (SELECT DISTINCT task, encounter FROM counted)"
    )
    kept = {row["arm"]: row["kept"] for row in database.rows("life_conventions")}
    lives = database.rows("life_lines", control=terms.control, most=_MOST_LIVES)
    return LifeSummary(
        settings=terms.life,
        revisits=revisits or 0,
        repeats=database.column("SELECT count(DISTINCT repeat) FROM scored")[0],
        arms=tuple(arms[arm] for arm in terms.arms),
        curves=tuple(
            _curve(terms, arm, own)
            for arm in terms.arms
            if (own := [row for row in steps if row["arm"] == arm])
        ),
        conventions={arm: kept[arm] for arm in terms.arms if arm in kept},
        lives=tuple(OneLife(**row) for arm in terms.arms for row in lives if row["arm"] == arm),
    )


def _curve(terms: Terms, arm: str, steps: Sequence[dict[str, Any]]) -> Curve:
    starts = [Filling.of(whole_ingestions(name, terms.ingestions)) for name in (arm, terms.control)]

    def so_far(column: str) -> tuple[tuple[float, float], ...]:
        if any(row[column] is None for row in steps):
            return ()
        ours, theirs = (
            list(accumulate((row[name] for row in steps), initial=getattr(start, column)))[1:]
            for name, start in zip((column, f"control_{column}"), starts, strict=True)
        )
        return tuple(zip(ours, theirs, strict=True))

    tokens = () if "tokens" in terms.unlike(arm, terms.control) else so_far("tokens")
    behind = [step for step, (ours, theirs) in enumerate(tokens) if ours >= theirs]
    ahead_from = max(behind, default=-1) + 1
    return Curve(
        arm=arm,
        tokens=tokens,
        cost=so_far("cost"),
        pays_back=ahead_from if ahead_from < len(tokens) else None,
        **{name: [row[name] for row in steps] for name in ("accuracy", "store_bytes", "latency")},
    )
