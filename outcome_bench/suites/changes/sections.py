"""The suite's part of a report: results by family, and attempts that brought an old bug back."""

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Report
from outcome_bench.records.section import Section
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
            "Solved": f"{row['solved']} of {row['attempts']}",
            "Old bug back": f"{row['back']} of {row['guarded']}" if row["guarded"] else MISSING,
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
