"""One section's effect, from trials that shared out all of them. docs/method.md has the formulas."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from outcome_bench.analysis.estimators import Clusters, Vector

CLUSTERS_TO_FIT_A_SECTION = 4
"""With fewer, fitting the other sections costs more precision than it gains."""


class Pairs(NamedTuple):
    """One metric of each task, in both arms."""

    metric: str
    clusters: NDArray[np.int32]
    signs: NDArray[np.float64]
    """By task and section: 1 if the first arm got it, and -1 if the second did."""
    of_first: Vector
    of_second: Vector


def with_and_without(section: int, within: Pairs, without: Pairs | None = None) -> Clusters:
    """The trials that had a section, from 0, as the arm. Those that lacked it are the control.

    Those take their values from `without`, if it is given.
    """
    without, signs = without or within, within.signs
    own, sections = signs[:, section], signs.shape[1]
    had = np.where(own > 0, within.of_first, within.of_second)
    lacked = np.where(own > 0, without.of_second, without.of_first)
    units, shift, fitted = len(np.unique(within.clusters)), np.zeros(len(own)), 0
    if units >= CLUSTERS_TO_FIT_A_SECTION * sections and np.linalg.matrix_rank(signs) == sections:
        shift, fitted = (
            _net(section, signs, own * (had - lacked), units) - (had - lacked),
            sections - 1,
        )
    clusters = Clusters.of_tasks(within.clusters, had + shift / 2, lacked - shift / 2)
    return replace(clusters, is_of_a_section=True, fitted=fitted)


def _net(section: int, signs: NDArray[np.float64], differences: Vector, units: int) -> Vector:
    """What each task shows of one section, once the others are fitted and taken out.

    Left in, a large effect would pass for noise in every other section's interval.
    """
    weights = np.linalg.pinv(signs)
    effects = weights @ differences
    residuals = differences - signs @ effects
    # A fit makes its own residuals too small.
    spread = len(differences) * math.sqrt((units - 1) / (units - len(effects)))
    net: Vector = effects[section] + spread * weights[section] * residuals
    return net
