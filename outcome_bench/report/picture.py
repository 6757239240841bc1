"""The headline picture as a file of its own, for a paper or a README."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from outcome_bench.analysis.results import Report, is_share
from outcome_bench.base.text import printable
from outcome_bench.report import wording
from outcome_bench.report.headlines import Gauge, Headline, headlines, sides

_WITHOUT, _WITH, _INK, _FAINT = "#b4bcc5", "#56a0d3", "#1c2127", "#59626d"
_WIDTH, _ROW, _LINE = 9.0, 1.4, 0.2  # Inches.
_STYLE: Any = {
    "svg.hashsalt": "outcome-bench",
    "pdf.fonttype": 42,  # Journals refuse the default, Type 3.
    "text.parse_math": False,
    "figure.constrained_layout.w_pad": 0.12,
    "figure.constrained_layout.h_pad": 0.06,
    "font.size": 9.5,
    "text.color": _INK,
}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def as_picture(report: Report, about: Sequence[str], format: str) -> bytes:
    """The same report gives the same bytes."""
    with matplotlib.rc_context(_STYLE):
        figure = (_of_sections if report.ablation else _of_arms)(report, about)
        buffer = io.BytesIO()
        figure.savefig(buffer, format=format, dpi=200, metadata=_UNDATED[format])
    return buffer.getvalue()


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


def _of_sections(report: Report, about: Sequence[str]) -> Figure:
    """A line for each section of an ablation."""
    assert report.ablation
    sections, first = report.ablation.sections, report.ablation.first
    title, scale = _wrapped(report.summary, 100), 100 if is_share(first.metric) else 1
    height = _ROW + _LINE * (title.count("\n") + 1.5 * len(sections))
    figure = Figure(figsize=(_WIDTH, height), layout="constrained", facecolor="white")
    figure.suptitle(title, x=0.013, ha="left", fontweight="bold", fontsize=10)
    axes = figure.subplots()
    for place, found in enumerate(each.effects[0] for each in sections):
        if found.interval:
            low, high = found.interval
            axes.hlines(place, scale * low, scale * high, color=_WITH, linewidth=3)
        axes.plot(scale * found.delta, place, "o", color=_INK)
    axes.axvline(0, color=_FAINT, linewidth=0.8, linestyle="dashed")
    labels = [printable(f"{each.name}: {each.advice or 'no verdict'}") for each in sections]
    axes.set_yticks(range(len(sections)), labels)
    axes.set(ylim=(len(sections) - 0.5, -0.5), facecolor="#f4f5f7")
    axes.set_xlabel(f"change in {wording.metric_name(first.metric)} ({wording.unit(first.metric)})")
    axes.spines[:].set_visible(False)
    caption = f"{', '.join([*about, *wording.size(report)])}. A line is the {wording.level(first)} interval."
    figure.supxlabel(_wrapped(caption, 135), x=0.013, ha="left", color=_FAINT, fontsize=8.5)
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
        axes.plot(gauge.ends, [1, 1], color=_INK, marker="|", markersize=8, clip_on=False)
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
