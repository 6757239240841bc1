"""A frozen, validated record: what all stored and typed data is made of."""

import hashlib
import json
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, ValidationError

from outcome_bench.errors import InputError

FORMAT = 1
"""The version of every stored format. Each file, or each line of a JSONL file, states it."""


def _readable(version: int) -> int:
    if version != FORMAT:
        raise ValueError(
            f"this release reads format {FORMAT}, not {version}; upgrade outcome-bench"
        )
    return version


Format = Annotated[int, AfterValidator(_readable)]
ONLY_IF_SET = Field(exclude_if=lambda value: value is None)
"""For a later field of a record that is hashed as it is stored."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


R = TypeVar("R", bound=Record)


_PLAINLY = {
    "extra_forbidden": "no such setting",
    **dict.fromkeys(("tuple_type", "list_type"), 'must be a list, such as ["a", "b"]'),
    **dict.fromkeys(("dict_type", "model_type"), "must be a table of names and values"),
    **dict.fromkeys(("string_type", "path_type"), "must be text, in quotes"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "must be a whole number"),
    **dict.fromkeys(("float_type", "float_parsing"), "must be a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "must be true or false"),
    **dict.fromkeys(
        ("date_type", "date_parsing", "date_from_datetime_parsing", "date_from_datetime_inexact"),
        "must be a day, such as 2024-03-01",
    ),
    "too_short": "is too short: give at least {min_length}",
    "too_long": "is too long: give at most {max_length}",
    "invalid-json-value": "must be text, a number, a list or a table. Put a date in quotes",
}
"""By pydantic's type of error, where its own words are a Python programmer's."""


def validated(kind: type[R], data: object, where: object, *, flags: bool = False) -> R:
    """Build a record from outside data, or say in one line what is wrong with it."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        # A newer format explains every other complaint, so it goes first.
        first = min(error.errors(), key=lambda found: found["loc"] != ("format",))
        field = ".".join(map(str, first["loc"]))
        if flags and field:
            field = "--" + str(first["loc"][0]).replace("_", "-")
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] in _PLAINLY:
            problem = _PLAINLY[first["type"]].format(**first.get("ctx", {}))
        raise InputError(": ".join(filter(None, [str(where), field, problem])) + ".") from None


def digest(*parts: JsonValue) -> str:
    """A hash of plain data that is the same on every machine."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()
