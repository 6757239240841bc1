"""O'Brien and Fleming's bounds, which let a run look at its result several times at one error rate.

Without an effect, the sum of the differences is a random walk with a step for each look. The bounds
are a level fence for that walk, set so that it gets out with the chance of the error rate.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

_FAR = 8
"""A last bound beyond this is crossed less than once in 10¹⁴ runs."""
_ROUNDING = 1e-12
_quadrature = functools.cache(np.polynomial.legendre.leggauss)


class Look(NamedTuple):
    """One of several, after equal shares of a run. By default the only one, at its end."""

    number: int = 1
    of: int = 1

    def tail(self, error_rate: float) -> float:
        """The error rate of an interval at this look, if all the looks together have `error_rate`."""
        if self.of == 1:
            return error_rate
        return 2 * float(ndtr(-bounds(error_rate, self.of)[self.number - 1]))

    def bound(self, error_rate: float) -> float:
        """What stands for z at this look."""
        return z_at(self.tail(error_rate))

    def overall(self, tail: float) -> float:
        """The reverse of `tail`: from the p of a single test, one that allows for all the looks."""
        if self.of == 1:
            return tail
        return _crossing(z_at(tail) * math.sqrt(self.number / self.of), self.of)


ONLY_LOOK = Look()


def z_at(error_rate: float) -> float:
    return -float(ndtri(error_rate / 2))


@functools.cache
def bounds(error_rate: float, looks: int) -> tuple[float, ...]:
    """What stands for z at each look. For 5% and five looks: 4.56, 3.23, 2.63, 2.28 and 2.04."""
    low, high = z_at(error_rate), z_at(error_rate / looks)
    while high - low > _ROUNDING:
        middle = (low + high) / 2
        low, high = (middle, high) if _crossing(middle, looks) > error_rate else (low, middle)
    return tuple(high * math.sqrt(looks / number) for number in range(1, looks + 1))


def _crossing(last_bound: float, looks: int) -> float:
    """The chance that the walk is outside its fence at any look, by Armitage's recursion."""
    fence = last_bound * math.sqrt(looks)
    if last_bound > _FAR:  # The sum over the looks is never too small, and here near enough.
        return float(2 * ndtr(-fence / np.sqrt(np.arange(1, looks + 1))).sum())
    places, widths = (fence * each for each in _quadrature(16 * math.ceil(1 + fence / 4)))
    from_here = ndtr(places - fence) + ndtr(-places - fence)
    step = _normal(places[:, None] - places) * widths[:, None]
    inside, chance = _normal(places) * widths, 2 * float(ndtr(-fence))
    for _ in range(looks - 1):
        chance += float(inside @ from_here)
        inside = step @ inside
    return min(1.0, float(f"{chance:.12g}"))  # Later digits depend on the number of threads.


def _normal(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.exp(-np.square(values) / 2) / math.sqrt(2 * math.pi)
