"""Grades a handoff pack as pass, partial or fail, by the rule that its task set declares."""

import operator
from collections.abc import Iterator, Sequence

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Comparison, Grade, Report
from outcome_bench.design import ABLATED, Rule
from outcome_bench.suites.continuity.measures import DIMENSIONS

_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def grades(database: Database, report: Report, rule: Rule) -> Iterator[Grade]:
    harms = {row.pop("arm"): row for row in database.rows("harms", control=report.control)}
    deltas = {
        (m.arm, m.metric): m
        for m in (*report.measures, *report.comparisons)
        if m.control == report.control
    }
    for arm in (
        memory.arm
        for memory in report.memories
        if ABLATED not in memory.arm and memory.arm in harms
    ):
        changes = [round(deltas[arm, f"field:{name}"].delta, 9) for name in DIMENSIONS]
        found = harms[arm] | {
            "cost_ratio": _replay_ratio(report, deltas.get((arm, rule.cost))),
            "dimensions_improved": sum(change > 0 for change in changes),
            "dimensions_regressed": sum(change < 0 for change in changes),
        }
        failed, passed = _holding(rule.fail_if_any, found), _holding(rule.pass_if_all, found)
        clarity = {
            a: m.arm_mean for (a, metric), m in deltas.items() if metric == "restart_clarity_score"
        }
        yield Grade(
            arm=arm,
            grade="fail"
            if failed
            else "pass"
            if len(passed) == len(rule.pass_if_all)
            else "partial",
            because=tuple(
                failed
                or [f"not {test}" for test in rule.pass_if_all if test not in passed]
                or passed
            ),
            quantities=found,
            field_effects={
                other.removeprefix(arm + ABLATED): clarity[arm] - without
                for other, without in clarity.items()
                if other.startswith(arm + ABLATED)
            },
        )


def _replay_ratio(report: Report, cost: Comparison | None) -> float | None:
    """A rule is about taking the work over, and so leaves out the tokens of making the pack."""
    if not cost or cost.metric != "tokens":
        return cost.ratio if cost else None
    ours = cost.arm_mean - report.arm(cost.arm).intake_tokens
    theirs = cost.control_mean - report.arm(cost.control).intake_tokens
    return round(ours / theirs, 6) if theirs else None


def _holding(conditions: Sequence[str], found: dict[str, float | None]) -> list[str]:
    def holds(name: str, test: str, bound: str) -> bool:
        return (value := found[name]) is not None and _TESTS[test](value, float(bound))

    return [condition for condition in conditions if holds(*condition.split())]
