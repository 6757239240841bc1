"""Conventions and settled decisions in words."""

from collections import Counter
from collections.abc import Iterator

from outcome_bench.analysis.results import (
    UNKNOWABLE,
    Comparison,
    Need,
    OracleShare,
    Rate,
    Remembered,
    Report,
)
from outcome_bench.report import wording
from outcome_bench.report.links import joined, link
from outcome_bench.report.wording import MISSING

KINDS: dict[Need, str] = {
    "decision": "settled decisions",
    "team": "the team's choices",
    "observed": "the repository's habits",
    "own": "your own conventions",
}
_DID = {
    "did it again": "did it again after a correction",
    "misled": "used the outdated choice",
    "rejected": "used the rejected choice",
}
ONCE_SAID = "In a life, a convention counts for this only after a reviewer has said it."


def scope(report: Report) -> str:
    kinds = [KINDS[kind] for kind in UNKNOWABLE if report.remembering(report.control, kind)]
    if not kinds:
        return ""
    return (
        f"This run was made to need a memory. No file records {' or '.join(kinds)}, "
        "so an agent without memory can only guess. How many tasks turn on them is our choice, and "
        "says nothing of how often real work does."
    )


def leading(report: Report, arm: str) -> list[OracleShare]:
    """Where the control fails by construction, that an arm beat it says little."""
    return [found for kind in UNKNOWABLE if (found := report.oracle_share(arm, kind))]


def delivered(report: Report, arm: str) -> str:
    """What follows the arm's name. Empty if it has no such share."""

    def clause(found: OracleShare) -> str:
        gain = f"of the oracle's gain on {KINDS[found.kind]}"
        if found.share is None:
            return f"delivered an unknown share {gain}"
        sure = f"{wording.level(found)} interval {ends(found)}" if found.interval else "no interval"
        return f"delivered {share(found.share)} {gain} ({sure})"

    return " and ".join(map(clause, leading(report, arm)))


def three_ways(report: Report, found: OracleShare) -> str:
    """What the share is made of, and why a part of it is missing."""
    arm = report.arm(found.arm)
    did = f"kept {found.arm_mean:.0%} of {KINDS[found.kind]}"
    if found.kind == "decision":
        did = f"solved {found.arm_mean:.0%} of the tasks that turn on a decision"
    said = [
        f"With {arm.arm}, the agent {did}, against {found.control_mean:.0%} in the arm "
        f"{found.control}, and {found.oracle_mean:.0%} with the oracle, which is told the choices."
    ]
    said += [ONCE_SAID] * (found.kind != "decision" and arm.label == "experience")
    return " ".join([*said, *([wording.sentence(found.reason)] if found.reason else [])])


def beside_the_change(found: OracleShare, change: Comparison) -> list[str]:
    """For a share and a change of the same tasks, if only one's interval reaches across zero."""
    both = found.interval, change.interval
    if len({ends[0] < 0 < ends[1] for ends in both if ends}) < 2:
        return []
    return [
        "The share's interval seems to say otherwise, because it is found by another method, which "
        "also counts the oracle's trials. The verdict goes by the interval of the change."
    ]


def mistakes(report: Report, arm: str) -> Iterator[str]:
    """Each beside the control's, which is how often it happens anyway. Then where its misses were lost."""
    for kind, words in KINDS.items():
        ours, theirs = (report.remembering(name, kind) for name in (arm, report.control))
        if not (ours and theirs):
            continue
        if said := [
            joined(_mistake(did, label, ours, theirs))
            for label, did in _DID.items()
            if _rates(ours)[label].cases
        ]:
            yield joined([f"On {words}, it ", joined(said, "; it "), "."])
        if ours.misses and report.arm(arm).attachments != ():
            lost = (
                link(f"{number:,} {cause}", number, arm=arm, cause=cause, about=kind)
                for cause, number in Counter(ours.misses).most_common()
            )
            yield joined([f"Its misses on {words}: ", joined(lost, ", "), "."])


def _mistake(did: str, label: str, ours: Remembered, theirs: Remembered) -> Iterator[str]:
    yield from (f"{did} in ", rate_of(ours, label))
    if _rates(theirs)[label].cases:
        yield from (", against ", rate_of(theirs, label), f" for {theirs.arm}")


def share(value: float | None) -> str:
    return MISSING if value is None else f"{value:z.0%}"


def ends(found: OracleShare) -> str:
    return " to ".join(map(share, found.interval)) if found.interval else MISSING


def rate(found: Rate, arm: str, cause: str, about: str) -> str:
    hits, cases = found.hits, found.cases
    said = f"{hits:,} of {cases:,} ({hits / cases:.0%})" if cases else MISSING
    return link(said, hits, arm=arm, cause=cause, about=about)


def rate_of(found: Remembered, label: str) -> str:
    return rate(_rates(found)[label], found.arm, label, found.kind)


def _rates(found: Remembered) -> dict[str, Rate]:
    return {
        "kept": found.kept,
        "did it again": found.again,
        "misled": found.misled,
        "rejected": found.rejected,
    }
