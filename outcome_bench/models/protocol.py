"""What the agent needs from a model, and the ways in which a call can fail."""

from typing import Protocol, Self

from outcome_bench.errors import Fault
from outcome_bench.records import Conversation, Reply, Usage


class Model(Protocol):
    def reply(self, conversation: Conversation) -> Reply:
        """Make one call. Raise Transient if another attempt might succeed."""


class Transient(Fault):
    """A call failed for a reason that may pass."""

    def __init__(
        self,
        reason: str,
        *,
        maybe_billed: bool,
        retry_after: float = 0,
        busy: bool = False,
        usage: Usage | None = None,
    ) -> None:
        """`busy`: an overload or a rate limit, before the model wrote anything.

        `usage` is what the provider had counted by then, if anything.
        """
        super().__init__(reason)
        self.maybe_billed = maybe_billed
        self.retry_after, self.busy, self.usage = retry_after, busy, usage

    @classmethod
    def unreadable(cls, error: Exception) -> Self:
        return cls(f"unreadable response ({type(error).__name__})", maybe_billed=True)
