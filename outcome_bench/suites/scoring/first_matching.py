"""How the first rules compare a field with its key. A run that they scored ends and is checked so."""

import re
import unicodedata
from collections.abc import Callable

from pydantic import JsonValue

from outcome_bench.corpus.code.values import evaluate, same
from outcome_bench.corpus.messages import prose
from outcome_bench.corpus.messages.prose import without_boilerplate
from outcome_bench.records import AnswerField, Task
from outcome_bench.suites.scoring.matching import SHORTEST_HASH
from outcome_bench.suites.scoring.reasons import is_made_of

_QUOTES = "\"'`“”\u2018\u2019"
_BETWEEN_SENTENCES = re.compile(rf"[.!?*•{_QUOTES}-]|\d+[.)]")


def is_right(task: Task, field: AnswerField, answer: JsonValue, key: JsonValue) -> bool:
    return _RULES[field.kind](answer, key)


def _quotes(answer: str, message: str) -> bool:
    """Whether `answer` is whole sentences of `message`, one of them from its body if it has one."""
    subject, _, body = without_boilerplate(message).partition("\n\n")
    counts = dict.fromkeys(_sentences(subject), not _sentences(body))
    counts |= dict.fromkeys(_sentences(body), True)
    text = _squashed(without_boilerplate(answer.strip()))
    return is_made_of(text, counts.items(), _BETWEEN_SENTENCES)


def _same_reference(one: str, other: str) -> bool:
    def canonical(reference: str) -> str:
        text = _squashed(reference).strip(_QUOTES).rstrip("/.").removeprefix("doi:")
        return re.sub(r"^(rfc|pep)-?0*", r"\1", text)

    return canonical(one) == canonical(other)


def _sentences(text: str) -> list[str]:
    return [_squashed(sentence).rstrip(".!?") for sentence in prose.sentences(text)]


def _squashed(text: str) -> str:
    return "".join(text.casefold().split())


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
    return isinstance(answer, str) and _quotes(answer, str(key or ""))


def _reference(answer: JsonValue, key: JsonValue) -> bool:
    if key is None:
        return _is_none(answer)
    accepted = key if isinstance(key, list) else [key]
    return isinstance(answer, str) and any(_same_reference(answer, str(k)) for k in accepted)


_RULES: dict[str, Callable[[JsonValue, JsonValue], bool]] = {
    "commit": _commit,
    "choice": _text,
    "text": _text,
    "value": _value,
    "quote": _quote,
    "reference": _reference,
}
