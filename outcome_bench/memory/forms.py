"""Turns whatever a user's class returns into plain JSON data.

The worker loads this under the memory's own Python, so it imports the standard library alone, and
knows other libraries' objects by their methods.
"""

from __future__ import annotations

import dataclasses
import enum
import inspect
import itertools
import json
import re
from collections import UserString
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, KeysView, Mapping, Sized
from collections.abc import Set as AbstractSet
from contextlib import suppress
from typing import Any

MOST_YIELDED = 10_000
"""A generator may never end."""
_DEEPEST_OBJECT = 8
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+>")
_BYTES = (bytes, bytearray, memoryview)
_SCALARS = (str, int, float, type(None))
_CONTAINERS = (dict, list, tuple)
_RECORDS = ("_asdict", "model_dump")


class Plain:
    def __init__(self, wait: Callable[[Awaitable[Any]], Any]) -> None:
        self._wait = wait

    def __call__(self, value: Any) -> Any:
        return self._plain(value, (), None)

    def _plain(self, value: Any, within: tuple[Any, ...], met: dict[int, Any] | None) -> Any:
        """`met` has the objects spelt out so far in this hit, since hits may all link to each other."""
        if isinstance(value, enum.Enum):
            value = value.value
        if isinstance(value, _SCALARS):
            return value
        if isinstance(value, _BYTES):
            return bytes(value).decode(errors="replace")
        if inspect.isawaitable(value):
            return self._plain(self._wait(value), within, met)
        name = f"<{type(value).__name__}>"
        if any(value is outer for outer in within):
            return name
        parts = self._parts(value)
        if isinstance(parts, dict) and not isinstance(value, Mapping):
            met = {} if met is None else met
            depth = sum(not isinstance(outer, _CONTAINERS) for outer in within)
            if not parts or id(value) in met or depth > _DEEPEST_OBJECT:
                return name
            met[id(value)] = value
        within = (*within, value)
        if isinstance(parts, dict):
            return {self._key(key): self._plain(part, within, met) for key, part in parts.items()}
        if not isinstance(parts, list):
            return self._plain(parts, within, met)
        items = [self._plain(part, within, met) for part in parts]
        is_view = isinstance(value, KeysView) or type(value).__name__.endswith(("items", "View"))
        is_unordered = isinstance(value, AbstractSet) and not is_view
        return sorted(items, key=json.dumps) if is_unordered else items

    def _key(self, key: Any) -> Any:
        key = self(key)
        return key if isinstance(key, _SCALARS) else json.dumps(key, ensure_ascii=False)

    def _parts(self, value: Any) -> Any:
        """One level of `value`: a dict, a list, or its own text."""
        kind = type(value)
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, UserString):
            return str(value)
        if hasattr(kind, "columns") and hasattr(kind, "to_dict"):
            return value.to_dict("records")
        if hasattr(kind, "tolist"):
            return value.tolist()
        if (fields := _declared(value)) is not None:
            return _own_text(value, "__str__") or fields
        if isinstance(value, AsyncIterable):
            return _capped(self._wait(_gathered(value)))
        if isinstance(value, Iterable):
            if hasattr(kind, "keys") and hasattr(kind, "__getitem__"):  # A database's row.
                return dict(value)
            return list(value) if isinstance(value, Sized) else _capped(value)
        return _own_text(value, "__str__") or _own_text(value, "__repr__") or _attributes(value)


async def _gathered(values: AsyncIterable[Any]) -> list[Any]:
    found = []
    async for value in values:
        found.append(value)
        if len(found) > MOST_YIELDED:
            break
    return found


def _capped(values: Iterable[Any]) -> list[Any]:
    found = list(itertools.islice(values, MOST_YIELDED + 1))
    return [*found[:-1], "[cut: more hits]"] if len(found) > MOST_YIELDED else found


def _declared(value: Any) -> Any:
    """The fields of a dataclass, a named tuple, or a model of pydantic or attrs."""
    kind = type(value)
    if dataclasses.is_dataclass(kind):
        # What the author keeps out of sight, such as a vector, is the first to be cut.
        fields = sorted(dataclasses.fields(kind), key=lambda field: not field.repr)
        return {field.name: getattr(value, field.name, None) for field in fields}
    for method in _RECORDS:
        if hasattr(kind, method):
            return getattr(value, method)()
    if hasattr(kind, "__fields__") and hasattr(kind, "dict"):
        return value.dict()
    if hasattr(kind, "__attrs_attrs__"):
        return {field.name: getattr(value, field.name, None) for field in kind.__attrs_attrs__}
    return None


def _own_text(value: Any, method: str) -> str:
    """What its class's author made `method` say, unless that shows an address."""
    owner = next(kind for kind in type(value).__mro__ if method in vars(kind))
    if owner is object or owner.__module__.startswith("pydantic.") or owner.__module__ == "types":
        return ""
    text: str = getattr(value, method)()
    return "" if _ADDRESS.search(text) else text


def _attributes(value: Any) -> dict[str, Any]:
    """Its public data, or else its public properties, or else whatever it holds."""
    members = [member for kind in type(value).__mro__ for member in vars(kind).items()]
    held = [
        *getattr(value, "__dict__", ()),
        *(n for n, m in members if inspect.ismemberdescriptor(m)),
    ]
    computed = [name for name, member in members if isinstance(member, property)]
    for names, hidden in ((held, "_"), (computed, "_"), (held, "__")):
        found = {}
        for name in names:
            if not name.startswith(hidden):
                with suppress(Exception):
                    found[name] = getattr(value, name)
        if found:
            return found
    return {}
