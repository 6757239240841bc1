"""One trial's calls to a model: their limits, the only retry policy, and the count of what they used."""

import logging
import math
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol, TypeVar

from outcome_bench.base.clock import GLANCE, OutOfTime, Stopwatch, within
from outcome_bench.errors import BenchError, Fault, InputError
from outcome_bench.models import patience, prices
from outcome_bench.models.cold import Call, Overlap, cold
from outcome_bench.models.prices import Spend
from outcome_bench.models.protocol import Model, Transient
from outcome_bench.models.size import Size, is_in_range
from outcome_bench.records import Conversation, Ending, Limits, ModelSpec, Reply, Spent, Usage

log = logging.getLogger(__name__)

T = TypeVar("T")

NO_LIMITS = Limits(tokens=sys.maxsize, seconds=math.inf)
"""For a call outside any trial."""
_RAISED = (
    "A reply met the output cap of {:,} tokens, so the call was made again with a higher one. "
    "The cut reply counts in its trial's tokens and dollars, and is no turn."
)


class Account(Protocol):
    """Where each call is paid for."""

    def reserve(self, purpose: str, worst: Spend) -> int:
        """Set the worst case aside and return its number, or raise Stopped if a cap forbids it."""

    def settle(self, number: int, actual: Spend) -> None: ...


class LimitReached(Exception):
    """The trial is over, and this is its outcome."""

    def __init__(self, ending: Ending) -> None:
        super().__init__(ending)
        self.ending = ending


class Way(Protocol):
    """How one call reaches the model."""

    def attempt(self, cap: int) -> Reply:
        """With at most `cap` tokens of output. Raises LimitReached if time runs out."""

    def check(self) -> None:
        """Called before each attempt and during pauses. It raises to give the call up."""

    @property
    def can_repeat(self) -> bool:
        """Whether the agent has seen nothing of the last attempt."""


@dataclass
class _Direct:
    """The way of an agent in this process."""

    meter: "Meter"
    conversation: Conversation
    can_repeat = True

    def attempt(self, cap: int) -> Reply:
        meter, asked = self.meter, self.conversation
        meter.last_sent = asked
        if cap != meter.spec.max_output_tokens:
            asked = asked.replace(output_cap=cap)
        return meter.in_time(partial(meter.model.reply, asked))

    def check(self) -> None:
        """The meter's own checks are all that it needs."""


@dataclass(eq=False)
class _Held:
    """The most tokens that a call under way can send, and get back."""

    sent: int
    cap: int


@dataclass
class _Tally:
    """The calls of one party: the agent, or a memory's own model."""

    cap: int
    """On a call's output. It rises once a reply has met it."""
    replies: list[Reply] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    """Those of `replies`, and those that were cut at the cap and made again."""
    used: int = 0
    """Of the trial's tokens. Failed attempts are left out, so that they cannot become an outcome."""
    under_way: list[_Held] = field(default_factory=list)
    watch: Stopwatch = field(default_factory=Stopwatch)
    answered_at: float = math.inf
    """When its latest call ended."""


