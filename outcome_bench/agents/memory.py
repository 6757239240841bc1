"""What a memory adds to a trial, which is the whole difference between arms."""

import time
from contextlib import suppress
from functools import partial
from typing import NamedTuple, Self

from outcome_bench.agents.offer import LONGEST_NAME, LONGEST_OVER_MCP
from outcome_bench.agents.recall import Recall
from outcome_bench.agents.toolbox import Action
from outcome_bench.base.clock import OutOfTime, within
from outcome_bench.base.text import clip
from outcome_bench.memory.arm import Arm
from outcome_bench.memory.plugins.session import Session
from outcome_bench.memory.protocol import Memory


class AttachedMemory(NamedTuple):
    """A running memory that has been asked the question."""

    arm: str
    actions: list[Action]
    """Its tools."""
    instructions: str
    """On how to use them."""
    pushed: str
    """What to show with the question."""
    seconds: float
    """What the push took. It is the trial's time, even if the push was made ahead of it."""
    recall: Recall
    """The account of its use."""
    instruction_file: str = ""
    """The text of a file such as CLAUDE.md, which the agent must be given whole."""
    plugin: Session | None = None
    """A memory that the agent's own program runs, in its container."""

    @classmethod
    def of_plugin(cls, session: Session) -> Self:
        return cls(session.arm.name, [], "", "", 0, Recall.unused(), plugin=session)

    @classmethod
    def of_file(cls, arm: Arm, text: str) -> Self | None:
        """An arm that is only an instruction file. Without a text, it has no memory."""
        return cls(arm.name, [], "", "", 0, Recall.unused(), text) if text else None

    @classmethod
    def asked(
        cls,
        memory: Memory,
        arm: Arm,
        question: str,
        *,
        room: int,
        seconds: float,
        briefing: str | None = None,
        over_mcp: bool = False,
    ) -> Self:
        """A `briefing` is pushed in place of what the memory recalls."""
        recall, delivery, pushed = Recall(memory, room), arm.settings.delivery, ""
        longest = LONGEST_OVER_MCP if over_mcp else LONGEST_NAME
        actions = recall.actions(longest) if delivery != "push" else []
        instructions = clip(memory.instructions(), room).text if actions else ""
        started = time.monotonic()
        if delivery != "tool" or briefing is not None:
            with suppress(OutOfTime):  # The agent then finds that its time is up.
                pushed = within(seconds, partial(recall.push, question, briefing))
        return cls(arm.name, actions, instructions, pushed, time.monotonic() - started, recall)
