"""The report's figures, as inline SVG that takes its colours from the page."""

import io
import math
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from outcome_bench.analysis.results import Comparison, Report, is_share
from outcome_bench.base.text import printable
from outcome_bench.report import wording
from outcome_bench.report.group_sections import slice_order

# These stand in for CSS variables, which follow the page from light to dark. An arm has a shape as
# well as a colour, and a result's direction has neither.
_INK, _RULE = "#010101", "#020202"
_ARMS = tuple(f"#03030{n}" for n in range(6))
_VARIABLES = {_INK: "ink", _RULE: "rule"} | {colour: f"arm{n}" for n, colour in enumerate(_ARMS)}
_MARKERS = "osD^vP"
_DASHES = ("solid", "dashed", "dashdot", "dotted")
_Lines = dict[str, Sequence[float | None]]
_WIDTH = 4.4  # Inches. At 72 to the inch, that is readable on a phone without zooming.
_LINE = 32  # Characters, of which even wide ones fit that width.
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "outcome-bench",
    "text.parse_math": False,
    "font.size": 10.5,
    "axes.edgecolor": _RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    **dict.fromkeys(
        ("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), _INK
    ),
    **dict.fromkeys(("xtick.color", "ytick.color"), _RULE),
}


class Plot(NamedTuple):
    caption: str
    svg: str


def deltas(report: Report) -> Iterator[Plot]:
    """A forest plot for each metric, the primary one first. All are against the one control."""
    metrics = dict.fromkeys([report.primary, *(c.metric for c in report.comparisons)])
    for metric in metrics:
        wanted = (metric, report.control)
        if rows := [(c.arm, c) for c in report.comparisons if (c.metric, c.control) == wanted]:
            better = "higher" if is_share(metric) else "lower"
            caption = f"{wording.metric_name(metric).capitalize()} ({better} is better)"
            yield Plot(caption, _forest(report, rows))


def of_sections(report: Report) -> str:
    """An ablation's effects on the primary metric, all in one arm's colour."""
    assert report.ablation
    arm = report.arms[0].arm
    return _forest(
        report, [(each.name, each.effects[0].replace(arm=arm)) for each in report.ablation.sections]
    )


def by_group(report: Report, dimension: str) -> str:
    """The accuracy delta within each label of a dimension; empty if it has only one."""
    found = {
        (s.label, s.arm): s
        for s in report.slices
        if (s.dimension, s.metric) == (dimension, "correct")
    }
    order, several = slice_order(report, dimension), len(report.arms) > 2
    rows = [(f"{label}, {arm}" if several else label, found[label, arm]) for label, arm in order]
    return _forest(report, rows) if 0 < len(rows) <= 40 else ""


def accuracy_against_tokens(report: Report) -> str:
    arms = [arm for arm in report.arms if arm.tokens]
    if not arms or any("tokens" in report.unlike(arm.arm) for arm in arms):
        return ""
    with matplotlib.rc_context(_STYLE):
        figure, axes = _canvas(2.3, left=0.75, top=_room_for([arm.arm for arm in arms]))
        for arm in arms:
            colour, marker = _look(report, arm.arm)
            axes.plot(
                arm.tokens or 0,
                arm.accuracy,
                marker,
                color=colour,
                markersize=8,
                clip_on=False,
                label=_label(arm.arm),
            )
        axes.set(xlim=(0, 1.15 * max(arm.tokens or 0 for arm in arms)), ylim=(0, 1))
        axes.set(xlabel="tokens a trial", ylabel="accuracy")
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        _legend(axes)
        return _svg(figure)


def along_the_life(report: Report) -> Iterator[Plot]:
    assert report.life
    curves = report.life.curves

    def with_control(amounts: Mapping[str, Sequence[tuple[float, float]]]) -> _Lines:
        lines: _Lines = {arm: [ours for ours, _ in pairs] for arm, pairs in amounts.items()}
        return lines | {report.control: [theirs for _, theirs in max(amounts.values(), key=len)]}

    def plot(caption: str, lines: _Lines, dots: Mapping[str, int | None] = {}) -> Iterator[Plot]:
        if lines := {arm: values for arm, values in lines.items() if any(values)}:
            yield Plot(caption, _over_steps(report, lines, dots))

    accuracy: _Lines = {c.arm: _points_so_far(c.accuracy) for c in curves}
    caption = f"Accuracy against {report.control}, in points: the mean up to each step"
    yield Plot(caption, _over_steps(report, accuracy))
    yield from plot(
        "Tokens so far. A dot marks where a memory pays back",
        with_control({c.arm: c.tokens for c in curves}),
        dots={c.arm: c.pays_back for c in curves},
    )
    yield from plot("US dollars so far", with_control({c.arm: c.cost for c in curves}))
    yield from plot("Bytes in the store", {c.arm: c.store_bytes for c in curves})
    yield from plot("Seconds for a lookup", {c.arm: c.latency for c in curves})


