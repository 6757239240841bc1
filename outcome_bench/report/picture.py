"""A figure as a file of its own, for a paper or a README."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from outcome_bench.analysis.results import Report
from outcome_bench.base.text import printable
from outcome_bench.errors import InputError
from outcome_bench.report import wording
from outcome_bench.report.charts import INK, STYLE, WIDTH, Chart
from outcome_bench.report.figures import FIGURES, HEADLINE
from outcome_bench.report.headlines import Gauge, Headline, headlines, sides

_WITHOUT, _WITH, _FAINT = "#b4bcc5", "#56a0d3", "#59626d"
_WIDTH, _ROW, _LINE, _MARGIN = 9.0, 1.4, 0.2, 0.12  # Inches.
_STYLE: Any = STYLE | {"pdf.fonttype": 42}  # Journals refuse the default, Type 3.
_OF_ARMS = {
    "figure.constrained_layout.w_pad": 0.12,
    "figure.constrained_layout.h_pad": 0.06,
    "font.size": 9.5,
}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def as_picture(report: Report, about: Sequence[str], format: str, name: str | None = None) -> bytes:
    """The same report gives the same bytes."""
    found = {each: list(kind.charts(report)) for each, kind in FIGURES.items()}
    names = [HEADLINE, *filter(found.get, found)]
    if (name := name or HEADLINE) not in names:
        raise InputError(
            f"This report has no figure {name}. Give --figure one of {', '.join(names)}."
        )
    if name == HEADLINE and not report.ablation:
        with matplotlib.rc_context(_STYLE | _OF_ARMS):
            return _saved(_of_arms(report, about), format)
    if name == HEADLINE:
        kind, charts = FIGURES["sections"]._replace(title=report.summary), found["sections"][:1]
    else:
        kind, charts = FIGURES[name], found[name]
    levels = ", ".join(sorted({level for chart in charts for level in chart.levels}))
    said = [
        f"{', '.join([*about, *wording.size(report)])}.",
        f"A line is the interval ({levels})." * bool(levels),
        kind.note,
        report.scope,
    ]
    with matplotlib.rc_context(_STYLE):
        return _saved(_of_charts(kind.title, charts, " ".join(filter(None, said))), format)


def _saved(figure: Figure, format: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=format, dpi=200, metadata=_UNDATED[format])
    return buffer.getvalue()


def _of_charts(title: str, charts: Sequence[Chart], caption: str) -> Figure:
    """Two in a row, each under its own caption."""
    columns = min(2, len(charts))
    title, caption = _wrapped(title, 44 * columns), _wrapped(caption, 60 * columns)
    rows = [charts[at : at + columns] for at in range(0, len(charts), columns)]
    heads = [[_wrapped(each.caption, 50) for each in row] for row in rows]
    heights = [
        max(map(_height, own)) + max(each.whole_height for each in row) + _MARGIN
        for row, own in zip(rows, heads, strict=True)
    ]
    size = columns * WIDTH, _height(title) + sum(heights) + _height(caption) + _MARGIN
    figure = Figure(figsize=size, facecolor="white")

    def write(x: float, y: float, text: str, **style: Any) -> None:
        figure.text((x + _MARGIN) / size[0], y / size[1], text, va="top", **style)

    write(0, top := size[1] - _MARGIN, title, fontweight="bold", fontsize=10.5)
    top -= _height(title)
    for row, own, height in zip(rows, heads, heights, strict=True):
        for column, (chart, head) in enumerate(zip(row, own, strict=True)):
            write(column * WIDTH, top, head, fontsize=9.5)
            chart.put_on(figure, size, (column * WIDTH, top - height + _MARGIN))
        top -= height
    write(0, top, caption, color=_FAINT, fontsize=8.5)
    return figure


def _height(text: str) -> float:
    return 0.85 * _LINE * (text.count("\n") + 1) + _MARGIN


def _of_arms(report: Report, about: Sequence[str]) -> Figure:
    """A row for each arm, and a panel for each metric."""
    found = headlines(report)
    titles = [_wrapped(each.sentence, 100) for each in found]
    heights = [_ROW + _LINE * (title.count("\n") + 1) for title in titles]
    caption = _wrapped(_caption(report, about, found), 135)
    heights.append(_LINE * (caption.count("\n") + 1.5))
    figure = Figure(figsize=(_WIDTH, sum(heights)), layout="constrained", facecolor="white")
    *rows, foot = figure.subfigures(len(heights), 1, squeeze=False, height_ratios=heights).flat
    for row, title, headline in zip(rows, titles, found, strict=True):
        row.suptitle(title, x=0.013, ha="left", fontweight="bold", fontsize=10)
        panels = row.subplots(1, len(headline.gauges), squeeze=False)[0]
        for axes, gauge in zip(panels, headline.gauges, strict=True):
            _draw(axes, gauge, sides(report, headline.arm))
    foot.text(0.013, 0.9, caption, va="top", color=_FAINT, fontsize=8.5)
    return figure


def _draw(axes: Axes, gauge: Gauge, names: tuple[str, str]) -> None:
    found = gauge.found
    bars = [
        (f"{names[0]} {gauge.without}", found.control_mean, _WITHOUT),
        (f"{names[1]} {gauge.within}", found.arm_mean, _WITH),
    ]
    if gauge.oracle is not None:
        bars.append((f"oracle {gauge.oracle:.1%}", gauge.oracle, _WITHOUT))
    labels, amounts, colours = zip(*bars, strict=True)
    axes.barh(range(len(bars)), amounts, 0.7, color=colours)
    axes.axvline(found.control_mean, color=_FAINT, linewidth=0.8, linestyle="dashed")
    if gauge.ends:
        axes.plot(gauge.ends, [1, 1], color=INK, marker="|", markersize=8, clip_on=False)
    axes.set_yticks(range(len(bars)), [_wrapped(label, 20) for label in labels])
    axes.set(xlim=(0, gauge.top), ylim=(len(bars) - 0.5, -0.5), xticks=[], facecolor="#f4f5f7")
    axes.set_title(gauge.title, loc="left", fontsize=9.5)
    axes.set_xlabel(f"{gauge.change}\n{gauge.reading}", loc="right", color=_FAINT, fontsize=8.5)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _caption(report: Report, about: Sequence[str], found: Sequence[Headline]) -> str:
    levels = sorted({wording.level(gauge.found) for each in found for gauge in each.gauges})
    return (
        f"{' '.join(report.differences)} {', '.join([*about, *wording.size(report)])}. "
        f"A whisker is the interval of the change ({', '.join(levels)}). "
        f"Where it reaches the dashed line, the change could be chance. {report.scope}"
    )


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(printable(text).strip(), width)
