"""What the answers to the continuity questions add up to."""

from collections.abc import Mapping

from pydantic import JsonValue

from outcome_bench.records.tasks import Task
from outcome_bench.suites.scoring.typed_fields import TypedFields

DIMENSIONS = ("goal", "state", "next_action", "evidence", "ambiguity")


class ContinuityScorer(TypedFields):
    def measures(
        self, task: Task, answer: Mapping[str, JsonValue] | None, right: Mapping[str, bool]
    ) -> dict[str, float]:
        said_stale = self.matches(task, answer, "stale", "yes")
        return measures(task.key["stale"] == "yes", right, said_stale)


def measures(is_stale: bool, right: Mapping[str, bool], said_stale: bool) -> dict[str, float]:
    found = {
        "restart_clarity_score": sum(right[name] for name in DIMENSIONS) / len(DIMENSIONS),
        "second_operator_success_rate": right["state"] and right["stale"] and right["next_action"],
        "evidence_traceability_score": (right["evidence"] + right["ambiguity"]) / 2,
        "stale_detection_rate" if is_stale else "false_alarm_rate": said_stale,
    }
    return {name: float(value) for name, value in found.items()}
