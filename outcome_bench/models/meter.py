"""One trial's calls to a model: their limits, the only retry policy, and the count of what they used."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

import tenacity

from outcome_bench.chat import Conversation, Reply
from outcome_bench.clock import GLANCE, OutOfTime, Stopwatch, within
from outcome_bench.design import Limits, ModelSpec
from outcome_bench.errors import BenchError, Fault, InputError
from outcome_bench.models import prices
from outcome_bench.models.prices import Spend
from outcome_bench.models.protocol import Model, Transient
from outcome_bench.records import Ending, Record, Usage

log = logging.getLogger(__name__)

T = TypeVar("T")

ATTEMPTS = 7
LONGEST_WAIT = 60
_BACKOFF = tenacity.wait_exponential(0.5, max=LONGEST_WAIT) + tenacity.wait_random(0, 0.5)
FRAMING_TOKENS = 1000  # What a provider may add around messages and tools.
# No tokenizer comes near either, so a count beyond them is a server's mistake.
_MOST_BYTES_A_TOKEN, _MOST_TOKENS_A_CALL = 500, 100_000_000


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


class Size(NamedTuple):
    """What is known of a call's input before it is made."""

    most_tokens: int
    least_bytes: int


@dataclass
class _Tally:
    """The calls of one party: the agent, or a memory's own model."""

    replies: list[Reply] = field(default_factory=list)
    used: int = 0
    """Of the trial's tokens. Failed attempts are left out, so that they cannot become an outcome."""
    under_way: list[int] = field(default_factory=list)
    """The most tokens of each."""
    watch: Stopwatch = field(default_factory=Stopwatch)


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
        self._agent, self._memory = _Tally(), _Tally()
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
        return Usage.sum(reply.usage for reply in self.replies)

    @property
    def cost(self) -> float | None:
        return self._cost_of(self.replies)

    @property
    def memory_usage(self) -> Usage:
        """Of a memory's own calls to the model, which are no part of `usage`."""
        return Usage.sum(reply.usage for reply in self._memory.replies)

    @property
    def memory_cost(self) -> float | None:
        return self._cost_of(self._memory.replies)

    def reply(self, conversation: Conversation) -> Reply:
        """Raises LimitReached instead of making a call that could pass a limit."""
        size = Size(_most_input(conversation), len(conversation.system + conversation.opening))
        with self._admitted(self._agent, size):
            self.last_sent = conversation
            make = partial(self.in_time, partial(self.model.reply, conversation))
            return self._retried(self._agent, make, size, lambda: None)

    def call(
        self, make: Callable[[], Reply], size: Size, check: Callable[[], None], *, of_memory: bool
    ) -> Reply:
        """As `reply`, where `make` makes an attempt, and raises LimitReached if time runs out.

        `check` is called before each attempt and during pauses, and raises to give the call up.
        A memory's calls are no turns, and have the trial's limit of tokens to themselves.
        """
        tally = self._memory if of_memory else self._agent
        with self._admitted(tally, size):
            return self._retried(tally, make, size, check)

    @contextmanager
    def _admitted(self, tally: _Tally, size: Size) -> Iterator[None]:
        most = size.most_tokens + self.spec.max_output_tokens
        with self._changed:
            # Calls mostly take far less than their most, so there may be room when one ends.
            while ending := self._limit_in_the_way(tally, most):
                if tally.under_way:
                    self._changed.wait()
                elif ending is Ending.TOKEN_LIMIT and tally is self._agent and not tally.replies:
                    # That would punish an arm for its prompt, not for its work.
                    raise InputError(
                        "--trial-tokens is too low for a trial's first call. Raise it."
                    )
                else:
                    raise LimitReached(ending)
            tally.under_way.append(most)
        try:
            yield
        finally:
            with self._changed:
                tally.under_way.remove(most)
                self._changed.notify_all()

    def _limit_in_the_way(self, tally: _Tally, most: int) -> Ending | None:
        if tally is self._agent:
            if len(tally.replies) + len(tally.under_way) >= self.limits.turns:
                return Ending.TURN_LIMIT
            if self.seconds >= self.limits.seconds:
                return Ending.TIME_LIMIT
        too_many = tally.used + sum(tally.under_way) + most > self.limits.tokens
        return Ending.TOKEN_LIMIT if too_many else None

    def _retried(
        self, tally: _Tally, make: Callable[[], Reply], size: Size, check: Callable[[], None]
    ) -> Reply:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(Transient),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=_pause,
            sleep=partial(self._sleep, tally, check),
            before_sleep=self._announce,
            reraise=True,
        )
        return retrying(self._attempt, tally, make, size, check)

    def _attempt(
        self, tally: _Tally, make: Callable[[], Reply], size: Size, check: Callable[[], None]
    ) -> Reply:
        sent, output = size.most_tokens, self.spec.max_output_tokens
        with tally.watch.stopped():
            worst = prices.worst_case(self.spec, sent + output, output)
            if self.halt.is_set():
                raise Fault("the run was stopped")
            check()
            number = self._account.reserve(self._purpose, worst)
        began = tally.watch.seconds
        charge = worst if self.spec.hosted else Spend()  # Until the provider says otherwise.
        try:
            check()
            reply = make()
            if not _is_credible(reply, size):
                reply = reply.replace(usage=Usage())
            total = reply.usage.total
            charge = worst if total is None else Spend(total, prices.cost(self.spec, reply.usage))
        except LimitReached:
            tally.replies.append(Reply())  # A turn all the same, of which nothing is known.
            raise
        except BenchError as failure:
            if not failure.maybe_billed:
                charge = Spend()
            if isinstance(failure, Transient):
                tally.watch.put_back(began)
            raise
        finally:
            self._account.settle(number, charge)
            with self._changed:
                self.spend = self.spend.plus(charge)
        with self._changed:
            tally.used += sent + _size(reply, "native") if total is None else total
            tally.replies.append(reply)
        return reply

    def _cost_of(self, replies: list[Reply]) -> float | None:
        return Spend.sum(Spend(0, prices.cost(self.spec, r.usage)) for r in replies).cost

    def _sleep(self, tally: _Tally, check: Callable[[], None], seconds: float) -> None:
        end = time.monotonic() + seconds
        with tally.watch.stopped():
            while (left := end - time.monotonic()) > 0 and not self.halt.wait(min(left, GLANCE)):
                check()

    def _announce(self, state: tenacity.RetryCallState) -> None:
        with self._changed:
            self.retries += 1
        failure = state.outcome and state.outcome.exception()
        log.warning(
            "Retrying in %.1f s (attempt %d of %d): %s",
            *(state.upcoming_sleep, state.attempt_number + 1, ATTEMPTS, failure),
        )


