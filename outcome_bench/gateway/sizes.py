"""The most input tokens that a request can come to, without a tokenizer."""

from collections import deque
from typing import NamedTuple

from outcome_bench.gateway.request import Mark, Part, Request
from outcome_bench.models.cold import Overlap
from outcome_bench.models.size import FRAMING_TOKENS, Size
from outcome_bench.records import Usage

_KEPT = 16  # Enough for the latest call of each of many subagents.
_AN_IMAGE = 50_000  # Providers scale an image down, so its bytes say nothing either way.
_PACKED = [before + start for start in ("JVBERi", "UEsDB") for before in '",']
"""How a PDF and an office file begin in base64."""
_A_WHOLE_CONTEXT = 1_050_000
_AROUND_A_PART = 12  # Tokens for a role, and for the tags around a call or a result.


class _Counted(NamedTuple):
    parts: dict[Mark, int]
    """The most tokens of each."""
    usage: Usage


class Sizes:
    """A token is never shorter than a byte. So a request is at most what an earlier one was counted
    as, plus the bytes of whatever that one lacked."""

    def __init__(self) -> None:
        self._counted: deque[_Counted] = deque(maxlen=_KEPT)

    def of(self, request: Request) -> Size:
        parts = _measured(request)
        most, overlap = sum(parts.values()), Overlap()
        if earlier := self._closest(parts):
            shared = sum(parts[mark] for mark in parts.keys() & earlier.parts.keys())
            # After compaction, the request by itself is less.
            most = min(most, earlier.usage.prompt + most - shared)
            goes_on = any(part.kind in ("assistant", "call") for part in request.parts)
            overlap = Overlap(earlier.usage, 1 if goes_on else shared / sum(earlier.parts.values()))
        prompt = sum(len(part.text) for part in request.parts if part.kind == "system")
        return Size(most + FRAMING_TOKENS, prompt, overlap)

    def learn(self, request: Request, usage: Usage) -> None:
        if usage.total and usage.prompt:
            self._counted.append(_Counted(_measured(request), usage))

    def _closest(self, parts: dict[Mark, int]) -> _Counted | None:
        """The earlier request with most in common, and of several such the latest."""
        earlier = list(self._counted)[::-1]
        return max(earlier, key=lambda each: len(each.parts.keys() & parts.keys()), default=None)


def _measured(request: Request) -> dict[Mark, int]:
    """Compressed documents may fill the context. The latest stands for them all."""
    parts = request.marked.items()
    packed = [mark for mark, part in parts if part.kind == "other" and _is_packed(part.text)]
    return {mark: _most(part) for mark, part in parts} | dict.fromkeys(
        packed[-1:], _A_WHOLE_CONTEXT
    )


def _is_packed(text: str) -> bool:
    return any(start in text for start in _PACKED)


def _most(part: Part) -> int:
    if part.kind == "image":
        return _AN_IMAGE
    text = len(part.text) if part.text.isascii() else len(part.text.encode())
    return text + len(part.id) + len(part.name) + _AROUND_A_PART
