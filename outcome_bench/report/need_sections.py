"""The sections about conventions and settled decisions."""

from collections import defaultdict
from dataclasses import replace

from outcome_bench.analysis.results import Report
from outcome_bench.records.section import Section
from outcome_bench.report.causes import MISTAKES, OF_A_NEED, about_convention
from outcome_bench.report.links import counted
from outcome_bench.report.need_wording import KINDS, ONCE_SAID, ends, rate, rate_of, share
from outcome_bench.report.wording import MISSING, figure, percent, sentence

SHARES = "share"
"""The dimension of the section that has their figure."""
_COLUMNS = {
    "Kept": "out of the times that one applied. A decision is kept if its task's tests pass",
    **{label.capitalize(): meaning for label, meaning in MISTAKES.items()},
}
_COLUMNS["Did it again"] += ". The control hears the same and forgets, so it gives the base rate"


def oracle_shares(report: Report) -> Section:
    rows = (
        {
            "On": KINDS[found.kind],
            "Arm": found.arm,
            "Share": share(found.share),
            "Interval": ends(found),
            "Tasks": figure(found.tasks),
            "Control": percent(found.control_mean),
            "With it": percent(found.arm_mean),
            "Oracle": percent(found.oracle_mean),
        }
        for found in report.oracle_shares
    )
    lacks = defaultdict(list)
    for found in (each for each in report.oracle_shares if each.reason):
        lacks[found.reason].append(KINDS[found.kind])
    remarks = [
        "The share is the arm's gain over the control, divided by the oracle's. At 0% it did as the "
        "control did, and at 100% as the oracle. Kinds are never pooled.",
        *[ONCE_SAID] * bool(report.life and report.conventions),
        *(sentence(f"on {' and '.join(dict.fromkeys(on))}, {why}") for why, on in lacks.items()),
    ]
    section = Section.of("Share of the oracle's gain", rows, words=2, remarks=remarks)
    return replace(section, dimension=SHARES)


def remembered(report: Report) -> Section:
    rows = (
        {
            "On": KINDS[found.kind],
            "Arm": found.arm,
            "Kept": rate_of(found, "kept"),
            "Did it again": rate_of(found, "did it again"),
            "Misled": rate_of(found, "misled"),
            "Rejected": rate_of(found, "rejected"),
        }
        for found in report.remembered
    )
    return (
        Section.of("What was kept", rows, words=2).without_columns_of(MISSING).explaining(_COLUMNS)
    )


def conventions(report: Report) -> Section:
    kept = {
        (each.name, each.arm): rate(each.kept, each.arm, "kept", about_convention(each.name))
        for each in report.conventions
    }
    arms = [each.arm for each in report.arms]
    rows = [
        (name, origin, *(kept.get((name, arm), MISSING) for arm in arms))
        for name, origin in dict.fromkeys((c.name, c.origin) for c in report.conventions)
    ]
    remark = "The trials that kept it, of those to which it applied."
    return Section("Each convention", ("Convention", "Set", *arms), rows, 2, [remark])


def misses(report: Report) -> Section:
    """An arm that was given nothing had nothing to lose."""
    arms = [each.arm for each in report.arms if each.attachments != ()]
    counts = {(each.kind, each.arm): each.misses for each in report.remembered}
    rows = [
        (words, cause, *(counted(n, arm=arm, cause=cause, about=kind) for arm, n in own.items()))
        for kind, words in KINDS.items()
        for cause in OF_A_NEED
        if any((own := {a: counts.get((kind, a), {}).get(cause, 0) for a in arms}).values())
    ]
    met = {row[1] for row in rows}
    remark = " ".join(
        sentence(f"{cause}: {means}") for cause, means in OF_A_NEED.items() if cause in met
    )
    return Section("Where each miss was lost", ("On", "Cause", *arms), rows, 2, [remark])
