"""A memory as the agent meets it: its tools and its push, under one limit and one account."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from outcome_bench.agents.schemas import acceptable
from outcome_bench.agents.toolbox import Action
from outcome_bench.base.record import digest
from outcome_bench.base.text import clip, shorten, well_formed
from outcome_bench.memory.protocol import Memory, MemoryFailure
from outcome_bench.records import MemoryUse, Tool, ToolResult, episode_label

_ANOTHERS_MENTION = re.compile(r"(?:this\s+reverts|cherry\s+picked\s+from)\s+commit\s+[0-9a-f]+")
"""What git writes into another commit's message shows nothing of the one that it names."""
LONGEST_NAME = 64
LONGEST_OVER_MCP = LONGEST_NAME - len("mcp__memory__")
"""A program puts the server's name before a tool's."""
_FORBIDDEN = re.compile("[^A-Za-z0-9_-]")


class Recall:
    def __init__(self, memory: Memory, limit: int) -> None:
        self._memory, self._limit = memory, limit
        self._results: list[ToolResult] = []
        self._seconds: list[float] = []
        self._pushed = False
        self._calls = 0
        self.uncut: list[str] = []
        """All that the memory gave."""
        self.first_failure: str | None = None
        """With the end of the memory's log, which the agent is not shown."""

    @property
    def failed(self) -> bool:
        return any(result.error for result in self._results)

    def actions(self, longest_name: int = LONGEST_NAME) -> list[Action]:
        return [
            Action(offered, partial(self._call, own.name), own.parameters)
            for offered, own in _offers(self._memory.tools(), longest_name)
        ]

    def push(self, question: str, briefing: str | None = None) -> str:
        """What the memory volunteers, or wrote beforehand; empty if it has nothing, or fails."""
        result = self._look_up(
            lambda: self._memory.push(question) if briefing is None else briefing
        )
        self._pushed = bool(result.text) and not result.error
        return result.text if self._pushed else ""

    def use(self, evidence: Sequence[str]) -> MemoryUse:
        """The account so far. Pass no `evidence` for a memory that does not show ids."""
        recalled = "\n".join(result.text for result in self._results if not result.error)
        return MemoryUse(
            pushed=self._pushed,
            calls=self._calls,
            errors=sum(result.error for result in self._results),
            characters=sum(len(result.text) for result in self._results if not result.error),
            first_error=self.first_failure,
            cuts=sum(result.cut for result in self._results),
            seconds=tuple(self._seconds),
            evidence_recalled=shows_any(recalled, evidence) if evidence else None,
        )

    def _call(self, name: str, arguments: dict[str, object]) -> ToolResult:
        self._calls += 1
        result = self._look_up(lambda: self._memory.call(name, arguments))
        return result if result.text else ToolResult(text="Nothing found.")

    def _look_up(self, ask: Callable[[], str]) -> ToolResult:
        started = time.monotonic()
        try:
            self.uncut.append(given := well_formed(ask()).strip())
            text, cut = clip(given, self._limit)
            result = ToolResult(text=text, cut=cut or "\n[cut: " in text)
        except MemoryFailure as failure:
            self.first_failure = self.first_failure or well_formed(str(failure))
            said = shorten(well_formed(str(failure)).partition("\n")[0], 300)
            result = ToolResult(text=f"The memory failed: {said}", error=True)
        self._seconds.append(round(time.monotonic() - started, 4))
        self._results.append(result)
        return result


def shows_any(text: str, episodes: Sequence[str]) -> bool:
    """Whether `text` has the id of one of `episodes`, in its short form or any longer one."""
    text = _ANOTHERS_MENTION.sub("", text.lower())
    labels = (re.escape(episode_label(name).lower()) for name in episodes)
    return any(re.search(rf"(?<![0-9a-f]){label}", text) for label in labels)


def _offers(tools: Sequence[Tool], longest: int = LONGEST_NAME) -> Iterator[tuple[Tool, Tool]]:
    """Each tool with a name and a schema that every provider accepts, and as the memory knows it."""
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
