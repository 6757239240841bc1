"""The charts of a report. An arm has a shape as well as a colour, and a result's direction has neither."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from outcome_bench.analysis.estimators import Interval
from outcome_bench.analysis.results import Comparison, OneLife, Report, is_share
from outcome_bench.report import need_wording, wording
from outcome_bench.report.charts import ARMS, INK, RULE, Chart, label
from outcome_bench.report.group_sections import slice_order

_MARKERS = "osD^vP"
_DASHES = ("solid", "dashed", "dashdot", "dotted")
_MOST_GROUPS, _MOST_DOTS = 40, 30
_Values = Sequence[float | None]


class _Estimate(NamedTuple):
    name: str
    arm: str
    value: float
    interval: Interval | None
    level: str


def deltas(report: Report) -> Iterator[Chart]:
    """One for each metric, the primary one first. All are against the one control."""
    for metric in dict.fromkeys([report.primary, *(c.metric for c in report.comparisons)]):
        wanted = (metric, report.control)
        if rows := [(c.arm, c) for c in report.comparisons if (c.metric, c.control) == wanted]:
            yield _changes(report, rows)


def of_sections(report: Report) -> Iterator[Chart]:
    """An ablation's effects on each metric, the primary one first, all in one arm's colour."""
    sections, arm = report.ablation.sections if report.ablation else (), report.arms[0].arm
    for effects in zip(*(each.effects for each in sections), strict=True):
        pairs = zip(sections, effects, strict=True)
        yield _changes(report, [(each.name, effect.replace(arm=arm)) for each, effect in pairs])


def by_group(report: Report, dimension: str) -> Iterator[Chart]:
    """The accuracy delta within each label of a dimension, unless it has only one."""
    wanted = (dimension, "correct")
    found = {(s.label, s.arm): s for s in report.slices if (s.dimension, s.metric) == wanted}
    order, several = slice_order(report, dimension), len(report.arms) > 2
    if 0 < len(order) <= _MOST_GROUPS:
        yield _changes(
            report, [(f"{n}, {arm}" if several else n, found[n, arm]) for n, arm in order]
        )


def accuracy_against_tokens(report: Report) -> Iterator[Chart]:
    arms = [arm for arm in report.arms if arm.tokens]

    def draw(axes: Axes) -> None:
        for arm in arms:
            colour, marker = _look(report, arm.arm)
            dot = arm.tokens or 0, arm.accuracy, marker
            axes.plot(*dot, color=colour, markersize=8, clip_on=False, label=label(arm.arm))
        axes.set(xlim=(0, 1.15 * max(arm.tokens or 0 for arm in arms)), ylim=(0, 1))
        axes.set(xlabel="tokens a trial", ylabel="accuracy")
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(PercentFormatter(1))

    if arms and not any("tokens" in report.unlike(arm.arm) for arm in arms):
        yield Chart("Accuracy against tokens", draw, 2.3, legend=[arm.arm for arm in arms])


def oracle_shares(report: Report) -> Iterator[Chart]:
    """One for each kind of need, on an axis from the control to the oracle."""
    for kind, words in need_wording.KINDS.items():
        if rows := [
            _Estimate(
                f"{s.arm}: {need_wording.share(s.share)}",
                s.arm,
                s.share,
                s.interval,
                wording.level(s),
            )
            for s in report.oracle_shares
            if s.kind == kind and s.share is not None
        ]:
            yield _shares(report, f"On {words}", rows)


def _shares(report: Report, caption: str, rows: Sequence[_Estimate]) -> Chart:
    ends = [0, 1, *(x for row in rows for x in (row.value, *(row.interval or ())))]
    low, high = min(ends), max(ends)
    margin = 0.08 * (high - low)

    def finish(axes: Axes) -> None:
        axes.axvline(1, color=RULE, linewidth=1, linestyle="dashed", zorder=0)
        if high - low < 4:
            axes.set_xticks([0, 0.5, 1])
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set_xlabel("0% is the control, and 100% the oracle")

    return _forest(report, caption, rows, (low - margin, high + margin), finish)


def looks(report: Report) -> Iterator[Chart]:
    """For each arm, the interval as it stood at each look."""
    history = report.looks.history if report.looks else ()
    for arm in dict.fromkeys(found.arm for look in history for found in look.comparisons):
        own = {look.number: c for look in history for c in look.comparisons if c.arm == arm}
        yield _over_looks(report, arm, own)


def _over_looks(report: Report, arm: str, own: Mapping[int, Comparison]) -> Chart:
    assert report.looks
    planned, (colour, marker) = report.looks.planned, _look(report, arm)
    scale, last = _scale(report.primary), max(own)

    def draw(axes: Axes) -> None:
        for number, found in own.items():
            if found.interval:
                low, high = (scale * end for end in found.interval)
                axes.vlines(number, low, high, color=colour, linewidth=2.5)
        axes.plot(
            list(own), [scale * c.delta for c in own.values()], marker, color=colour, markersize=8
        )
        if last < planned:
            axes.axvspan(last + 0.5, planned + 0.5, color=RULE, alpha=0.2, linewidth=0)
            middle = (last + planned + 1) / 2
            axes.text(
                middle,
                0.95,
                "not\ntaken",
                ha="center",
                va="top",
                transform=axes.get_xaxis_transform(),
            )
        axes.set(xlim=(0.5, planned + 0.5), xlabel="look")
        _with_amounts(axes, most_ticks=10)

    caption = f"{arm}: the change in {_measure(report.primary)}"
    return Chart(f"{caption}. Clear once its line leaves out 0", draw, 1.9)


def along_the_life(report: Report) -> Iterator[Chart]:
    curves = report.life.curves if report.life else ()
    if not curves:
        return

    def with_control(amounts: Mapping[str, Sequence[tuple[float, float]]]) -> dict[str, _Values]:
        lines: dict[str, _Values] = {arm: [x for x, _ in pairs] for arm, pairs in amounts.items()}
        return lines | {report.control: [theirs for _, theirs in max(amounts.values(), key=len)]}

    def chart(
        caption: str, lines: Mapping[str, _Values], dots: Mapping[str, int | None] = {}
    ) -> Iterator[Chart]:
        if lines := {arm: values for arm, values in lines.items() if any(values)}:
            yield _over_steps(report, caption, lines, dots)

    caption = f"Accuracy against {report.control}, in points: the mean up to each step"
    yield _over_steps(report, caption, {c.arm: _points_so_far(c.accuracy) for c in curves})
    yield from chart(
        "Tokens so far. A dot marks where a memory pays back",
        with_control({c.arm: c.tokens for c in curves}),
        dots={c.arm: c.pays_back for c in curves},
    )
    yield from chart("US dollars so far", with_control({c.arm: c.cost for c in curves}))
    yield from chart("Bytes in the store", {c.arm: c.store_bytes for c in curves})
    yield from chart("Seconds for a lookup", {c.arm: c.latency for c in curves})


def conventions_along_the_life(report: Report) -> Iterator[Chart]:
    if report.life and (kept := report.life.conventions):
        lines = {arm: [None if x is None else 100 * x for x in own] for arm, own in kept.items()}
        yield _over_steps(report, "Conventions kept at each step, in percent", lines)


def each_life(report: Report) -> Iterator[Chart]:
    """For each arm that has several, in accuracy and in conventions."""
    lives = report.life.lives if report.life else ()
    for arm in dict.fromkeys(each.arm for each in lives):
        own = [each for each in lives if each.arm == arm]
        yield _of_lives(report, own, "accuracy", [each.accuracy for each in own])
        if any(value is not None for each in own for value in each.conventions):
            yield _of_lives(report, own, "conventions", [each.conventions for each in own])


def _of_lives(
    report: Report, lives: Sequence[OneLife], metric: str, lines: Sequence[_Values]
) -> Chart:
    arm, of_all = lives[0].arm, lives[0].lives

    def draw(axes: Axes) -> None:
        for values in map(_points_so_far, lines):
            known, (colour, marker) = _known(values), _look(report, arm)
            axes.plot(known, color=colour, alpha=0.6, linewidth=1.3, marker=marker, markevery=[-1])
        axes.set_xlabel("step")
        _with_amounts(axes)

    which = "Each life" if len(lives) == of_all else f"The first {len(lives)} of the {of_all} lives"
    caption = f"{which} of {arm}: {metric} so far, in points against {report.control}"
    return Chart(caption, draw, 1.9)


def _points_so_far(deltas: _Values) -> list[float | None]:
    totals = accumulate(delta or 0 for delta in deltas)
    counts = accumulate(int(delta is not None) for delta in deltas)
    return [100 * total / n if n else None for total, n in zip(totals, counts, strict=True)]


def _over_steps(
    report: Report, caption: str, lines: Mapping[str, _Values], dots: Mapping[str, int | None] = {}
) -> Chart:
    def draw(axes: Axes) -> None:
        for number, (arm, values) in enumerate(lines.items()):
            (colour, _), known = _look(report, arm), _known(values)
            # A value between two gaps has no line.
            marker = "." if None in values and len(values) <= _MOST_DOTS else ""
            axes.plot(
                known, color=colour, linestyle=_DASHES[number % 4], marker=marker, label=label(arm)
            )
            if (step := dots.get(arm)) is not None:
                axes.plot(step, known[step], "o", color=colour, markersize=7)
        axes.set_xlabel("step")
        _with_amounts(axes)

    return Chart(caption, draw, 1.9, legend=list(lines))


def _known(values: _Values) -> list[float]:
    return [math.nan if value is None else value for value in values]


def _with_amounts(axes: Axes, most_ticks: int = 5) -> None:
    """Whole numbers along, and amounts upward from a line at zero."""
    axes.axhline(0, color=RULE, linewidth=1, zorder=0)
    axes.xaxis.set_major_locator(MaxNLocator(most_ticks, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    is_large = max(map(abs, axes.get_ylim())) >= 1000
    axes.yaxis.set_major_formatter(EngFormatter(sep="") if is_large else "{x:.3g}")


def _changes(report: Report, named: Sequence[tuple[str, Comparison]]) -> Chart:
    metric = named[0][1].metric
    scale = _scale(metric)
    rows = [
        _Estimate(
            f"{name}: {wording.change(metric, c.delta)}",
            c.arm,
            scale * c.delta,
            c.interval and (scale * c.interval[0], scale * c.interval[1]),
            wording.level(c),
        )
        for name, c in named
    ]
    reach = 1.08 * max(abs(x) for row in rows for x in (row.value, *(row.interval or ()))) or 1

    def finish(axes: Axes) -> None:
        axes.set_xlabel(f"change in {_measure(metric)}")
        axes.xaxis.set_major_locator(MaxNLocator(4, symmetric=True))
        if reach >= 1000:
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))

    better = "higher" if is_share(metric) else "lower"
    caption = f"{wording.metric_name(metric).capitalize()} ({better} is better)"
    # Zero is always in the middle, so that a loss and a gain of one size look alike.
    return _forest(report, caption, rows, (-reach, reach), finish)


def _forest(
    report: Report,
    caption: str,
    rows: Sequence[_Estimate],
    limits: Interval,
    finish: Callable[[Axes], None],
) -> Chart:
    labels = [label(row.name) for row in rows]
    places = list(accumulate(each.count("\n") + 2.2 for each in labels))  # In lines of text.

    low, high = limits
    start = low if -low > (high - low) / 4 else (high - low) / 50  # Clear of the line at zero.

    def draw(axes: Axes) -> None:
        for place, text, row in zip(places, labels, rows, strict=True):
            colour, marker = _look(report, row.arm)
            if row.interval:
                axes.hlines(place, *row.interval, color=colour, linewidth=2.5)
            axes.plot(row.value, place, marker, color=colour, markersize=8)
            axes.text(start, place - 0.45, text, ha="left", va="bottom")
        axes.axvline(0, color=RULE, linewidth=1, zorder=0)
        axes.spines["left"].set_visible(False)
        finish(axes)
        axes.set(xlim=limits, ylim=(places[-1] + 0.8, 0), yticks=[])

    levels = {row.level for row in rows if row.interval}
    return Chart(caption, draw, 0.2 * (places[-1] + 0.8), left=0.3, levels=levels)


def _scale(metric: str) -> int:
    return 100 if is_share(metric) else 1


def _measure(metric: str) -> str:
    unit = ", in points" * is_share(metric) + ", in US dollars a task" * (metric == "cost")
    return wording.metric_name(metric) + unit


def _look(report: Report, arm: str) -> tuple[str, str]:
    index = [each.arm for each in report.arms].index(arm)
    colour = INK if arm == report.control else ARMS[index % len(ARMS)]
    return colour, _MARKERS[index % len(_MARKERS)]
