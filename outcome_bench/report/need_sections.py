"""The sections about conventions and settled decisions."""

from outcome_bench.analysis.results import Report
from outcome_bench.records.section import Section
from outcome_bench.report.need_wording import KINDS, ONCE_SAID, ends, rate, share
from outcome_bench.report.wording import MISSING, figure, percent, sentence

_COLUMNS = {
    "Kept": "out of the times that one applied. A decision is kept if its task's tests pass",
    "Did it again": "broke a convention after a reviewer had corrected that. The control hears the "
    "same and forgets, so it gives the base rate",
    "Misled": "used the outdated choice, where the choice had changed",
    "Rejected": "used the choice that the session had turned down",
}
_CAUSES = {
    "not said yet": "nobody had told this life",
    "not stored": "the memory did not keep the words",
    "not retrieved": "it kept them, and did not give them back",
    "not shown": "they never came, and what was stored is unknown",
    "cut off": "it gave back their session, but the words did not arrive",
    "shown and not followed": "the agent saw them, and did otherwise",
    "followed, but failed": "the choice was right, and the tests still failed",
}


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
    lacks = (
        sentence(f"on {KINDS[found.kind]}, {found.reason}")
        for found in report.oracle_shares
        if found.reason
    )
    remarks = [
        "The share is the arm's gain over the control, divided by the oracle's. At 0% it did as the "
        "control did, and at 100% as the oracle. Kinds are never pooled.",
        *[ONCE_SAID] * bool(report.life and report.conventions),
        *dict.fromkeys(lacks),
    ]
    return Section.of("Share of the oracle's gain", rows, words=2, remarks=remarks)


def remembered(report: Report) -> Section:
    rows = (
        {
            "On": KINDS[found.kind],
            "Arm": found.arm,
            "Kept": rate(found.kept),
            "Did it again": rate(found.again),
            "Misled": rate(found.misled),
            "Rejected": rate(found.rejected),
        }
        for found in report.remembered
    )
    return (
        Section.of("What was kept", rows, words=2).without_columns_of(MISSING).explaining(_COLUMNS)
    )


def conventions(report: Report) -> Section:
    kept = {(each.name, each.arm): rate(each.kept) for each in report.conventions}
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
        (words, cause, *map(figure, numbers))
        for kind, words in KINDS.items()
        for cause in _CAUSES
        if any(numbers := [counts.get((kind, arm), {}).get(cause, 0) for arm in arms])
    ]
    met = {row[1] for row in rows}
    remark = " ".join(sentence(f"{cause}: {_CAUSES[cause]}") for cause in _CAUSES if cause in met)
    return Section("Where each miss was lost", ("On", "Cause", *arms), rows, 2, [remark])
