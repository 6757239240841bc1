"""The most input tokens that a request can come to, without a tokenizer."""

from collections import deque

from outcome_bench.gateway.request import Mark, Part, Request
from outcome_bench.models.meter import FRAMING_TOKENS, Size
from outcome_bench.records import Usage

_KEPT = 16  # Enough for the latest call of each of many subagents.
_AN_IMAGE = 50_000  # Providers scale an image down, so its bytes say nothing either way.
_AROUND_A_PART = 12  # Tokens for a role, and for the tags around a call or a result.


class Sizes:
    """A token is never shorter than a byte. So a request is at most what an earlier one was counted
    as, plus the bytes of whatever that one lacked."""

    def __init__(self) -> None:
        self._counted: deque[tuple[frozenset[Mark], int]] = deque(maxlen=_KEPT)

    def of(self, request: Request) -> Size:
        parts = request.marked
        most = min(
            tokens + sum(_most(parts[mark]) for mark in parts.keys() - marks)
            for marks, tokens in self._closest(request)
        )
        prompt = sum(len(part.text) for part in request.parts if part.kind == "system")
        return Size(most + FRAMING_TOKENS, prompt)

    def learn(self, request: Request, usage: Usage) -> None:
        if usage.total and (tokens := usage.total - (usage.output or 0)):
            self._counted.append((frozenset(request.marked), tokens))

    def _closest(self, request: Request) -> list[tuple[frozenset[Mark], int]]:
        """The earlier request with most in common, and none at all: after compaction that is less."""
        marks = frozenset(request.marked)
        earlier = list(self._counted)[::-1]
        best = [max(earlier, key=lambda each: len(each[0] & marks))] if earlier else []
        return [*best, (frozenset(), 0)]


def _most(part: Part) -> int:
    if part.kind == "image":
        return _AN_IMAGE
    text = len(part.text) if part.text.isascii() else len(part.text.encode())
    return text + len(part.id) + len(part.name) + _AROUND_A_PART
