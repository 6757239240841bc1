"""What a server's error means: an outcome, a reason to wait, or a reason to stop.

Servers agree on little but the status, and not always on that, so their words decide the rest.
"""

import json
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Self

from outcome_bench.base.text import shorten
from outcome_bench.errors import BenchError, InputError, Stopped
from outcome_bench.models.endpoint import Endpoint
from outcome_bench.models.protocol import Transient
from outcome_bench.records import Reply, Usage

NO_CONTEXT = (
    "The model's context is too small for a trial's first call. Give the model a larger one, or "
    "lower --recall-characters or --call-tokens."
)
_OVERFLOW = r"exceeds? the (available )?context|maximum context length"
_CONTEXT = (
    rf"{_OVERFLOW}|context[_ ](length|size|window|limit)|(prompt|input)( is)? too long"
    r"|(input|prompt) (token count|tokens|length).{0,40}(exceeds?|is longer)"
    r"|maximum (prompt|model) length|reduce the length of the messages|model token limit"
    r"|tokens \+ .?max_new_tokens|max_tokens must be at least 1, got -"
)
_CAP_ALONE = r"max_(completion_)?tokens.? must be less than"
_POLICY = (
    r"content[_ ](policy|filter|exists risk|management policy)|policy_?violation|usage polic"
    r"|safety (system|reasons|filter|polic|check)|prohibited_content|guardrail_intervened"
)
_REFUSED = (
    r"\b(cyber|bio|chem|safety|misalignment)\w*_policy|invalid_prompt|requires moderation"
    r'|"(code|type)": "(?!\w*(data|retention|billing|access|org|project|network|ip_))'
    r'(\w+_policy(_violation)?|moderation_blocked|data_inspection_failed)"'
    r"|flagged for possible \w+ risk"
)
"""What is a refusal under any status. The words of `_POLICY` may also be about an account."""
_BAD_KEY = r"api[_ ]key[_ ](not valid|invalid|expired)|(incorrect|invalid)[_ ]api[_ ]key"
_BAD_CALL = r"tool_use_failed|output_parse_failed"

_LONG_LIMIT = r"per[-_ ]?(day|month)|(daily|monthly) [\w ]{0,20}(limit|quota)|limit: 0\b"
_SHORT_LIMIT = r"per[-_ ]?(min|sec)|\b[RT]PM\b"
_SPENT = (
    r"insufficient[_ ](quota|balance|credit|funds)|credit[_ ]balance|usage[_ ]limit"
    r"|(credits?|balance)([_ ](is|are))?[_ ](depleted|exhausted)|out[_ ]of[_ ]credits"
    r"|spend(ing)?[_ ](limit|cap)|budget.{0,12}exceeded|usage_not_included|payment[_ ]required"
    r"|billing_(hard_limit|not_active|required|error)"
)
_RATE = r"rate[_ ]?limit"
_BUSY = rf"{_RATE}|overload|slow_down|capacity|too many requests|high demand|\bbusy\b"
_DAY = 86_400

_TWINS = (
    (401, r"authentication|unauthenticated|invalid_api_key|deactivated|on_hold"),
    (402, rf"{_SPENT}|billing"),
    (403, r"permission"),
    (404, r"^(model_)?not_found"),
    (429, r"rate_?limit|resource_exhausted|too_many_requests|quota"),
    (529, r"overload|slow_down|unavailable"),
    (400, r"invalid|unsupported|context|content_filter|policy|mismatch|image|bad_?request"),
)
"""The status that goes with the name of an error. Any other name is the server's own fault."""
_ECHOES = ("input", "failed_generation", "flagged_input")
"""Fields that quote the request or the model, and so may hold any words."""
_UNBILLED = Usage(input=0, output=0)
_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
_SPAN = rf"({_NUMBER}) ?(ms|millis|[hms])[a-z]*"
_ASKED = re.compile(rf"(?:retry|try again) ?(?:in|after|delay)\W+((?:{_SPAN} ?)+)", re.I)
_SECONDS = {"ms": 0.001, "millis": 0.001, "s": 1, "m": 60, "h": 3600}


