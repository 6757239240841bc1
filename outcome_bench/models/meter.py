"""One trial's calls to a model: the only retry policy, and the count of what they used."""

import logging
import math
import threading
import time
from functools import partial
from typing import Protocol

import tenacity

from outcome_bench.chat import Conversation, Reply
from outcome_bench.clock import OutOfTime, within
from outcome_bench.design import ModelSpec
from outcome_bench.errors import BenchError, Fault
from outcome_bench.models import prices
from outcome_bench.models.prices import Spend
from outcome_bench.models.protocol import Model, Transient
from outcome_bench.records import Record, Usage

log = logging.getLogger(__name__)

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


class Meter:
    """Never starts a call that could take the trial past `allowance` tokens, or the run past a cap."""

    def __init__(
        self,
        model: Model,
        spec: ModelSpec,
        allowance: int,
        halt: threading.Event,
        account: Account,
        purpose: str,
    ) -> None:
        self._model, self._spec, self._allowance, self._halt = model, spec, allowance, halt
        self._account, self._purpose = account, purpose
        self.replies: list[Reply] = []
        self.retries = 0
        self.waited = 0.0
        """Seconds lost to failed attempts, the pauses after them, and waiting for room under a cap."""
        self.spend = Spend()
        """What the account was charged. Where the provider did not say, the worst case."""
        self._used = 0
        """Of the allowance. Failed attempts are left out, so that they cannot become an outcome."""

    @property
    def usage(self) -> Usage:
        return Usage.sum(reply.usage for reply in self.replies)

    @property
    def cost(self) -> float | None:
        return Spend.sum(Spend(0, prices.cost(self._spec, r.usage)) for r in self.replies).cost

    def affords(self, conversation: Conversation) -> bool:
        worst = self._most_input(conversation) + self._spec.max_output_tokens
        return self._used + worst <= self._allowance

    def reply(self, conversation: Conversation, seconds: float = math.inf) -> Reply:
        """Raises OutOfTime if an attempt takes more than `seconds`."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(Transient),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=_pause,
            sleep=self._sleep,
            before_sleep=self._announce,
            reraise=True,
        )
        waiting_since = time.monotonic() - self.waited
        return retrying(self._attempt, conversation, seconds, waiting_since)

    def _attempt(self, conversation: Conversation, seconds: float, waiting_since: float) -> Reply:
        sent, output = self._most_input(conversation), self._spec.max_output_tokens
        worst = prices.worst_case(self._spec, sent + output, output)
        if self._halt.is_set():
            raise Fault("the run was stopped")
        number = self._account.reserve(self._purpose, worst)
        self.waited = time.monotonic() - waiting_since
        charge = worst if self._spec.hosted else Spend()  # Until the provider says otherwise.
        try:
            reply = within(seconds, partial(self._model.reply, conversation))
            if not _is_credible(reply, conversation):
                reply = reply.replace(usage=Usage())
            total = reply.usage.total
            charge = worst if total is None else Spend(total, prices.cost(self._spec, reply.usage))
        except OutOfTime:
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

    def _most_input(self, conversation: Conversation) -> int:
        """The most tokens that the next call can send. A token is never shorter than a byte."""
        known = self.replies[-1].usage.total if self.replies else None
        if known is None:
            return _size(conversation) + _FRAMING_TOKENS
        return known + _size(conversation.steps[-1], "reply") + _FRAMING_TOKENS

    def _sleep(self, seconds: float) -> None:
        self._halt.wait(seconds)

    def _announce(self, state: tenacity.RetryCallState) -> None:
        self.retries += 1
        failure = state.outcome and state.outcome.exception()
        log.warning(
            "Retrying in %.1f s (attempt %d of %d): %s",
            *(state.upcoming_sleep, state.attempt_number + 1, ATTEMPTS, failure),
        )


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
