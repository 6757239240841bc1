"""How long a failed call waits before it is made again, and when it is given up."""

import math
from collections.abc import Callable

import tenacity

from outcome_bench.models.protocol import Transient

ATTEMPTS = 7
"""For a failure that may have been billed, or that may never pass."""
BUSY_ATTEMPTS, BUSY_SECONDS = 100, 1800
"""For an overload or a rate limit, which passes."""
LONGEST_WAIT = 60
_BACKOFF = tenacity.wait_exponential(0.5) + tenacity.wait_random(0, 0.5)
_TRIES_OF_A_HINT = 4
"""After so many, the wait that a server asks for has proved too short, and is lengthened."""


def retrying(sleep: Callable[[float], None], announce: Callable[[str], None]) -> tenacity.Retrying:
    """For one call."""
    broken = 0

    def gives_up(state: tenacity.RetryCallState) -> bool:
        nonlocal broken
        broken += not _failure(state).busy
        too_long = state.attempt_number >= BUSY_ATTEMPTS or state.idle_for >= BUSY_SECONDS
        return too_long or broken >= ATTEMPTS

    def before_sleep(state: tenacity.RetryCallState) -> None:
        pause, attempt = state.upcoming_sleep, state.attempt_number + 1
        announce(f"Retrying in {pause:.1f} s (attempt {attempt}): {_failure(state)}")

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(Transient),
        stop=gives_up,
        wait=_pause,
        sleep=sleep,
        before_sleep=before_sleep,
        reraise=True,
    )


def _pause(state: tenacity.RetryCallState) -> float:
    asked = _failure(state).retry_after * math.ceil(state.attempt_number / _TRIES_OF_A_HINT)
    return min(asked or _BACKOFF(state), LONGEST_WAIT)


def _failure(state: tenacity.RetryCallState) -> Transient:
    failure = state.outcome and state.outcome.exception()
    assert isinstance(failure, Transient)
    return failure