class Failure(Exception):
    """An error in a server's own words. `usage` is given if it came inside a status 200."""

    follows_output = False
    """Whether the model had written something before it, in a stream."""

    def __init__(
        self,
        status: int,
        said: str,
        headers: Mapping[str, str] | None = None,
        usage: Usage | None = None,
    ) -> None:
        super().__init__(status)
        self.status, self._said, self._usage = status, said, usage
        try:
            self._words = json.dumps(json.loads(said, object_hook=_without_echoes))
        except (ValueError, RecursionError):
            self._words = said
        self._delay = _asked_delay(headers or {}, self._words)

    @classmethod
    def inside(cls, error: Any, usage: Usage) -> Self:
        """An error that came with status 200, under the status that it would otherwise have."""
        fields = error if isinstance(error, dict) else {}
        names = [str(fields.get(key)) for key in ("code", "status", "type")]
        stated = [int(name) for name in names if re.fullmatch("[45][0-9][0-9]", name)]
        named = [code for code, twin in _TWINS for name in names if re.search(twin, name, re.I)]
        return cls([*stated, *named, 500][0], json.dumps(error), usage=usage)

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self._words, re.I))

    @property
    def billed(self) -> bool:
        return self.follows_output or bool(self._usage and self._usage.total)

    @property
    def of_request(self) -> bool:
        """Whether the fault lies in what was sent, not in the account, the address or the hour."""
        return (
            400 <= self.status < 500
            and self.status not in (401, 402, 403, 404, 408, 409, 429)
            and not self.says(f"{_RATE}|{_SHORT_LIMIT}|{_BAD_KEY}|{_BAD_CALL}")
            and not self._used_up
        )

    @property
    def over_a_minutes_limit(self) -> bool:
        """Whether this one request, with its output cap, is more than a whole minute may hold."""
        if self.says("token rate limit") and self._delay == _DAY:  # Azure's way to say "never".
            return True
        return self.says("request too large") and self.says(_SHORT_LIMIT)

    @property
    def ending(self) -> Reply | None:
        """The reply that this amounts to, if it is an outcome of the trial."""
        usage = self._counted or _UNBILLED
        if self.follows_output and not usage.output:
            usage = Usage()  # It was billed, and never counted.
        if self.status not in (401, 402, 429) and self.says(_REFUSED):
            return Reply(stop="refusal", usage=usage)
        full = self.status == 413 or (self.says(_CONTEXT) and not self.says(_CAP_ALONE))
        if self.of_request and full:
            return Reply(stop="context", usage=usage)
        if self.status == 500 and self.says(_OVERFLOW):
            return Reply(stop="context", usage=usage)
        if self.of_request and self.says(_POLICY):
            return Reply(stop="refusal", usage=usage)
        return None

    def error(self, model: str, endpoint: Endpoint) -> BenchError:
        """What to raise, if it is no outcome."""
        where = f"HTTP {self.status}" if self._usage is None else "HTTP 200, with an error"
        reason = f"{where}: {shorten(endpoint.redacted(self._said), 300)}"
        if self._used_up:
            return Stopped(
                f"The provider's quota is used up. Raise it, or wait until it renews. {reason}"
            )
        if self.status in (401, 403) or (self.status == 400 and self.says(_BAD_KEY)):
            return Stopped(f"The provider refused the key. Check it. {reason}")
        if self.over_a_minutes_limit:
            reason = f"Lower --call-tokens, or raise the provider's limit for a minute. {reason}"
        elif self._busy:
            return Transient(
                reason, maybe_billed=False, retry_after=self._delay, busy=True, usage=self._counted
            )
        if self.status in (408, 409, 413, 429) or self.status >= 500 or self.says(_BAD_CALL):
            begun = self.status in (408, 502, 504, 524) or self.says(_BAD_CALL)
            begun |= self.billed or (self._usage is not None and self.status != 429)
            return Transient(reason, maybe_billed=begun, retry_after=self._delay)
        advice = "--base-url" if self.status == 404 else "--effort"
        if self.says(r"max_\w*tokens"):
            advice = "--call-tokens"
        return InputError(f"{model} rejected the request. Check --model and {advice}. {reason}")

    @property
    def _counted(self) -> Usage | None:
        """A stream that fails at its start has counted the prompt, and no output yet."""
        usage = self._usage and self._usage.replace(output=self._usage.output or 0)
        return usage if usage and usage.total else None

    @property
    def _busy(self) -> bool:
        """Whether the server turned the call away for now, before the model wrote anything."""
        if (self._usage and self._usage.output) or self.says(_BAD_CALL):
            return False
        if self.status in (408, 502, 504, 524) and self._usage is None:  # It may have been begun.
            return False
        return self.status in (429, 503, 529) or self.says(_BUSY if self.status >= 498 else _RATE)

    @property
    def _used_up(self) -> bool:
        """Whether a limit was met that no wait within a run will lift."""
        if self.status == 402:
            return True
        if self.status >= 500:
            return self.says(_SPENT) and not self.says(_SHORT_LIMIT)
        if self.says(_LONG_LIMIT):
            return True
        if self.says(_SHORT_LIMIT):
            return False
        if self.says(f"{_SPENT}|billing_"):
            return True
        return self.says("billing") and not (self._delay or self.says(_RATE))


def _without_echoes(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in _ECHOES}


def _asked_delay(headers: Mapping[str, str], said: str) -> float:
    """Seconds, from the headers or else from words such as "try again in 1m2s". 0 if not said."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(_NUMBER, value := headers.get(name, "")) and float(value):
            return float(value) * unit
    if (date := parsedate_tz(headers.get("retry-after", ""))) and date[0] <= 9999:
        return max(0, mktime_tz(date) - time.time())
    spans = re.findall(_SPAN, asked[1].lower()) if (asked := _ASKED.search(said)) else []
    return sum(float(number) * _SECONDS[unit] for number, unit in spans)