def _most_input(conversation: Conversation) -> int:
    """The most tokens that a call can send. A token is never shorter than a byte."""
    last = conversation.steps[-1] if conversation.steps else None
    if last and last.reply.usage.total is not None:
        return last.reply.usage.total + _size(last, "reply") + FRAMING_TOKENS
    return _size(conversation) + FRAMING_TOKENS


def _size(record: Record, *without: str) -> int:
    return len(record.model_dump_json(exclude=set(without)).encode())


def _is_credible(reply: Reply, size: Size) -> bool:
    """Whether the usage can be true. Servers that do not count report 0, -1, or anything."""
    usage = reply.usage
    if usage.total is None or usage.output is None:
        return False
    if not all(0 <= (tokens or 0) <= _MOST_TOKENS_A_CALL for _, tokens in usage):
        return False
    turned_away = reply.stop != "done" and not (reply.native or reply.text)
    least = size.least_bytes + FRAMING_TOKENS
    return turned_away or (usage.total - usage.output) * _MOST_BYTES_A_TOKEN >= least


def _pause(state: tenacity.RetryCallState) -> float:
    failure = state.outcome and state.outcome.exception()
    asked = failure.retry_after if isinstance(failure, Transient) else 0
    return min(asked, LONGEST_WAIT) or _BACKOFF(state)