class Meter:
    """The model as an agent gets it: under the trial's limits and the run's caps.

    Its calls may belong to several conversations, and be made from several threads.
    """

    def __init__(
        self,
        model: Model,
        spec: ModelSpec,
        limits: Limits,
        halt: threading.Event,
        account: Account,
        purpose: str,
    ) -> None:
        self.model, self.spec, self.limits, self.halt = model, spec, limits, halt
        self._account, self._purpose = account, purpose
        self._agent, self._memory = (_Tally(spec.max_output_tokens) for _ in range(2))
        self.replies, self.watch = self._agent.replies, self._agent.watch
        self.last_sent: Conversation | None = None
        self.retries = 0
        self.spend = Spend()
        """What the account was charged, a memory's calls included. If unknown, the worst case."""
        self._changed = threading.Condition()

    def timing(self, since: float = 0) -> AbstractContextManager[None]:
        """Run the trial's clock, from `since` seconds ago."""
        return self.watch.running(since)

    @property
    def seconds(self) -> float:
        """At work: without failed attempts, the pauses after them, or waits for room under a cap."""
        return self.watch.seconds

    def in_time(self, work: Callable[[], T]) -> T:
        """What `work` gives, unless the trial's time runs out first."""
        try:
            return within(self.limits.seconds - self.seconds, work)
        except OutOfTime:
            raise LimitReached(Ending.TIME_LIMIT) from None

    @property
    def usage(self) -> Usage:
        return Usage.sum(call.usage for call in self._agent.calls)

    @property
    def memory_usage(self) -> Usage:
        """Of a memory's own calls to the model, which are no part of `usage`."""
        return Usage.sum(call.usage for call in self._counted_of_memory)

    @property
    def memory_is_incomplete(self) -> bool:
        """Whether a memory made a call of unknown size, which no amount here includes."""
        return len(self._counted_of_memory) < len(self._memory.calls)

    @property
    def counted(self) -> Spent:
        """The agent's calls and a memory's, as far as their sizes are known, at their cold cost."""
        usages = cold(self.spec, self._agent.calls + self._memory.calls)
        return Spent.sum(Spent(usage.total, prices.cost(self.spec, usage)) for usage in usages)

    @property
    def cost(self) -> float | None:
        """Of `usage`, as it was billed."""
        return self._cost_of(call.usage for call in self._agent.calls)

    @property
    def whole_cost(self) -> float | None:
        """Of the agent's calls and a memory's, as they were billed."""
        return self._cost_of(call.usage for call in self._calls)

    @property
    def cold_cost(self) -> float | None:
        """The same, if no other trial had filled the prompt cache."""
        return self._cost_of(cold(self.spec, self._calls))

    @property
    def memory_cost(self) -> float | None:
        """A memory's part of `cold_cost`."""
        return self._cost_of(cold(self.spec, self._calls)[len(self._agent.calls) :])

    @property
    def cost_is_bound(self) -> bool:
        return any(prices.is_bound(self.spec, call.usage) for call in self._calls)

    @property
    def _calls(self) -> list[Call]:
        return self._agent.calls + self._counted_of_memory

    @property
    def _counted_of_memory(self) -> list[Call]:
        return [call for call in self._memory.calls if call.usage.total is not None]

    def reply(self, conversation: Conversation) -> Reply:
        """Raises LimitReached instead of making a call that could pass a limit."""
        return self.call(_Direct(self, conversation), Size.of(conversation), of_memory=False)

    def call(self, way: Way, size: Size, *, of_memory: bool) -> Reply:
        """A memory's calls are no turns, and have the trial's limit of tokens to themselves."""
        tally = self._memory if of_memory else self._agent
        with self._admitted(tally, size) as held:
            try:
                reply = self._uncut(tally, way, size, held)
            except LimitReached:  # A turn all the same, of unknown size.
                tally.calls.append(Call(Usage(), size.overlap))
                tally.replies.append(Reply())
                raise
            tally.replies.append(reply)
        return reply

    @contextmanager
    def _admitted(self, tally: _Tally, size: Size) -> Iterator[_Held]:
        held = _Held(size.most_tokens, self.spec.max_output_tokens)
        with self._changed:
            # Calls mostly take far less than their most, so there may be room when one ends.
            while ending := self._limit_in_the_way(tally, held):
                if tally.under_way:
                    self._changed.wait()
                elif ending is Ending.TOKEN_LIMIT and tally is self._agent and not tally.replies:
                    # That would punish an arm for its prompt, not for its work.
                    raise InputError(
                        "--trial-tokens is too low for a trial's first call. Raise it."
                    )
                else:
                    raise LimitReached(ending)
            tally.under_way.append(held)
            self._widen(tally, held)
        try:
            yield held
        finally:
            with self._changed:
                tally.under_way.remove(held)
                self._changed.notify_all()

    def _limit_in_the_way(self, tally: _Tally, held: _Held) -> Ending | None:
        if tally is self._agent:
            if len(tally.replies) + len(tally.under_way) >= self.limits.turns:
                return Ending.TURN_LIMIT
            if self.seconds >= self.limits.seconds:
                return Ending.TIME_LIMIT
        return Ending.TOKEN_LIMIT if held.sent + held.cap > self._room(tally) else None

    def _room(self, tally: _Tally) -> int:
        return self.limits.tokens - tally.used - sum(h.sent + h.cap for h in tally.under_way)

    def _widen(self, tally: _Tally, held: _Held) -> bool:
        """To the party's cap, as far as the trial's tokens allow. False if it stays as it is."""
        with self._changed:
            more = max(0, min(tally.cap - held.cap, self._room(tally)))
            held.cap += more
        return more > 0

    def _uncut(self, tally: _Tally, way: Way, size: Size, held: _Held) -> Reply:
        """A cap that the user did not set must decide no trial, so a reply that meets it raises it."""
        first, ceiling = held.cap, self.spec.output_ceiling or 0
        while True:
            began = tally.watch.seconds
            if time.monotonic() - tally.answered_at > self.spec.traits.cache_seconds:
                size = size._replace(overlap=Overlap())  # What is still cached, others kept there.
            reply = self._retried(tally, way, size, held.cap)
            with self._changed:
                tally.answered_at = time.monotonic()
                tally.used += size.used_by(reply)
                tally.calls.append(Call(reply.usage, size.overlap))
            size, output = size._replace(overlap=Overlap(reply.usage)), reply.usage.output
            # One that is cut far below our cap has met the server's, or the agent's own.
            if reply.stop != "length" or (output is not None and 2 * output <= held.cap):
                break
            tally.cap = max(tally.cap, min(2 * held.cap, ceiling))
            if not (way.can_repeat and self._widen(tally, held)):
                break
            tally.watch.put_back(began)
            self._announce(f"Retrying with an output cap of {held.cap:,} tokens: a reply was cut.")
        if held.cap == first:
            return reply
        return reply.replace(adjustments=(*reply.adjustments, _RAISED.format(first)))

    def _retried(self, tally: _Tally, way: Way, size: Size, cap: int) -> Reply:
        retrying = patience.retrying(partial(self._sleep, way.check), self._announce)
        return retrying(self._attempt, tally, way, size, cap)

    def _attempt(self, tally: _Tally, way: Way, size: Size, cap: int) -> Reply:
        with tally.watch.stopped():
            worst = prices.worst_case(self.spec, size.most_tokens + cap, cap)
            if self.halt.is_set():
                raise Fault("the run was stopped")
            way.check()
            number = self._account.reserve(self._purpose, worst)
        began = tally.watch.seconds
        charge = worst if self.spec.hosted else Spend()  # Until the provider says otherwise.
        try:
            way.check()
            reply = way.attempt(cap)
            if not size.agrees_with(reply):
                reply = reply.replace(usage=Usage())
            charge = worst if reply.usage.total is None else prices.charge(self.spec, reply.usage)
        except BenchError as failure:
            if not failure.maybe_billed:
                charge = Spend()
            if isinstance(failure, Transient):
                tally.watch.put_back(began)
                if failure.usage and is_in_range(failure.usage) and not failure.maybe_billed:
                    charge = prices.charge(self.spec, failure.usage)
            raise
        finally:
            self._account.settle(number, charge)
            with self._changed:
                self.spend = self.spend.plus(charge)
        return reply

    def _cost_of(self, usages: Iterable[Usage]) -> float | None:
        return Spend.sum(Spend(0, prices.cost(self.spec, usage)) for usage in usages).cost

    def _sleep(self, check: Callable[[], None], seconds: float) -> None:
        """The trial's clock stops for a memory's call too, as the agent may be waiting for it."""
        end = time.monotonic() + seconds
        with self.watch.stopped():
            while (left := end - time.monotonic()) > 0 and not self.halt.wait(min(left, GLANCE)):
                check()

    def _announce(self, retry: str) -> None:
        with self._changed:
            self.retries += 1
        log.warning("%s", retry)
