"""A memory as the agent meets it: its tools and its push, under one limit and one account."""

import re
import time
from collections.abc import Callable, Sequence
from functools import partial

from outcome_bench.agents.offer import LONGEST_NAME, offers
from outcome_bench.agents.toolbox import Action
from outcome_bench.base.text import clip, shorten, well_formed
from outcome_bench.memory.protocol import Memory, MemoryFailure
from outcome_bench.records.chat import ToolResult
from outcome_bench.records.episodes import episode_label
from outcome_bench.records.trials import MemoryUse

_ANOTHERS_MENTION = re.compile(r"(?:this\s+reverts|cherry\s+picked\s+from)\s+commit\s+[0-9a-f]+")
"""What git writes into another commit's message shows nothing of the one that it names."""


class Recall:
    def __init__(self, memory: Memory, limit: int) -> None:
        self._memory, self._limit = memory, limit
        self._results: list[ToolResult] = []
        self._seconds: list[float] = []
        self._pushed = False
        self._calls = 0
        self.first_failure: str | None = None
        """With the end of the memory's log, which the agent is not shown."""

    @property
    def failed(self) -> bool:
        return any(result.error for result in self._results)

    def actions(self, longest_name: int = LONGEST_NAME) -> list[Action]:
        return [
            Action(offered, partial(self._call, own.name), own.parameters)
            for offered, own in offers(self._memory.tools(), longest_name)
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
            text, cut = clip(well_formed(ask()).strip(), self._limit)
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
