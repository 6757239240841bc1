"""The limits on what a user's TOML or JSON may hold."""

import json
import tomllib
from collections.abc import Callable
from typing import TypeVar

from outcome_bench.errors import InputError

MAX_DEPTH = 100

T = TypeVar("T")


def within_limits(parse: Callable[[], T], where: object) -> T:
    """What `parse` reads, if Python can work with it. Errors of syntax are left to the caller."""
    too_deep = InputError(f"{where} has lists or tables more than {MAX_DEPTH} deep. Flatten them.")
    try:
        data = parse()
    except (json.JSONDecodeError, tomllib.TOMLDecodeError):
        raise
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise InputError(f"{where} has a number too long to read. Put it in quotes.") from None
    if _is_too_deep(data):
        raise too_deep
    return data


def _is_too_deep(data: object, room: int = MAX_DEPTH) -> bool:
    if not isinstance(data, dict | list | tuple):
        return False
    inside = data.values() if isinstance(data, dict) else data
    return not room or any(_is_too_deep(each, room - 1) for each in inside)
