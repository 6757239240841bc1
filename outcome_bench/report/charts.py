"""A chart is drawn once, whether it goes into the page or into a file."""

import io
import math
import re
import textwrap
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from outcome_bench.base.text import printable

# In the page, each colour becomes a CSS variable, which follows it from light to dark.
INK, RULE = "#1c2127", "#9aa3ad"
ARMS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_VARIABLES = {INK: "ink", RULE: "rule"} | {colour: f"arm{n}" for n, colour in enumerate(ARMS)}
WIDTH = 4.4  # Inches. At 72 to the inch, that is readable on a phone without zooming.
_RIGHT, _BELOW = 0.3, 0.55
_LINE = 32  # Characters, of which even wide ones fit that width.
STYLE: Any = {
    "svg.hashsalt": "outcome-bench",
    "text.parse_math": False,
    "font.size": 10.5,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), RULE),
}


class Chart(NamedTuple):
    """Margins are fixed, in inches: working them out takes longer than drawing."""

    caption: str
    draw: Callable[[Axes], None]
    height: float
    left: float = 0.75
    legend: Sequence[str] = ()
    """The names in it, which need room above."""
    levels: Collection[str] = ()
    """Of its intervals."""

    @property
    def whole_height(self) -> float:
        lines = sum(label(name).count("\n") + 1 for name in self.legend)
        above = 0.15 + 0.25 * math.ceil(lines / self._columns) if lines else 0.1
        return above + self.height + _BELOW

    @property
    def _columns(self) -> int:
        return 2 if max(map(len, self.legend)) <= _LINE // 3 else 1

    def put_on(
        self, figure: FigureBase, size: tuple[float, float], corner: tuple[float, float]
    ) -> None:
        """With its lower left corner so many inches from that of a figure of `size`."""
        (x, y), (width, height) = corner, size
        axes = figure.add_axes(
            (
                (x + self.left) / width,
                (y + _BELOW) / height,
                (WIDTH - self.left - _RIGHT) / width,
                self.height / height,
            )
        )
        self.draw(axes)
        if self.legend:
            axes.legend(
                loc="lower left",
                bbox_to_anchor=(-0.1, 1.02),
                ncols=self._columns,
                frameon=False,
                borderpad=0,
                handletextpad=0.3,
            )


def label(text: str) -> str:
    return textwrap.fill(printable(text), _LINE)


def inline(chart: Chart) -> str:
    """As SVG that takes its colours and its font from the page."""
    buffer, size = io.StringIO(), (WIDTH, chart.whole_height)
    with matplotlib.rc_context(STYLE | {"svg.fonttype": "none"}):
        chart.put_on(figure := Figure(figsize=size), size, (0, 0))
        unsigned = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(buffer, format="svg", transparent=True, metadata=unsigned)
    svg = buffer.getvalue()
    svg = re.sub(r'\s(width|height)="[\d.]+pt"', "", svg[svg.index("<svg") :], count=2)
    # Its style would apply to the whole page.
    svg = re.sub(r"<style.*?</style>", "", svg, count=1, flags=re.S)
    colours = rf"(?<=: )(?:{'|'.join(_VARIABLES)})(?=[^<>]*>)"
    return re.sub(colours, lambda found: f"var(--{_VARIABLES[found[0]]})", svg)
