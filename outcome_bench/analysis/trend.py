"""Does memory help more, or less, the older the fact is?"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from outcome_bench.analysis.estimators import ALPHA
from outcome_bench.analysis.results import AgeTrend

FEWEST_CLUSTERS = 10
"""With fewer, cluster-robust errors of a slope are far too small."""


def age_trend(
    arm: str, control: str, ages: ArrayLike, clusters: ArrayLike, differences: ArrayLike
) -> AgeTrend | None:
    """A regression of each task's accuracy difference on the age of its fact, with CR1 errors."""
    names, groups = np.unique(clusters, return_inverse=True)
    if len(names) < FEWEST_CLUSTERS or len(np.unique(ages)) < 3 or len(np.unique(differences)) < 2:
        return None
    years = np.asarray(ages) / 365.25
    if np.ptp(years) < 1:  # A few days would be blown up to thousands of points a year.
        return None
    from statsmodels.regression.linear_model import OLS  # It takes most of a second.

    fit = OLS(np.asarray(differences), np.column_stack([np.ones_like(years), years])).fit(
        cov_type="cluster", cov_kwds={"groups": groups}
    )
    # Rounding can take a variance of zero below it, where `conf_int` would give NaN.
    slope, se = fit.params[1], np.sqrt(max(0.0, fit.cov_params()[1, 1]))
    reach = stdtrit(fit.df_resid_inference, 1 - ALPHA / 2) * se
    return AgeTrend(
        arm=arm,
        control=control,
        per_year=slope,
        interval=(slope - reach, slope + reach),
        tasks=len(groups),
    )
