"""What the answers add up to, and a handoff pack's grade by the rule that its task set declares."""

import math
import operator
from collections.abc import Iterator, Mapping, Sequence

from pydantic import JsonValue

from outcome_bench.analysis.bounds import z_at
from outcome_bench.analysis.comparisons import PARTLY_COUNTED
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.estimators import ALPHA
from outcome_bench.analysis.results import Comparison, Grade, Mark, Report
from outcome_bench.records import ABLATED, Rule, Task
from outcome_bench.suites.scoring.typed_fields import TypedFields

DIMENSIONS = ("goal", "state", "next_action", "evidence", "ambiguity")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_HARMS = {"wrong_states_caused": "state", "unsafe_next_actions_caused": "next_action"}


class ContinuityScorer(TypedFields):
    def measures(
        self, task: Task, answer: Mapping[str, JsonValue] | None, right: Mapping[str, bool]
    ) -> dict[str, float]:
        said_stale = self.matches(task, answer, "stale", "yes")
        return _measures(task.key["stale"] == "yes", right, said_stale)


def _measures(is_stale: bool, right: Mapping[str, bool], said_stale: bool) -> dict[str, float]:
    found = {
        "restart_clarity_score": sum(right[name] for name in DIMENSIONS) / len(DIMENSIONS),
        "second_operator_success_rate": right["state"] and right["stale"] and right["next_action"],
        "evidence_traceability_score": (right["evidence"] + right["ambiguity"]) / 2,
        "stale_detection_rate" if is_stale else "false_alarm_rate": said_stale,
    }
    return {name: float(value) for name, value in found.items()}


def grades(database: Database, report: Report, rule: Rule) -> Iterator[Grade]:
    rows = database.rows("field_changes", control=report.control)
    fields = {(row["arm"], row["field"]): row for row in rows}

    def beyond_chance(arm: str, field: str, amount: str) -> float:
        """Zero, if the chance between repeats could have made it."""
        value, variance = (fields[arm, field][name] for name in (amount, f"{amount}_variance"))
        return value if abs(value) > z_at(ALPHA) * math.sqrt(variance) else 0

    deltas = {
        (m.arm, m.metric): m
        for m in (*report.measures, *report.comparisons)
        if m.control == report.control
    }
    for arm in (
        memory.arm
        for memory in report.memories
        if ABLATED not in memory.arm and (memory.arm, "state") in fields
    ):
        changes = [beyond_chance(arm, field, "change") for field in DIMENSIONS]
        found: dict[str, float | None] = {
            **{name: max(0, beyond_chance(arm, field, "harm")) for name, field in _HARMS.items()},
            "cost_ratio": _replay_ratio(report, deltas.get((arm, rule.cost))),
            "dimensions_improved": sum(change > 0 for change in changes),
            "dimensions_regressed": sum(change < 0 for change in changes),
        }
        clarity = {
            a: m.arm_mean for (a, metric), m in deltas.items() if metric == "restart_clarity_score"
        }
        grade, because = _graded(rule, found, deltas[arm, "correct"])
        yield Grade(
            arm=arm,
            grade=grade,
            because=tuple(because),
            quantities=found,
            field_effects={
                other.removeprefix(arm + ABLATED): clarity[arm] - without
                for other, without in clarity.items()
                if other.startswith(arm + ABLATED)
            },
        )


def _graded(
    rule: Rule, found: dict[str, float | None], accuracy: Comparison
) -> tuple[Mark | None, list[str]]:
    """A grade is a verdict, and needs as much to rest on."""
    if not accuracy.is_decidable:
        return None, [accuracy.reason or ""]
    if failed := _holding(rule.fail_if_any, found):
        return "fail", failed
    passed = _holding(rule.pass_if_all, found)
    lacking = [f"not {test}" for test in rule.pass_if_all if test not in passed]
    return ("partial", lacking) if lacking else ("pass", passed)


def _replay_ratio(report: Report, cost: Comparison | None) -> float | None:
    """A rule is about taking the work over, and so leaves out the tokens of making the pack."""
    if not cost or cost.metric != "tokens":
        return cost.ratio if cost else None
    if cost.reason == PARTLY_COUNTED:
        return None
    ours = cost.arm_mean - report.arm(cost.arm).intake_tokens
    theirs = cost.control_mean - report.arm(cost.control).intake_tokens
    return round(ours / theirs, 6) if theirs else None


def _holding(conditions: Sequence[str], found: dict[str, float | None]) -> list[str]:
    def holds(name: str, test: str, bound: str) -> bool:
        return (value := found[name]) is not None and _TESTS[test](value, float(bound))

    return [condition for condition in conditions if holds(*condition.split())]
