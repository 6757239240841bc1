"""What a server has refused in our requests, so that later ones do without it."""

import json
import math
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from outcome_bench.models import broken_calls
from outcome_bench.models.endpoint import Endpoint
from outcome_bench.models.failures import Failure
from outcome_bench.records import NO_SEED, Reply

LOWEST_CAP = 4096

_OPTIONAL = {
    "seed": NO_SEED,
    "prompt_cache_key": "The server refused the prompt cache key, so calls were made without one.",
    "cache_control": "The server refused cache_control, so calls did not ask for caching.",
    "service_tier": "The server refused the usual service tier, so calls did not name one.",
    "include": "The server refused to return encrypted reasoning, so calls did not ask for it.",
}
"""The fields that we add unasked. What the user asked for is never given up."""
_ALSO_CALLED = {"include": "encrypted content"}
_CAP = r"max_?\w*tokens|(output|completion) tokens|(in the|or) (completion|output)"
_TOO_LARGE = (
    r"too (large|high|big)|exceed|less than|at most|greater|higher|above"
    r"|maximum|range|between|limit|[<>]"
)
_PROMPT = ("system", "instructions", "tools", "messages", "input")


class Offer(NamedTuple):
    request: dict[str, Any]
    cap_name: str
    adjustments: tuple[str, ...]

    @property
    def cap(self) -> int:
        return int(self.request[self.cap_name])


class Concessions:
    """Shared by all the trials that call one model."""

    def __init__(self, cap_names: tuple[str, ...], model: str, endpoint: Endpoint) -> None:
        self._cap_names, self._model, self._endpoint = cap_names, model, endpoint
        self._lock = threading.Lock()
        self._refused_fields: set[str] = set()
        self._refuses_broken_calls = False
        self._refused_caps: dict[int, int] = {}
        """The size of request from which each cap is too large. One long prompt must not lower
        the cap of other trials."""

    def negotiate(self, request: dict[str, Any], cap: int, post: Callable[[Offer], Reply]) -> Reply:
        """Post the request, and again with less for as long as that is what the server refuses."""
        while True:
            offer = self._offer(request, cap)
            try:
                reply = post(offer)
            except Failure as failure:
                if self._make(offer, failure):
                    continue
                if not (ending := failure.ending):
                    raise failure.error(self._model, self._endpoint) from None
                reply = ending
            broken = any(call.parsed() is None for call in reply.calls)
            # Some servers give "tool_calls" as the reason whenever a call was begun.
            if broken and reply.stop == "done" and (reply.usage.output or 0) >= offer.cap:
                reply = reply.replace(stop="length")
            return reply.replace(adjustments=offer.adjustments)

    def _offer(self, request: dict[str, Any], wanted: int) -> Offer:
        """The request with the output cap that is `wanted`, and without what is known to be refused."""
        with self._lock:
            refused, refused_caps = set(self._refused_fields), dict(self._refused_caps)
        adjustments = [said for name, said in _OPTIONAL.items() if name in refused & set(request)]
        request = {name: value for name, value in request.items() if name not in refused}
        if self._refuses_broken_calls and (mended := broken_calls.emptied(request)) != request:
            request = mended
            adjustments.append(broken_calls.EMPTIED)
        cap, size = wanted, _size(request) if refused_caps else 0
        while size >= refused_caps.get(cap, math.inf):
            cap = max(cap // 2, LOWEST_CAP)
        if cap < wanted:
            adjustments.append(
                f"The server refused an output cap of {wanted:,} tokens, so calls were made "
                f"with one of {cap:,}."
            )
        name = next(name for name in self._cap_names if name not in refused)
        return Offer(request | {name: cap}, name, tuple(adjustments))

    def _make(self, offer: Offer, failure: Failure) -> bool:
        """Give up what the failure blames. False if there is nothing to give up."""
        if failure.billed:
            return False
        if broken_calls.are_blamed(failure, offer.request):
            self._refuses_broken_calls = True
            return True
        if failure.of_request and not failure.ending and (field := self._blamed(offer, failure)):
            with self._lock:
                self._refused_fields.add(field)
            return True
        if offer.cap > LOWEST_CAP and (size := _too_large_from(offer, failure)) is not None:
            with self._lock:
                self._refused_caps[offer.cap] = min(size, self._refused_caps.get(offer.cap, size))
            return True
        return False

    def _blamed(self, offer: Offer, failure: Failure) -> str | None:
        suspects = [name for name in _OPTIONAL if name in offer.request]
        # A server that only finds the cap too large might ignore it under another name.
        if offer.cap_name != self._cap_names[-1] and not failure.says(_TOO_LARGE):
            suspects.append(offer.cap_name)
        for name in suspects:
            # Models have names such as seed-1.6.
            if failure.says(rf"(?<![\w/-])({name}|{_ALSO_CALLED.get(name, name)})(?![\w/-])"):
                return name
        return None


def _too_large_from(offer: Offer, failure: Failure) -> int | None:
    """The size of request from which the offer's cap is too large, if the failure says it is."""
    named = failure.says(rf"{_CAP}|\b({offer.cap}|{offer.cap:,})\b")
    ending = failure.ending
    if failure.over_a_minutes_limit or (named and ending and ending.stop == "context"):
        return _size(offer.request)
    return 0 if named and failure.of_request and not ending and failure.says(_TOO_LARGE) else None


def _size(request: dict[str, Any]) -> int:
    """Only the prompt's fields count, so that giving up another cannot bring a cap back."""
    return len(json.dumps([request.get(name) for name in _PROMPT]))
