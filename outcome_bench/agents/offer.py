"""A memory's tools, with names and schemas that every provider accepts."""

import re
from collections.abc import Iterator, Sequence

from outcome_bench.agents.schemas import acceptable
from outcome_bench.base.record import digest
from outcome_bench.records.chat import Tool

LONGEST_NAME = 64
LONGEST_OVER_MCP = LONGEST_NAME - len("mcp__memory__")
"""A program puts the server's name before a tool's."""
_FORBIDDEN = re.compile("[^A-Za-z0-9_-]")


def offers(tools: Sequence[Tool], longest: int = LONGEST_NAME) -> Iterator[tuple[Tool, Tool]]:
    """Each tool as it is offered to a model, and as the memory knows it."""
    by_name = {tool.name: tool for tool in tools}
    taken = {name for name in by_name if _is_accepted(name, longest)}
    for name, tool in by_name.items():
        offered = name if _is_accepted(name, longest) else _renamed(name, taken, longest)
        taken.add(offered)
        yield tool.replace(name=offered, parameters=acceptable(tool.parameters)), tool


def _is_accepted(name: str, longest: int) -> bool:
    return 0 < len(name) <= longest and not _FORBIDDEN.search(name)


def _renamed(name: str, taken: set[str], longest: int) -> str:
    plain = re.sub("^(?![A-Za-z_])", "_", _FORBIDDEN.sub("_", name))
    renamed = plain
    while renamed in taken or len(renamed) > longest:
        mark = digest(name, renamed)[:6]
        renamed = f"{plain[: longest - len(mark) - 1]}_{mark}"
    return renamed
