"""What each arm did about conventions and settled decisions, and how near it came to the oracle."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from outcome_bench.analysis import estimators
from outcome_bench.analysis.between_lives import BetweenLives
from outcome_bench.analysis.comparisons import Referee
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.estimators import ALPHA, NO_LIVES, Clusters, Lives, Vector
from outcome_bench.analysis.results import KeptConvention, Need, OracleShare, Remembered
from outcome_bench.analysis.sufficiency import FEWEST_CLUSTERS
from outcome_bench.analysis.terms import Terms

_NO_GAIN = "the oracle itself made no clear gain, so there is none to take a share of"
_UNBOUNDED = "the oracle's gain is too uncertain to bound a share of it"


class Met(NamedTuple):
    """A row of oracle_shares.sql, with a value for each need of each task."""

    arm: str
    kind: Need
    weights: Vector
    clusters: NDArray[np.int64]
    subjects: NDArray[np.int64]
    of_arm: Vector
    of_control: Vector
    of_oracle: Vector

    def grouped(self, by: NDArray[np.int64], one: Vector, other: Vector) -> Clusters:
        sizes, ones, others = (
            np.bincount(by, self.weights * each).astype(np.float64) for each in (1, one, other)
        )
        return Clusters(sizes, ones, others)

    def mean(self, values: Vector) -> float:
        return round(float(np.average(values, weights=self.weights)), 12)


def kept_conventions(database: Database) -> Iterator[KeptConvention]:
    return (KeptConvention(**row) for row in database.rows("conventions"))


def remembered(database: Database, terms: Terms) -> Iterator[Remembered]:
    rows = {(row["kind"], row["arm"]): row for row in database.rows("remembered")}
    return (Remembered(**rows[key]) for key in _in_order(terms) if key in rows)


def oracle_shares(database: Database, referee: Referee) -> Iterator[OracleShare]:
    terms = referee.terms
    if terms.oracle in (None, terms.control):
        return
    rows = database.arrays("oracle_shares", control=terms.control, oracle=terms.oracle)
    found = {(row["kind"], row["arm"]): Met(**row) for row in rows}
    for met in filter(None, map(found.get, _in_order(terms))):
        yield share_of(met, referee, _lives(database, terms, met))


def share_of(met: Met, referee: Referee, lives: Lives = NO_LIVES) -> OracleShare:
    terms, arm, control = referee.terms, met.arm, referee.terms.control
    gains = met.of_arm - met.of_control, met.of_oracle - met.of_control
    by_cluster = replace(met.grouped(met.clusters, *gains), lives=lives)
    sharing = terms.sharing(arm, control, terms.registration.primary)
    found = OracleShare(
        arm=arm,
        control=control,
        kind=met.kind,
        level=1 - ALPHA / sharing,
        tasks=by_cluster.tasks,
        clusters=len(by_cluster.sizes),
        arm_mean=met.mean(met.of_arm),
        control_mean=met.mean(met.of_control),
        oracle_mean=met.mean(met.of_oracle),
    )
    if terms.unlike(arm, control) or terms.unlike(str(terms.oracle), control):
        return found.replace(reason="the arm, the control and the oracle differ in model or agent")
    gain = estimators.accuracy(met.grouped(met.clusters, met.of_oracle, met.of_control))
    if not (gain.interval and gain.interval[0] > 0):
        return found.replace(reason=_NO_GAIN)
    found = found.replace(share=met.mean(gains[0]) / met.mean(gains[1]))
    if reason := referee.objection or referee.lack_of_lives(arm, control, by_cluster):
        return found.replace(reason=reason)
    if found.clusters < FEWEST_CLUSTERS:
        return found.replace(reason=f"an interval needs {FEWEST_CLUSTERS} clusters of tasks")
    # A team's choices stand for others like them, and one session decides a choice in all its tasks.
    by_subject = [met.grouped(met.subjects, *gains)] if met.kind == "team" else []
    interval = estimators.share_of_gain([by_cluster, *by_subject], lives, sharing, terms.look)
    return found.replace(interval=interval, reason=None if interval else _UNBOUNDED)


def _in_order(terms: Terms) -> list[tuple[str, str]]:
    return [(kind, arm) for kind in get_args(Need) for arm in terms.arms]


def _lives(database: Database, terms: Terms, met: Met) -> Lives:
    arm, control = (
        BetweenLives.of_trials(**database.columns("needs_lived", arm=name, kind=met.kind))
        if name in terms.living
        else BetweenLives()
        for name in (met.arm, terms.control)
    )
    return arm, control
