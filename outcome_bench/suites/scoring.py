"""Compares typed answers with the key. There is no threshold and no partial credit."""

import functools
import json
import re
import unicodedata
from collections.abc import Callable, Mapping

from pydantic import JsonValue

from outcome_bench.agents.protocol import Answer, Attempt
from outcome_bench.records import AnswerField, Task
from outcome_bench.sandbox.protocol import Sandbox
from outcome_bench.suites import prose
from outcome_bench.suites.free_text import ABSTENTIONS, abstains, f1
from outcome_bench.suites.scorer import Score
from outcome_bench.suites.values import evaluate, same

SHORTEST_HASH = 7


class TypedFields:
    """The scorer of a suite whose agent hands in the fields of an answer."""

    def collect(self, task: Task, attempt: Attempt, sandbox: Sandbox | None) -> Answer | None:
        return attempt.answer

    def score(self, task: Task, answer: Mapping[str, JsonValue] | None) -> Score:
        """Grade the fields that the key has. A field that is left out counts as null."""
        fields = {name: self.matches(task, answer, name, key) for name, key in task.key.items()}
        olds = ((name, old) for name, olds in task.superseded.items() for old in olds)
        stale = any(self.matches(task, answer, name, old) for name, old in olds)
        scores = self.measures(task, answer, fields)
        return Score(all(fields.values()), fields, stale if task.superseded else None, scores)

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
        kind = next(field.kind for field in task.fields if field.name == name)
        if kind == "free":
            return max(self._free_scores(task, answer, name).values()) == 1
        return answer is not None and _RULES[kind](answer.get(name), key)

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


def _is_none(answer: JsonValue) -> bool:
    return answer is None or (isinstance(answer, str) and _plain(answer) in ("none", "null"))


def _plain(text: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(text)).casefold().split()).strip("\"'`")


def _commit(answer: JsonValue, key: JsonValue) -> bool:
    if key is None or answer is None:
        return key is None and _is_none(answer)
    given = _plain(answer)
    return len(given) >= SHORTEST_HASH and str(key).startswith(given)


def _text(answer: JsonValue, key: JsonValue) -> bool:
    if key is None:
        return _is_none(answer)
    accepted = key if isinstance(key, list) else [key]
    return isinstance(answer, str | int | float) and _plain(answer) in map(_plain, accepted)


def _value(answer: JsonValue, key: JsonValue) -> bool:
    if key is None:
        return _is_none(answer)
    return same(answer, key) or (isinstance(answer, str) and same(evaluate(answer), key))


def _quote(answer: JsonValue, key: JsonValue) -> bool:
    if _is_none(answer) and not prose.has_body(str(key or "")):
        return True
    return isinstance(answer, str) and prose.quotes(answer, str(key or ""))


def _reference(answer: JsonValue, key: JsonValue) -> bool:
    if key is None:
        return _is_none(answer)
    accepted = key if isinstance(key, list) else [key]
    return isinstance(answer, str) and any(prose.same_reference(answer, str(k)) for k in accepted)


_RULES: dict[str, Callable[[JsonValue, JsonValue], bool]] = {
    "commit": _commit,
    "choice": _text,
    "text": _text,
    "value": _value,
    "quote": _quote,
    "reference": _reference,
}
