"""The sections of a run whose memories were built from the agent's own work."""

from dataclasses import replace

from outcome_bench.analysis.results import ArmInLife, Curve, LifeSummary, Rate, Report
from outcome_bench.base.text import size
from outcome_bench.records.section import Row, Section
from outcome_bench.report.causes import TASK
from outcome_bench.report.links import counted, link
from outcome_bench.report.wording import MISSING, figure, price, spent

ALONG_THE_LIFE = "step"
"""The dimension of the section that has the plots."""


def sections(report: Report) -> list[Section]:
    if not (life := report.life):
        return []
    return [_revisits(life), _along(report, life)]


def _revisits(life: LifeSummary) -> Section:
    def share(rate: Rate, arm: str, cause: str) -> str:
        said = f"{rate.hits} of {rate.cases}" if rate.cases else MISSING
        return link(said, rate.hits, arm=arm, cause=cause, about=TASK)

    rows = (
        {
            "Arm": arm.arm,
            "Settled": counted(arm.settled, arm=arm.arm, cause="settled before", about=TASK),
            "Turns": figure(arm.settled_turns, 2),
            "Tokens": figure(arm.settled_tokens),
            "Same mistake": share(arm.repeated, arm.arm, "same mistake"),
            "Misled": share(arm.misled, arm.arm, "misled"),
        }
        for arm in life.arms
        if life.revisits
    )
    is_told = life.settings and life.settings.feedback != "none"
    told = "its memory was told so" if is_told else "was not told so"
    remarks = [
        "Settled: trials of a subject that the arm had got right before, with the turns and tokens "
        "that each took this time.",
        f"Same mistake: it had been wrong, and {told}. It gave the same answer, or failed the same test.",
        "Misled: the key had changed since, and it gave the old one.",
    ]
    return Section.of("When a subject came back", rows, remarks=remarks)


def _along(report: Report, life: LifeSummary) -> Section:
    arms = {arm.arm: arm for arm in life.arms}
    pays_back = (
        f"Pays back: the step from which on it has used fewer tokens than {report.control}. Read it "
        "with the accuracy, since giving up is cheap."
    )
    remarks = [
        "Amounts are those of one pass over all the tasks, with what its memory spent. Later tasks "
        "are also different tasks, so this only describes.",
        *[pays_back] * any(curve.tokens for curve in life.curves),
    ]
    rows = (_life_row(curve, arms[curve.arm], report) for curve in life.curves)
    section = Section.of("Along the life", rows, remarks=remarks).without_columns_of(MISSING)
    return replace(section, dimension=ALONG_THE_LIFE)


def _life_row(curve: Curve, arm: ArmInLife, report: Report) -> Row:
    tokens, cost = (values[-1] if values else None for values in (curve.tokens, curve.cost))
    pays_back = "no" if curve.pays_back is None else f"step {curve.pays_back}"
    ours, theirs = report.arm(arm.arm), report.arm(report.control)
    if not ours.is_metered and curve.pays_back is not None:
        pays_back += ", if it spent no more"
    return {
        "Arm": arm.arm,
        "Steps": figure(len(curve.accuracy)),
        "Tokens": spent(ours, figure(tokens and tokens[0])),
        f"Of {report.control}": spent(theirs, figure(tokens and tokens[1])),
        "Cost": price(ours, cost[0] if cost else None),
        f"Cost of {report.control}": price(theirs, cost[1]) if cost and cost[1] else MISSING,
        "Pays back": pays_back if tokens else MISSING,
        "Stored": f"{arm.offered - (arm.dropped or 0):,} of {arm.offered:,}"
        if arm.offered
        else MISSING,
        "Store": MISSING if arm.store_bytes is None else size(arm.store_bytes),
    }
