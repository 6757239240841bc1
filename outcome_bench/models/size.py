"""What is known of a call's size before it is made, and whether the count of it can be true."""

from typing import NamedTuple

from outcome_bench.base.record import Record
from outcome_bench.models.cold import Overlap
from outcome_bench.records import Conversation, Reply, Usage

FRAMING_TOKENS = 1000  # What a provider may add around messages and tools.
# No tokenizer comes near either, so a count beyond them is a server's mistake.
_MOST_BYTES_A_TOKEN, _MOST_TOKENS_A_CALL = 500, 100_000_000


class Size(NamedTuple):
    """Of a call's input."""

    most_tokens: int
    least_bytes: int
    overlap: Overlap = Overlap()

    @classmethod
    def of(cls, conversation: Conversation) -> "Size":
        """A token is never shorter than a byte."""
        steps = conversation.steps
        counted = (
            step.reply.usage for step in reversed(steps) if step.reply.usage.total is not None
        )
        if steps and (total := steps[-1].reply.usage.total) is not None:
            most = total + _bytes(steps[-1], "reply")
        else:
            most = _bytes(conversation)
        least = len(conversation.system + conversation.opening)
        return cls(most + FRAMING_TOKENS, least, Overlap(next(counted, Usage())))

    def used_by(self, reply: Reply) -> int:
        """The call's tokens, or the most that can be seen of them if they were not counted."""
        total = reply.usage.total
        return self.most_tokens + _bytes(reply, "native") if total is None else total

    def agrees_with(self, reply: Reply) -> bool:
        """Whether its usage can be true. Servers that do not count report 0, -1, or anything."""
        usage = reply.usage
        if usage.total is None or not is_in_range(usage):
            return False
        turned_away = reply.stop != "done" and not (reply.native or reply.text)
        least = self.least_bytes + FRAMING_TOKENS
        return turned_away or usage.prompt * _MOST_BYTES_A_TOKEN >= least


def is_in_range(usage: Usage) -> bool:
    return all(0 <= (tokens or 0) <= _MOST_TOKENS_A_CALL for _, tokens in usage)


def _bytes(record: Record, *without: str) -> int:
    return len(record.model_dump_json(exclude=set(without)).encode())
