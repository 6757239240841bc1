"""LoCoMo's own rules for two of its categories."""

import statistics

from outcome_bench.records.tasks import Task
from outcome_bench.suites.scoring.free_text import f1
from outcome_bench.suites.scoring.typed_fields import TypedFields


class LocomoScorer(TypedFields):
    def overlap(self, task: Task, answer: str, key: str) -> float:
        return token_f1(answer, key, task.family)

    def free_answer(self, task: Task, key: str) -> str:
        return graded_part(key, task.family)


def token_f1(answer: str, gold: str, category: str) -> float:
    gold = graded_part(gold, category)
    if category == "multi-hop":
        return statistics.fmean(
            max(f1(given, part) for given in answer.split(",")) for part in gold.split(",")
        )
    return f1(answer, gold)


def graded_part(gold: str, category: str) -> str:
    return gold.partition(";")[0] if category == "open-domain" else gold