def _points_so_far(deltas: Sequence[float | None]) -> list[float | None]:
    totals = accumulate(delta or 0 for delta in deltas)
    counts = accumulate(int(delta is not None) for delta in deltas)
    return [100 * total / n if n else None for total, n in zip(totals, counts, strict=True)]


def _over_steps(report: Report, lines: _Lines, dots: Mapping[str, int | None] = {}) -> str:
    with matplotlib.rc_context(_STYLE):
        figure, axes = _canvas(1.9, left=0.75, top=_room_for(list(lines)))
        for number, (arm, values) in enumerate(lines.items()):
            colour, _ = _look(report, arm)
            known = [math.nan if value is None else value for value in values]
            axes.plot(known, color=colour, linestyle=_DASHES[number % 4], label=_label(arm))
            if (step := dots.get(arm)) is not None:
                axes.plot(step, known[step], "o", color=colour, markersize=7)
        axes.axhline(0, color=_RULE, linewidth=1, zorder=0)
        axes.set_xlabel("step")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        is_large = max(map(abs, axes.get_ylim())) >= 1000
        axes.yaxis.set_major_formatter(EngFormatter(sep="") if is_large else "{x:.3g}")
        _legend(axes)
        return _svg(figure)


def _columns(labels: Sequence[str]) -> int:
    return 2 if max(map(len, labels)) <= _LINE // 3 else 1


def _room_for(names: Sequence[str]) -> float:
    """The height of a legend."""
    lines = sum(_label(name).count("\n") + 1 for name in names)
    return 0.15 + 0.25 * math.ceil(lines / _columns(names))


def _legend(axes: Axes) -> None:
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(-0.1, 1.02),
        ncols=_columns(axes.get_legend_handles_labels()[1] or [""]),
        frameon=False,
        borderpad=0,
        handletextpad=0.3,
    )


def _forest(report: Report, rows: Sequence[tuple[str, Comparison]]) -> str:
    metric = rows[0][1].metric
    scale = 100 if is_share(metric) else 1
    reach = 1.08 * scale * max(abs(x) for _, c in rows for x in (c.delta, *(c.interval or ()))) or 1
    labels = [_label(f"{name}: {wording.change(metric, c.delta)}") for name, c in rows]
    places = list(accumulate(label.count("\n") + 2.2 for label in labels))  # In lines of text.
    with matplotlib.rc_context(_STYLE):
        figure, axes = _canvas(0.2 * (places[-1] + 0.8), left=0.3, top=0.05)
        for place, label, (_, found) in zip(places, labels, rows, strict=True):
            colour, marker = _look(report, found.arm)
            if found.interval:
                low, high = found.interval
                axes.hlines(place, scale * low, scale * high, color=colour, linewidth=2.5)
            axes.plot(scale * found.delta, place, marker, color=colour, markersize=8)
            axes.text(-reach, place - 0.45, label, ha="left", va="bottom")
        axes.axvline(0, color=_RULE, linewidth=1, zorder=0)
        # Zero is always in the middle, so that a loss and a gain of one size look alike.
        axes.set(xlim=(-reach, reach), ylim=(places[-1] + 0.8, 0), yticks=[])
        unit = ", in points" * is_share(metric) + ", in US dollars a task" * (metric == "cost")
        axes.set_xlabel(f"change in {wording.metric_name(metric)}{unit}")
        axes.spines["left"].set_visible(False)
        axes.xaxis.set_major_locator(MaxNLocator(4, symmetric=True))
        if reach >= 1000:
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        return _svg(figure)


def _canvas(height: float, left: float, top: float) -> tuple[Figure, Axes]:
    """Margins are fixed, in inches: working them out takes longer than drawing."""
    total = height + 0.55 + top
    figure = Figure(figsize=(_WIDTH, total))
    return figure, figure.add_axes(
        (left / _WIDTH, 0.55 / total, 1 - (left + 0.3) / _WIDTH, height / total)
    )


def _look(report: Report, arm: str) -> tuple[str, str]:
    index = [each.arm for each in report.arms].index(arm)
    colour = _INK if arm == report.control else _ARMS[index % len(_ARMS)]
    return colour, _MARKERS[index % len(_MARKERS)]


def _label(text: str) -> str:
    return textwrap.fill(printable(text), _LINE)


def _svg(figure: Figure) -> str:
    buffer = io.StringIO()
    figure.savefig(
        buffer,
        format="svg",
        transparent=True,
        metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")),
    )
    svg = buffer.getvalue()
    svg = re.sub(r'\s(width|height)="[\d.]+pt"', "", svg[svg.index("<svg") :], count=2)
    # Its style would apply to the whole page.
    svg = re.sub(r"<style.*?</style>", "", svg, count=1, flags=re.S)
    return re.sub(r"(?<=: )#0[123]0[123]0\d", lambda found: f"var(--{_VARIABLES[found[0]]})", svg)
