"""The figures that `export --figure` names, each of which is also in the page."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from outcome_bench.analysis.results import Report
from outcome_bench.report import plots
from outcome_bench.report.charts import Chart

HEADLINE = "headline"
_DESCRIBES = "Later tasks are also different tasks, so this only describes."


class Kind(NamedTuple):
    title: str
    charts: Callable[[Report], Iterator[Chart]]
    note: str
    """How to read it, away from the page."""


FIGURES = {
    "deltas": Kind(
        "The change that each arm made",
        plots.deltas,
        "Where a line reaches zero, the change could be chance.",
    ),
    "share": Kind(
        "The share of the oracle's gain that each arm delivered",
        plots.oracle_shares,
        "The oracle is told the choices.",
    ),
    "conventions": Kind("Conventions along a life", plots.conventions_along_the_life, _DESCRIBES),
    "lives": Kind(
        "Each life by itself",
        plots.each_life,
        "A line is one life. The verdict's interval allows for how far apart they end.",
    ),
    "curves": Kind("Along the life", plots.along_the_life, _DESCRIBES),
    "sections": Kind(
        "The effect of each part",
        plots.of_sections,
        "Where a line reaches zero, the effect could be chance.",
    ),
    "looks": Kind(
        "The result at each planned look",
        plots.looks,
        "A line is the interval. Early ones are wider, so that all together have the error rate of one.",
    ),
}
