"""A memory's tools, with names and schemas that every provider accepts."""

import re
from collections.abc import Iterator, Sequence

from outcome_bench.agents.schemas import acceptable
from outcome_bench.chat import Tool
from outcome_bench.records import digest

_LONGEST_NAME = 64
_FORBIDDEN = re.compile("[^A-Za-z0-9_-]")


def offers(tools: Sequence[Tool]) -> Iterator[tuple[Tool, Tool]]:
    """Each tool as it is offered to a model, and as the memory knows it."""
    by_name = {tool.name: tool for tool in tools}
    taken = set(filter(_is_accepted, by_name))
    for name, tool in by_name.items():
        offered = name if _is_accepted(name) else _renamed(name, taken)
        taken.add(offered)
        yield tool.replace(name=offered, parameters=acceptable(tool.parameters)), tool


def _is_accepted(name: str) -> bool:
    return 0 < len(name) <= _LONGEST_NAME and not _FORBIDDEN.search(name)


def _renamed(name: str, taken: set[str]) -> str:
    plain = re.sub("^(?![A-Za-z_])", "_", _FORBIDDEN.sub("_", name))
    renamed = plain
    while renamed in taken or len(renamed) > _LONGEST_NAME:
        mark = digest(name, renamed)[:6]
        renamed = f"{plain[: _LONGEST_NAME - len(mark) - 1]}_{mark}"
    return renamed
