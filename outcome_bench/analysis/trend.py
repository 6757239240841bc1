"""Does memory help more, or less, the older the fact is?"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from outcome_bench.analysis.estimators import ALPHA
from outcome_bench.analysis.results import AgeTrend

FEWEST_CLUSTERS = 10
"""With fewer, cluster-robust errors of a slope are far too small."""


def age_trend(
    arm: str,
    control: str,
    ages: ArrayLike,
    clusters: ArrayLike,
    differences: ArrayLike,
) -> AgeTrend | None:
    """A regression of each task's accuracy difference on the age of its fact, with CR1 errors.

    statsmodels gives the same, and the tests check that, but it takes seconds to import.
    """
    groups = np.unique(clusters, return_inverse=True)[1]
    tasks, count = len(groups), int(groups.max()) + 1
    if count < FEWEST_CLUSTERS or len(np.unique(ages)) < 3 or len(np.unique(differences)) < 2:
        return None
    x, y = ((each - each.mean()) for each in (np.asarray(ages) / 365.25, np.asarray(differences)))
    slope = (x * y).sum() / (x * x).sum()
    scores = np.bincount(groups, x * (y - slope * x))
    correction = count / (count - 1) * (tasks - 1) / (tasks - 2)
    se = np.sqrt(correction * (scores**2).sum()) / (x * x).sum()
    reach = stdtrit(count - 1, 1 - ALPHA / 2) * se
    return AgeTrend(
        arm=arm,
        control=control,
        per_year=slope,
        interval=(slope - reach, slope + reach),
        tasks=tasks,
    )
