"""One trial's calls to a model: their limits, the only retry policy, and the count of what they used."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Protocol, TypeVar

import tenacity

from outcome_bench.chat import Conversation, Reply
from outcome_bench.clock import OutOfTime, within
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
_FRAMING_TOKENS = 1000  # What a provider may add around messages and tools.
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


class Meter:
    """The model as an agent gets it: under the trial's limits and the run's caps.

    Its calls may belong to several conversations, but are made one at a time.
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
        self.limits = limits
        self._model, self._spec, self._halt = model, spec, halt
        self._account, self._purpose = account, purpose
        self.replies: list[Reply] = []
        self.last_sent: Conversation | None = None
        self.retries = 0
        self.spend = Spend()
        """What the account was charged. Where the provider did not say, the worst case."""
        self._used = 0
        """Of the trial's tokens. Failed attempts are left out, so that they cannot become an outcome."""
        self._started: float | None = None
        self._ended: float | None = None
        self._waited = 0.0

    @contextmanager
    def timing(self, since: float = 0) -> Iterator[None]:
        """Run the trial's clock, from `since` seconds ago."""
        self._started = time.monotonic() - since
        try:
            yield
        finally:
            self._ended = time.monotonic()

    @property
    def seconds(self) -> float:
        """At work: without failed attempts, the pauses after them, or waits for room under a cap."""
        if self._started is None:
            return 0
        return (self._ended or time.monotonic()) - self._started - self._waited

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
        return Spend.sum(Spend(0, prices.cost(self._spec, r.usage)) for r in self.replies).cost

    def reply(self, conversation: Conversation) -> Reply:
        """Raises LimitReached instead of making a call that could pass a limit."""
        if len(self.replies) >= self.limits.turns:
            raise LimitReached(Ending.TURN_LIMIT)
        if self.seconds >= self.limits.seconds:
            raise LimitReached(Ending.TIME_LIMIT)
        most = _most_input(conversation) + self._spec.max_output_tokens
        if self._used + most > self.limits.tokens:
            if not self.replies:  # That would punish an arm for its prompt, not for its work.
                raise InputError("--trial-tokens is too low for a trial's first call. Raise it.")
            raise LimitReached(Ending.TOKEN_LIMIT)
        self.last_sent = conversation
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(Transient),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=_pause,
            sleep=self._sleep,
            before_sleep=self._announce,
            reraise=True,
        )
        return retrying(self._attempt, conversation, time.monotonic() - self._waited)

    def _attempt(self, conversation: Conversation, waiting_since: float) -> Reply:
        sent, output = _most_input(conversation), self._spec.max_output_tokens
        worst = prices.worst_case(self._spec, sent + output, output)
        if self._halt.is_set():
            raise Fault("the run was stopped")
        number = self._account.reserve(self._purpose, worst)
        self._waited = time.monotonic() - waiting_since
        charge = worst if self._spec.hosted else Spend()  # Until the provider says otherwise.
        try:
            reply = self.in_time(partial(self._model.reply, conversation))
            if not _is_credible(reply, conversation):
                reply = reply.replace(usage=Usage())
            total = reply.usage.total
            charge = worst if total is None else Spend(total, prices.cost(self._spec, reply.usage))
        except LimitReached:
            self.replies.append(Reply())  # A turn all the same, of which nothing is known.
            raise
        except BenchError as failure:
            if not failure.maybe_billed:
                charge = Spend()
            raise
        finally:
            self._account.settle(number, charge)
            self.spend = self.spend.plus(charge)
        self._used += sent + _size(reply, "native") if total is None else total
        self.replies.append(reply)
        return reply

    def _sleep(self, seconds: float) -> None:
        self._halt.wait(seconds)

    def _announce(self, state: tenacity.RetryCallState) -> None:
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
        return last.reply.usage.total + _size(last, "reply") + _FRAMING_TOKENS
    return _size(conversation) + _FRAMING_TOKENS


def _size(record: Record, *without: str) -> int:
    return len(record.model_dump_json(exclude=set(without)).encode())


def _is_credible(reply: Reply, conversation: Conversation) -> bool:
    """Whether the usage can be true. Servers that do not count report 0, -1, or anything."""
    usage = reply.usage
    if usage.total is None or usage.output is None:
        return False
    if not all(0 <= (tokens or 0) <= _MOST_TOKENS_A_CALL for _, tokens in usage):
        return False
    turned_away = reply.stop != "done" and not (reply.native or reply.text)
    least = len(conversation.system) + len(conversation.opening) + _FRAMING_TOKENS
    return turned_away or (usage.total - usage.output) * _MOST_BYTES_A_TOKEN >= least


def _pause(state: tenacity.RetryCallState) -> float:
    failure = state.outcome and state.outcome.exception()
    asked = failure.retry_after if isinstance(failure, Transient) else 0
    return min(asked, LONGEST_WAIT) or _BACKOFF(state)
