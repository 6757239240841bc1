"""What the runner needs from an agent."""

from typing import NamedTuple, Protocol, runtime_checkable

from pydantic import JsonValue

from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.agents.requests import Requests
from outcome_bench.base.record import Record
from outcome_bench.models.meter import Meter
from outcome_bench.records import AnswerField, Conversation, Ending, Episode, Limits, ToolSet
from outcome_bench.sandbox.protocol import Sandbox

Answer = dict[str, JsonValue]
ENDINGS = {"refusal": Ending.REFUSED, "context": Ending.CONTEXT_LIMIT, "length": Ending.TOKEN_LIMIT}
"""By why the model's last reply stopped, if it was not done."""


class Brief(Record):
    """All that an agent is told of a task. It is the same in every arm, and holds no key."""

    system: str
    question: str
    fields: tuple[AnswerField, ...]
    """Without any, there is nothing to hand in: the work is left in the sandbox."""
    trace: tuple[Episode, ...] = ()
    """Episodes that it may read."""
    seed: int
    limits: Limits
    tools: ToolSet
    writable: bool = False
    """Whether it may change the checkout."""
    has_history: bool = True
    """If not, the checkout is one commit, which git takes for the origin of every line."""


class Attempt(NamedTuple):
    """What an agent did with one task, before that is scored."""

    conversation: Conversation
    ending: Ending
    answer: Answer | None = None
    fault: str | None = None
    """Why it was lost, if it was."""
    requests: Requests | None = None
    """All that the model was sent, where `conversation` may not show it."""
    adjustments: tuple[str, ...] = ()
    """Plain sentences on what it asked for, and did not get."""


@runtime_checkable
class Agent(Protocol):
    """It is made once, without arguments, and then works on many trials at a time."""

    def solve(
        self, brief: Brief, sandbox: Sandbox | None, model: Meter, memory: AttachedMemory | None
    ) -> Attempt:
        """Work on one task.

        `model` holds the trial's limits, and raises LimitReached at one. That, and a Fault, may be
        left to the runner, which then keeps the conversation as the model last got it.
        """
