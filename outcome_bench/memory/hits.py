"""A memory's reply as hits, so that the first, or the wrapping around it, cannot take all the room."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from outcome_bench.text import fit_together, well_formed_data


def sharing(hits: Sequence[str], room: int | None) -> str:
    return fit_together(hits, room) if room else "\n".join(hits)


def hits_in(reply: str, paths: Sequence[str]) -> list[str] | None:
    """What stands at dotted `paths` of a JSON reply. None if it lacks one."""
    try:
        data = well_formed_data(json.loads(reply))
        found = [hit for path in paths for hit in _at(data, path.split("."))]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return [hit if isinstance(hit, str) else json.dumps(hit, ensure_ascii=False) for hit in found]


def _at(data: Any, keys: Sequence[str]) -> Iterator[object]:
    if isinstance(data, list):
        for item in data:
            yield from _at(item, keys)
    elif keys:
        yield from _at(data[keys[0]], keys[1:])
    else:
        yield data
