"""The suite's part of a report: results by family, and attempts that brought an old bug back."""

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Report
from outcome_bench.records.section import Section
from outcome_bench.report.causes import TASK
from outcome_bench.report.links import link
from outcome_bench.report.wording import MISSING
from outcome_bench.suites.changes.key import FAMILIES
from outcome_bench.suites.changes.scoring.scorer import OLD_BUG_BACK


def by_family(report: Report, database: Database) -> Section:
    found = {
        (row["family"], row["arm"]): row for row in database.rows("changes", score=OLD_BUG_BACK)
    }
    rows = (
        {
            "Family": family,
            "Arm": arm.arm,
            "Tasks": str(row["tasks"]),
            "Solved": link(
                f"{row['solved']} of {row['attempts']}",
                row["solved"],
                arm=arm.arm,
                family=family,
                cause="solved",
                about=TASK,
            ),
            "Old bug back": link(
                f"{row['back']} of {row['guarded']}" if row["guarded"] else MISSING,
                row["back"],
                arm=arm.arm,
                family=family,
                cause="old bug back",
                about=TASK,
            ),
        }
        for family in reversed(FAMILIES)
        for arm in report.arms
        if (row := found.get((family, arm.arm)))
    )
    remarks = [
        "These are counts of attempts. A precedent task changes lines that a recent change wrote. "
        "A regression task mends what an earlier commit broke, and an attempt brings the old bug "
        "back if it fails that commit's own tests."
    ]
    return Section.of("Where memory could matter", rows, words=2, remarks=remarks)
