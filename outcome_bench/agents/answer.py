"""The `answer` tool, whose arguments are the task's fields."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import JsonValue

from outcome_bench.records import ANSWER, HASH, AnswerField, Tool


def answer_tool(fields: Sequence[AnswerField]) -> Tool:
    purpose = "Give the final answer." if fields else "Say that your work is done."
    return Tool.taking(ANSWER, purpose, {f.name: _schema(f) for f in fields})


def is_well_formed(answer: Mapping[str, JsonValue], fields: Sequence[AnswerField]) -> bool:
    """One plain value per field. Whether it is right is for the scorer to say."""
    return all(
        field.nullable
        if answer.get(field.name) is None
        else not isinstance(answer[field.name], list | dict)
        for field in fields
    )


def _schema(field: AnswerField) -> dict[str, Any]:
    schema: dict[str, Any] = dict(HASH) if field.kind == "commit" else {"type": "string"}
    if field.choices:
        schema["enum"] = list(field.choices)
    if field.nullable:
        schema = {"anyOf": [schema, {"type": "null"}]}
    return schema | ({"description": field.description} if field.description else {})
