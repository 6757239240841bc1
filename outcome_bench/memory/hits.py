"""A memory's reply as hits, so that the first, or the wrapping around it, cannot take all the room."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from outcome_bench.base.text import fit_together, well_formed_data


def sharing(hits: Sequence[str], room: int | None) -> str:
    return fit_together(hits, room) if room else "\n".join(hits)


def as_text(said: Any, room: int | None) -> str:
    """Plain data from a class: a text, a list of hits, or a record, which may hold the hits."""
    if not said:
        return ""
    if isinstance(said, list):
        hits = [hit for hit in said if hit is not None]
        if len(hits) == 1 and isinstance(hits[0], list) and room and len(_text(hits[0])) > room:
            return as_text(hits[0], room)  # The results of a batch of one query.
        return sharing(list(map(_text, hits)), room)
    whole = _text(said)
    if isinstance(said, dict) and room and len(whole) > room:
        return sharing(list(_entries(said)), room)
    return whole


def _text(hit: object) -> str:
    return hit if isinstance(hit, str) else json.dumps(hit, ensure_ascii=False)


def _entries(record: dict[str, Any]) -> Iterator[str]:
    for key, value in record.items():
        yield from (f"{key}: {_text(hit)}" for hit in _at(value, ()) if hit is not None)


def hits_in(reply: str, paths: Sequence[str]) -> list[str] | None:
    """What stands at dotted `paths` of a JSON reply. None if it lacks one."""
    try:
        data = well_formed_data(json.loads(reply))
        found = [hit for path in paths for hit in _at(data, path.split("."))]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return list(map(_text, found))


def paths_in(reply: str) -> list[str]:
    """The dotted path of each value in a JSON reply."""

    def below(data: Any, path: str) -> Iterator[str]:
        if isinstance(data, dict):
            for key, value in data.items():
                yield from below(value, f"{path}.{key}" if path else key)
        elif isinstance(data, list) and data:
            yield from below(data[0], path)
        elif path:
            yield path

    try:
        return list(below(json.loads(reply), ""))
    except (ValueError, RecursionError):
        return []


def _at(data: Any, keys: Sequence[str]) -> Iterator[object]:
    if isinstance(data, list):
        for item in data:
            yield from _at(item, keys)
    elif keys:
        yield from _at(data[keys[0]], keys[1:])
    else:
        yield data
