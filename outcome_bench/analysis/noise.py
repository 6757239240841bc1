"""Where the variance of an accuracy delta lies, and what a larger run would detect."""

import math
from collections.abc import Sequence

from outcome_bench.analysis import estimators
from outcome_bench.analysis.comparisons import Referee
from outcome_bench.analysis.estimators import Clusters
from outcome_bench.analysis.results import Noise
from outcome_bench.analysis.sufficiency import LONG_LIFE


def noise_of(
    referee: Referee,
    clusters: Clusters,
    arm: str,
    control: str,
    between_repeats: float | None,
    in_a_mean: float | None,
) -> Noise | None:
    """The last four are a row of noise.sql."""
    if clusters.variance is None or referee.lack_of_lives(arm, control, clusters):
        return None
    between_tasks = max(0.0, clusters.tasks * clusters.variance - (in_a_mean or 0))
    sizes = referee.stretches[arm].sizes if arm in referee.stretches else [clusters.tasks]

    look = referee.terms.look  # A design has all its planned tasks, wherever this run stopped.

    def detectable(*, tasks: int = 1, repeats: int = 1) -> float:
        """With so many times the tasks, and the repeats."""
        return estimators.detectable(
            between_tasks,
            in_a_mean or 0,
            tasks * clusters.tasks * look.of // look.number,
            repeats,
            clusters.typical_size,
            referee.terms.sharing(arm, control, "correct"),
            [each.times(repeats * _more_stretches(sizes, tasks)) for each in clusters.lives],
            look.of,
        )

    return Noise(
        arm=arm,
        control=control,
        between_tasks=None if between_repeats is None else between_tasks,
        between_repeats=between_repeats,
        detectable=detectable(),
        with_twice_the_tasks=detectable(tasks=2),
        with_twice_the_repeats=None if in_a_mean is None else detectable(repeats=2),
    )


def _more_stretches(sizes: Sequence[int], factor: int) -> float:
    """By what factor the stretches grow at least, if the tasks do. A longer life is still one life."""
    needed = math.ceil(factor * sum(sizes) / max(LONG_LIFE, *sizes))
    return max(1, needed / len(sizes))
