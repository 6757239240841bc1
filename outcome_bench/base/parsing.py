"""Reads a user's TOML as people type it, and limits what that and their JSON may hold."""

import json
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from outcome_bench.base.fields import SpeltFloat
from outcome_bench.base.files import read_text
from outcome_bench.errors import InputError

MAX_DEPTH = 100

T = TypeVar("T")


def read_toml(path: Path) -> dict[str, Any]:
    """Read a TOML file. Top-level keys may be in any letter case, with - or _."""
    text = read_text(path)
    try:
        table = within_limits(lambda: tomllib.loads(text, parse_float=SpeltFloat.of), path)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    if not table:
        raise InputError(f"{path} has no settings. Fill it in.")
    settings = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(settings) < len(table):
        raise InputError(f"{path} gives one setting twice, in different spellings. Keep one.")
    return settings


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


def leaves(data: object) -> Iterator[object]:
    """Each value in lists and tables of any depth, but for null."""
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from leaves(item)
    elif data is not None:
        yield data
