"""What a model judge is asked, and the planted cases that measure it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

from outcome_bench.base.record import digest
from outcome_bench.corpus.messages.prose import has_body
from outcome_bench.records import ANSWER, Conversation, Task, Tool, TrialRecord
from outcome_bench.store.judgements import Purpose
from outcome_bench.suites.scoring.free_text import f1

SAMPLE = 40
"""The most cases for agreement, and for each kind of planted answer."""

PROMPTS = (
    "Grade a given answer against the reference. It is correct if it says the same thing, in any "
    "wording or date format. It is wrong if it says something else, or leaves the point out.",
    "Someone who knows the reference reads the given answer. Would they accept it as answering "
    "the question? Then it is correct, however it is phrased. Otherwise it is wrong.",
)
_VERDICT = Tool.taking(
    ANSWER, "Give the verdict.", {"verdict": {"type": "string", "enum": ["correct", "wrong"]}}
)
_DATE = re.compile(r"(\d{1,2}) ([A-Z][a-z]+),? (\d{4})|([A-Z][a-z]+) (\d{1,2}), (\d{4})")
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


class Case(NamedTuple):
    """One call to a judge. Only the question, the reference and the answer reach it."""

    purpose: Purpose
    task: Task
    arm: str | None
    repeat: int
    round: int
    answer: str

    @property
    def slot(self) -> tuple[str, str, str | None, int, int]:
        return self.purpose, self.task.id, self.arm, self.repeat, self.round

    def conversation(self, prompt: str) -> Conversation:
        asked = (
            f"Question: {self.task.question}\nReference: {reference(self.task)}\nGiven answer: "
            f"{self.answer}"
        )
        seed = int(digest(self.task.id, self.repeat, self.round)[:7], 16)
        return Conversation(system=prompt, question=asked, tools=(_VERDICT,), seed=seed)


def _judged_field(task: Task) -> str | None:
    """A free answer that has a reference, or the reason of a commit that gave one."""
    for field in task.fields:
        key = str(task.key.get(field.name) or "")
        if (field.kind == "free" and key) or (field.kind == "quote" and has_body(key)):
            return field.name
    return None


def reference(task: Task) -> str:
    return str(task.key[_judged_field(task) or ""])


def cases(tasks: Sequence[Task], trials: Sequence[TrialRecord], rounds: int) -> Iterator[Case]:
    judged = {task.id: task for task in tasks if _judged_field(task)}
    answers = [
        Case(
            "score",
            task,
            trial.arm,
            trial.repeat,
            0,
            str((trial.answer or {}).get(_judged_field(task) or "") or ""),
        )
        for trial in sorted(trials, key=lambda trial: digest(*trial.slot))
        if (task := judged.get(trial.task)) and trial.correct is not None
    ]
    for round_ in range(rounds):
        yield from (case._replace(round=round_) for case in answers)
    yield from _stratified([case._replace(purpose="agreement") for case in answers if case.answer])
    ordered = sorted(judged.values(), key=lambda task: digest(task.id))
    yield from _stratified(
        [Case("paraphrase", t, None, 0, 0, paraphrase(reference(t))) for t in ordered]
    )
    wrong = ((task, _another_answer(task, ordered)) for task in islice(ordered, 10 * SAMPLE))
    yield from _stratified(
        [Case("wrong", task, None, 0, 0, other) for task, other in wrong if other]
    )


def _stratified(found: list[Case]) -> list[Case]:
    strata = defaultdict(list)
    for case in found:
        strata[case.task.family, case.arm].append(case)
    return [case for turn in zip_longest(*strata.values()) for case in turn if case][:SAMPLE]


def _another_answer(task: Task, others: Sequence[Task]) -> str | None:
    """The reference of another question that shares no word with this one's; its own kind first."""
    alike = sorted(
        others, key=lambda other: (other.family != task.family, digest(task.id, other.id))
    )
    return next((reference(o) for o in alike if not f1(reference(o), reference(task))), None)


def paraphrase(text: str) -> str:
    """The same answer in a form that token F1 marks down."""

    def spoken(date: re.Match[str]) -> str:
        day = int(date[1] or date[5])
        ending = "th" if 4 <= day <= 20 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
        return f"{date[2] or date[4]} {day}{ending}"

    changed = re.sub(
        r"(?<![\w.,:])(\d|10)(?![\w.,:])", lambda n: _NUMBERS[int(n[0])], _DATE.sub(spoken, text)
    )
    return changed if changed != text else f"From what was said, it comes down to this: {text}"
