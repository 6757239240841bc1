"""One metric of an arm against its control: its estimate, and its verdict or why it has none."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from outcome_bench.analysis import estimators, sign_flips
from outcome_bench.analysis.between_lives import BetweenLives
from outcome_bench.analysis.bounds import ONLY_LOOK, Look
from outcome_bench.analysis.estimators import ALPHA, Clusters
from outcome_bench.analysis.results import Comparison, is_share
from outcome_bench.analysis.sufficiency import (
    FEWEST_CLUSTERS,
    LONG_LIFE,
    freedom_needed,
    lives_needed,
)
from outcome_bench.analysis.terms import Terms
from outcome_bench.base.text import count

PARTLY_COUNTED = "some calls were not counted, and their tokens could overturn a verdict on tokens"
_NOT_WHOLE = {
    "tokens": PARTLY_COUNTED,
    "cost": "some of what was spent has no price, and could overturn a verdict on cost",
}
_PRICED_AT_WORST = "dollars are only upper bounds, since --price gave no rates for the prompt cache"


class Stretches(NamedTuple):
    """Of one arm: the steps of each, and the fewest lives on any."""

    sizes: Sequence[int]
    lives: int


def described(
    arm: str,
    control: str,
    metric: str,
    clusters: Clusters,
    comparisons: int = 1,
    look: Look = ONLY_LOOK,
) -> Comparison:
    estimator = estimators.accuracy if is_share(metric) else estimators.cost
    return Comparison(
        **estimator(clusters, comparisons, look)._asdict(),
        arm=arm,
        control=control,
        metric=metric,
        verdict=None,
        tasks=clusters.tasks,
        clusters=len(clusters.sizes),
        arm_mean=clusters.mean(clusters.arm),
        control_mean=clusters.mean(clusters.control),
        level=1 - ALPHA / comparisons,
    )


def with_verdict(found: Comparison, terms: Terms) -> Comparison:
    if not found.interval and found.p is not None:
        return found.replace(verdict=estimators.verdict_by_sign(found.delta, found.p))
    margin = terms.registration.margin if found.metric == terms.registration.primary else None
    is_cost = not is_share(found.metric)
    return found.replace(
        verdict=estimators.verdict(found.interval, lower_is_better=is_cost, margin=margin)
    )


@dataclass(frozen=True)
class Referee:
    """Gives a verdict only where the trials can bear one."""

    terms: Terms
    stretches: Mapping[str, Stretches]
    """Of each arm that has lives."""
    partial: Mapping[str, Container[str]]
    """By metric, the arms whose figure leaves out some of their calls."""
    objection: str | None
    """Why no comparison of this run gets a verdict."""
    bound: Container[str] = ()
    """The arms whose dollars are upper bounds."""

    def judged(self, arm: str, control: str, metric: str, clusters: Clusters) -> Comparison:
        sharing = self.terms.sharing(arm, control, metric)
        found = described(arm, control, metric, clusters, sharing, self.terms.look)
        reason = (
            self.objection or self.lack_of_lives(arm, control, clusters) or _few_clusters(found)
        )
        if reason:
            return found.replace(reason=reason)
        if clusters.is_of_a_section or not is_share(metric):
            found = sign_flips.confirmed(found, clusters, sharing, self.terms.look)
        if metric == "cost" and (arm in self.bound or control in self.bound):
            return found.replace(reason=_PRICED_AT_WORST)
        judged, partial = with_verdict(found, self.terms), self.partial.get(metric, ())
        # More in the arm could undo a saving, and more in the control an excess.
        rests_on = {"helps": [arm], "hurts": [control], "equivalent": [arm, control]}
        is_open = any(each in partial for each in rests_on.get(judged.verdict or "", ()))
        return found.replace(reason=_NOT_WHOLE[metric]) if is_open else judged

    def lack_of_lives(self, arm: str, control: str, clusters: Clusters) -> str | None:
        for name, between in zip((arm, control), clusters.lives, strict=True):
            if name in self.stretches and (lack := _few_lives(name, self.stretches[name], between)):
                return lack
        return None


def _few_clusters(found: Comparison) -> str | None:
    """One cluster has no interval, and so can only be inconclusive."""
    if not 1 < found.clusters < FEWEST_CLUSTERS:
        return None
    return (
        f"a verdict needs {FEWEST_CLUSTERS} unrelated tasks or groups of tasks (clusters), "
        f"and there are {found.clusters}"
    )


def _few_lives(arm: str, stretches: Stretches, between: BetweenLives) -> str | None:
    sizes, lives = stretches
    if between.freedom >= freedom_needed(sizes):
        return None
    if lives >= (needed := lives_needed(sizes)):
        return f"too many trials of {arm} are missing or left out to tell how its lives differ"
    where = f" on each of {len(sizes)} stretches of tasks" if len(sizes) > 1 else ""
    long = f" of over {LONG_LIFE} steps" if max(sizes) > LONG_LIFE else ""
    return (
        f"one life of a memory can go very differently from the next, so a verdict needs "
        f"{count(needed, 'life', 'lives')}{long}{where}, and {arm} has {lives}"
    )
