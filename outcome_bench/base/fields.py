"""Types for the fields of a record that people type."""

import re
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BeforeValidator

T = TypeVar("T")


def as_list(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


def _as_names(value: object) -> object:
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
Names = Annotated[tuple[str, ...], BeforeValidator(_as_names)]
"""The same, for items that cannot hold a comma, and so may also be given as `a,b`."""
