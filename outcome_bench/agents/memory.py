"""What an arm's attachments hand to the agent in one trial."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, Self

from outcome_bench.agents.external.program import Addition
from outcome_bench.agents.recall import LONGEST_NAME, LONGEST_OVER_MCP, Recall
from outcome_bench.agents.toolbox import Action
from outcome_bench.base.clock import OutOfTime, within
from outcome_bench.base.text import clip
from outcome_bench.memory.plugins.session import Session
from outcome_bench.memory.protocol import Memory
from outcome_bench.memory.system import MemorySystem


class AttachedMemory(NamedTuple):
    """The arm's memory, running and asked the question, and what else the agent must be told."""

    arm: str
    actions: list[Action] = []
    """The memory's tools."""
    instructions: str = ""
    """On how to use them."""
    pushed: str = ""
    """What to show with the question."""
    seconds: float = 0
    """What the push took. It is the trial's time, even if the push was made ahead of it."""
    recall: Recall | None = None
    """The account of the memory's use."""
    instruction_file: str = ""
    """The text of the arm's files such as CLAUDE.md, which the agent must be given whole."""
    plugin: Session | None = None
    """A memory that the agent's own program runs, in its container."""
    additions: Sequence[Addition] = ()
    """To how a program is started."""

    @classmethod
    def asked(
        cls,
        arm: str,
        system: MemorySystem,
        memory: Memory,
        question: str,
        *,
        room: int,
        seconds: float,
        briefing: str | None = None,
        over_mcp: bool = False,
    ) -> Self:
        """A `briefing` is pushed in place of what the memory recalls."""
        recall, delivery, pushed = Recall(memory, room), system.settings.delivery, ""
        longest = LONGEST_OVER_MCP if over_mcp else LONGEST_NAME
        actions = recall.actions(longest) if delivery != "push" else []
        instructions = clip(memory.instructions(), room).text if actions else ""
        started = time.monotonic()
        if delivery != "tool" or briefing is not None:
            with suppress(OutOfTime):  # The agent then finds that its time is up.
                pushed = within(seconds, partial(recall.push, question, briefing))
        return cls(arm, actions, instructions, pushed, time.monotonic() - started, recall)
