"""The figures that every part of a report is made of."""

from outcome_bench.analysis.estimators import Interval, Verdict
from outcome_bench.base.record import Record


def is_share(metric: str) -> bool:
    """Whether a metric lies between 0 and 1. Any other is a cost."""
    is_a_score = metric.startswith("field:") or metric.endswith(("_score", "_rate"))
    return is_a_score or metric in ("correct", "conventions")


class Comparison(Record):
    """One metric of one arm against its control."""

    arm: str
    control: str
    metric: str
    delta: float
    se: float | None
    interval: Interval | None
    ratio: float | None
    ratio_interval: Interval | None
    p: float | None
    verdict: Verdict | None
    """None for a slice, and wherever the trials cannot bear one."""
    tasks: int
    clusters: int
    arm_mean: float
    control_mean: float
    level: float
    """The confidence level of the intervals, after Bonferroni's correction."""
    reason: str | None
    """Why it has no verdict, or else why it has no interval, or one that was stretched to zero."""

    @property
    def is_decidable(self) -> bool:
        """Whether its trials could have shown a gain or a loss. One cluster is always inconclusive."""
        return bool(self.verdict) and self.clusters > 1


class Slice(Comparison):
    """A comparison within one family, class, corpus, checkpoint or age. It only describes."""

    dimension: str
    label: str


class Rate(Record):
    hits: int
    cases: int
