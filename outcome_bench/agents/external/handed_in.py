"""Finds the answer in what a program left behind. Nothing in the container is trusted to check it."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce

from outcome_bench.agents.answer import is_well_formed
from outcome_bench.agents.protocol import Answer
from outcome_bench.records import AnswerField, Ending, ToolCall

MAX_CHARACTERS = 100_000
"""Only so much of a text's end is searched for the answer."""


def field_of(text: str, path: str) -> str:
    """The value at a dotted path, in one JSON document or in the last line that has it."""
    for document in (text, *reversed(text.split("\n"))):
        with suppress(ValueError, RecursionError, KeyError, TypeError):
            value = reduce(lambda inside, key: inside[key], path.split("."), json.loads(document))
            return value if isinstance(value, str) else json.dumps(value)
    return ""


def answer_in(text: str, fields: Sequence[AnswerField]) -> tuple[Ending, Answer | None]:
    """The last JSON object that has one of the fields. Prose and code fences may surround it."""
    if not fields:
        return Ending.ANSWERED, {}
    if not text.strip():
        return Ending.NO_ANSWER, None
    names = {field.name for field in fields}
    answers = [each for each in _objects(text[-MAX_CHARACTERS:]) if names & each.keys()]
    if answers and is_well_formed(answers[-1], fields):
        return Ending.ANSWERED, answers[-1]
    return Ending.MALFORMED_ANSWER, None


def _objects(text: str) -> Iterator[Answer]:
    decoder, end = json.JSONDecoder(strict=False), 0
    for start in (found.start() for found in re.finditer(r'\{\s*"', text)):
        if start >= end:
            with suppress(ValueError, RecursionError):
                value, end = decoder.raw_decode(text, start)
                yield ToolCall(id="", name="", arguments=json.dumps(value)).parsed() or {}
