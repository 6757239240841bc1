"""Whether one field of an answer is its key, however a person or a model would write it."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence

from pydantic import JsonValue

from outcome_bench.corpus.code.values import evaluate, same
from outcome_bench.corpus.messages import prose
from outcome_bench.records import AnswerField, Task
from outcome_bench.suites.scoring import reasons

SHORTEST_HASH = 7

_QUOTES = ('""', "''", "“”", "\u2018\u2019", "«»")
_MARKS = ("``", "**")
_FENCED = re.compile(r"```\w*\n(.*)\n```", re.DOTALL)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([, \xa0\u202f])\d{3}(\1\d{3})*(\.\d+)?")
_BEFORE_A_HASH = re.compile(r"^(commit:? |https?://\S+/commits?/)")
_HASH = re.compile(rf"\b[0-9a-f]{{{SHORTEST_HASH},64}}\b", re.I)
_NUMBER_IN_WORDS = re.compile(r"\b(?:GH-|(?:issue|PR|pull request) )(\d+)\b", re.I)
_ISSUE = re.compile(
    r"(?:[^/]+/)?([\w.-]+/[\w.-]+)(?:/-)?/(?:issues|pull|merge_requests)/(\d+)(?:[/#?].*)?"
)


def is_right(task: Task, field: AnswerField, answer: JsonValue, key: JsonValue) -> bool:
    if key is None:
        return is_none(answer)
    if field.kind == "quote":
        if is_none(answer):
            return reasons.may_be_left_out(str(key), is_a_message=task.proven)
        return isinstance(answer, str) and reasons.is_quoted(answer, str(key))
    if field.kind == "value":
        rivals = [task.key.get(field.name), *task.superseded.get(field.name, ())]
        return _value(answer, key, rivals)
    accepted = key if isinstance(key, list) else [key]
    if not isinstance(answer, str | int | float):
        return False
    if field.kind == "choice" and (chosen := _choice(str(answer), field.choices)):
        return chosen in map(_folded, accepted)
    return any(_RULES[field.kind](str(answer), str(each)) for each in accepted)


def is_none(answer: JsonValue) -> bool:
    return answer is None or (isinstance(answer, str) and _is_among(answer, "none", "null"))


def names_a_commit(answer: JsonValue) -> bool:
    return bool(_HASH.search(str(answer)))


def readings(answer: str) -> Iterator[str]:
    """The answer as it stands, and then with one wrapper after another taken off.

    A full stop inside quotes belongs to the value.
    """
    yield answer
    text, is_quoted = answer.strip(), False
    while text:
        yield text
        ends = text[0] + text[-1] if len(text) > 2 else ""
        if fenced := _FENCED.fullmatch(text):
            text = fenced[1].strip()
        elif ends in _QUOTES + _MARKS:
            text, is_quoted = text[1:-1], is_quoted or ends in _QUOTES
        elif not is_quoted and re.search(r"[^.\s]\.\Z", text):
            text = text[:-1]
        else:
            return


def _folded(text: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(text)).casefold().split())


def _words(answer: str) -> list[str]:
    """Its readings, where neither letter case nor a full stop inside quotes means anything."""
    found = list(map(_folded, readings(answer)))
    return [*found, *map(_folded, readings(found[-1]))]


def _is_among(answer: str, *words: str) -> bool:
    return not set(words).isdisjoint(_words(answer))


def _choice(answer: str, choices: tuple[str, ...]) -> str | None:
    """The choice that the answer is nearest to as it stands. `in place` is `in_place`."""
    offered = set(map(_folded, choices))
    spellings = (each for word in _words(answer) for each in (word, re.sub("[ -]", "_", word)))
    return next(filter(offered.__contains__, spellings), None)


def _text(answer: str, key: str) -> bool:
    wanted = _folded(key)
    return bool(wanted) and _is_among(answer, wanted, wanted.strip("\"'`") or wanted)


def _commit(answer: str, key: str) -> bool:
    given = _words(_BEFORE_A_HASH.sub("", _words(answer)[-1]))[-1]
    return len(given) >= SHORTEST_HASH and key.startswith(given)


def _value(answer: JsonValue, key: JsonValue, rivals: list[JsonValue]) -> bool:
    """The first reading that is any known value decides, so an old `a.` is never taken for `a`."""
    for values in _values(answer):
        if any(same(value, known) for value in values for known in (key, *rivals)):
            return any(same(value, key) for value in values)
    return False


def _values(answer: JsonValue) -> Iterator[Sequence[JsonValue]]:
    if not isinstance(answer, str):
        yield [answer]
        return
    for text in readings(answer):
        number = text.replace("\u2212", "-")
        if grouped := _GROUPED.fullmatch(number):
            number = number.replace(grouped[1], "")
        yield [text]
        yield [value for each in (text, number) if (value := evaluate(each)) is not None][:1]


def _reference(answer: str, key: str) -> bool:
    """An answer may have words around its one reference. `#12` is issue 12 of any repository."""
    text = _NUMBER_IN_WORDS.sub(r"#\1", _words(answer)[-1])
    given = set(map(_canonical, prose.references(text) or [text]))
    if len({what for _, what in given}) != 1 or re.search(r"\b(not|or)\b", text.partition("/")[0]):
        return False
    place, wanted = _canonical(key)
    places = {where for where, _ in given if where}
    return given.pop()[1] == wanted and (not place or places == {place})


def _canonical(reference: str) -> tuple[str, str]:
    """The repository, if it is an issue of a named one, and the reference without that."""
    text = re.sub(r"^(doi:|https?://(www\.)?)", "", "".join(_folded(reference).split()))
    text = text.rstrip("/.")
    if issue := _ISSUE.fullmatch(text) or re.fullmatch(r"([\w.-]+/[\w.-]+|)#(\d+)", text):
        return issue[1], f"#{issue[2]}"
    return "", re.sub(r"^(rfc|pep)-?0*", r"\1", text)


_RULES: dict[str, Callable[[str, str], bool]] = {
    "commit": _commit,
    "choice": _text,
    "text": _text,
    "reference": _reference,
}
