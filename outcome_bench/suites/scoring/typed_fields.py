"""Compares typed answers with the key. There is no threshold and no partial credit."""

import copy
import functools
import json
import re
from collections.abc import Mapping
from typing import Self

from pydantic import JsonValue

from outcome_bench.agents.protocol import Answer, Attempt
from outcome_bench.records import FIRST_RULES, RULES, AnswerField, Task
from outcome_bench.sandbox.protocol import Sandbox
from outcome_bench.suites.scoring import first_matching, matching
from outcome_bench.suites.scoring.free_text import ABSTENTIONS, abstains, f1
from outcome_bench.suites.scoring.matching import SHORTEST_HASH
from outcome_bench.suites.scoring.protocol import Score


class TypedFields:
    """The scorer of a suite whose agent hands in the fields of an answer."""

    rules = RULES

    def under(self, rules: int) -> Self:
        """The same scorer, as it graded under an earlier version of the rules."""
        earlier = copy.copy(self)
        earlier.rules = rules
        return earlier

    def collect(self, task: Task, attempt: Attempt, sandbox: Sandbox | None) -> Answer | None:
        return attempt.answer

    def score(self, task: Task, answer: Mapping[str, JsonValue] | None) -> Score:
        """Grade the fields that the key has. A field that is left out counts as null."""
        fields = {name: self.matches(task, answer, name, key) for name, key in task.key.items()}
        if self.rules != FIRST_RULES:
            fields |= dict.fromkeys(_invented(task, answer or {}), False)
        olds = ((name, old) for name, olds in task.superseded.items() for old in olds)
        stale = any(self.matches(task, answer, name, old) for name, old in olds)
        scores = self.measures(task, answer, fields)
        correct = bool(fields) and all(fields.values())
        return Score(correct, fields, stale if task.superseded else None, scores)

    def reference(self, task: Task, sandbox: Sandbox | None = None) -> Answer:
        """The key in the form in which an agent would give it."""
        keys = {field.name: task.key.get(field.name) for field in task.fields}
        for name in _free_fields(task):
            keys[name] = self.free_answer(task, str(keys[name])) if keys[name] else ABSTENTIONS[0]
        firsts = {name: key[0] if isinstance(key, list) else key for name, key in keys.items()}
        return {
            name: key if key is None or isinstance(key, str) else json.dumps(key)
            for name, key in firsts.items()
        }

    def matches(
        self, task: Task, answer: Mapping[str, JsonValue] | None, name: str, key: JsonValue
    ) -> bool:
        field = next(field for field in task.fields if field.name == name)
        if field.kind == "free":
            return max(self._free_scores(task, answer, name).values()) == 1
        is_right = first_matching.is_right if self.rules == FIRST_RULES else matching.is_right
        return answer is not None and is_right(task, field, answer.get(name), key)

    def measures(
        self, task: Task, answer: Mapping[str, JsonValue] | None, right: Mapping[str, bool]
    ) -> dict[str, float]:
        scores: dict[str, float] = {}
        for name in filter(task.key.__contains__, _free_fields(task)):
            scores |= self._free_scores(task, answer, name)
        return scores

    def overlap(self, task: Task, answer: str, key: str) -> float:
        return f1(answer, key)

    def free_answer(self, task: Task, key: str) -> str:
        """The answer whose overlap with a free key is 1."""
        return key

    def _free_scores(
        self, task: Task, answer: Mapping[str, JsonValue] | None, name: str
    ) -> dict[str, float]:
        """A free answer without a key is right only if it abstains."""
        given = (answer or {}).get(name)
        text = "" if given is None else str(given)
        if task.key[name] is None:
            return {"abstention_rate": float(abstains(text))}
        return {"f1_score": self.overlap(task, text, str(task.key[name]))}


score, perfect_answer = TypedFields().score, TypedFields().reference


def _invented(task: Task, answer: Mapping[str, JsonValue]) -> list[str]:
    """The fields that name a commit, where the key is only a choice that leaves none to name."""
    if any(field.kind != "choice" for field in task.fields if field.name in task.key):
        return []
    keyless = (f for f in task.fields if f.kind == "commit" and f.name not in task.key)
    return [f.name for f in keyless if f.nullable and matching.names_a_commit(answer.get(f.name))]


def _free_fields(task: Task) -> list[str]:
    return [field.name for field in task.fields if field.kind == "free"]


def gives_away(task: Task) -> list[str]:
    """The fields whose key stands in the question. A choice and a free answer may."""
    question = _words(task.question)
    fields = (field for field in task.fields if field.kind not in ("choice", "free"))
    return [field.name for field in fields if _has_key(question, task, field)]


def keys_in(text: str, task: Task) -> list[str]:
    """The fields whose key stands in a long text.

    Any text has some numbers and common words. So a mined task's value or choice counts only if
    the text also names what the task is about.
    """
    words = _words_of_file(text)
    is_about = not task.proven or _words(task.subject.name) in words
    fields = (each for each in task.fields if is_about or each.kind not in ("value", "choice"))
    return [field.name for field in fields if _has_key(words, task, field)]


def _has_key(words: str, task: Task, field: AnswerField) -> bool:
    if (key := perfect_answer(task)[field.name]) in (None, ""):
        return False
    if field.kind == "commit":
        return str(key)[:SHORTEST_HASH] in words
    return bool(_words(key).strip()) and _words(key) in words


def _words(text: object) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", str(text).casefold()), ""])


_words_of_file = functools.lru_cache(8)(_words)
