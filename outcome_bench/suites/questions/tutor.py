"""The tutor of a life that is asked questions."""

import json
import re

from pydantic import JsonValue

from outcome_bench.base.text import passage, shorten
from outcome_bench.records import Task, TrialRecord
from outcome_bench.suites.scoring.typed_fields import perfect_answer, score

WAS_RIGHT, IS_RIGHT = "the answer was right", "the right answer is"


class OfQuestions:
    """Each sentence names its topic, since a memory may show one line by itself."""

    def topic(self, task: Task) -> str:
        return topic_of(task.question)

    def outcome(self, task: Task, trial: TrialRecord, *, told: bool) -> str:
        if trial.answer is None:
            return f"On {self.topic(task)}, no answer was given."
        verdict = WAS_RIGHT if trial.correct else "the answer was wrong"
        return (
            f"On {self.topic(task)}, {verdict if told else 'the answer was'}: {_line(trial.answer)}"
        )

    def work(self, trial: TrialRecord) -> str:
        return ""

    def solution(self, task: Task) -> tuple[str, str]:
        return f"On {self.topic(task)}, {IS_RIGHT}: {_line(perfect_answer(task))}", ""

    def is_same_mistake(self, before: TrialRecord, now: TrialRecord) -> bool:
        return bool(_mistakes(before) & _mistakes(now))

    def is_old_answer(self, before: Task, now: Task, trial: TrialRecord) -> bool:
        """By the first field whose key has changed. The others only follow from it."""
        changed = [name for name, key in before.key.items() if now.key.get(name, key) != key]
        return any(
            score(before, trial.answer).fields[name] and not trial.fields[name]
            for name in changed[:1]
        )


def topic_of(question: str) -> str:
    quoted = dict.fromkeys(re.findall(r"(?<!`)`[^`\n]+`(?!`)", question))
    return shorten(" ".join(quoted) or passage(question) or question.partition("\n")[0], 200)


def _line(answer: JsonValue) -> str:
    return json.dumps(answer, ensure_ascii=False)


def _mistakes(trial: TrialRecord) -> set[tuple[str, str]]:
    """Each wrong field with what was given for it. To give no answer is no such mistake."""
    if trial.answer is None:
        return set()
    wrong = (name for name, right in trial.fields.items() if not right)
    return {(name, " ".join(str(trial.answer.get(name)).casefold().split())) for name in wrong}
