"""Types for the fields of a record that people type."""

import re
from typing import Annotated, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator

T = TypeVar("T")


def as_list(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


def as_names(value: object) -> object:
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return value


def shaped(pattern: str, advice: str) -> AfterValidator:
    """Text must match `pattern`. The user is shown `advice`, not the pattern."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(advice)
        return text

    return AfterValidator(check)


Several = Annotated[tuple[T, ...], BeforeValidator(as_list)]
"""A list, of which a single item needs no brackets."""
Names = Annotated[tuple[str, ...], BeforeValidator(as_names)]
"""The same, for items that cannot hold a comma, and so may also be given as `a,b`."""
Variable = Annotated[
    str, shaped(r"[A-Za-z_][A-Za-z0-9_]*", "must be the name of a variable, such as MY_KEY")
]


class SpeltFloat(float):
    """A number that remembers how it was written, since as text 3.10 is not 3.1."""

    spelling: str

    @classmethod
    def of(cls, spelling: str) -> Self:
        number = cls(spelling)
        number.spelling = spelling
        return number


def as_text(value: object) -> object:
    """A number or a boolean as it was written. Anything else stays as it is."""
    if isinstance(value, SpeltFloat):
        return value.spelling
    return str(value).lower() if isinstance(value, int | float) else value


Word = Annotated[str, BeforeValidator(as_text)]
"""Text, of which a number or a boolean needs no quotes."""
