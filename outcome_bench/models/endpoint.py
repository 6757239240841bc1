"""What the SDK adapters share: where a call goes, and what its failure means."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from outcome_bench.chat import Conversation, Reply
from outcome_bench.design import ModelSpec
from outcome_bench.errors import BenchError, InputError, Stopped
from outcome_bench.models.protocol import Transient
from outcome_bench.records import Usage
from outcome_bench.text import shorten

_QUOTA = re.compile(r"insufficient_quota|credit balance|billing|usage limits?", re.I)
_RATE = re.compile(r"rate[_ ]limit_exceeded|rate limit reached", re.I)
_CONTEXT = re.compile(r"context[_ ](length|size|window)|prompt is too long", re.I)
_POLICY = re.compile(r"content[_ ](policy|filter)|invalid_prompt", re.I)
_UNBILLED = Usage(input=0, output=0)


@dataclass(frozen=True)
class Endpoint:
    model: str
    base_url: str
    api_key: str = field(repr=False)


class SdkModel(ABC):
    """A model behind the openai or the anthropic SDK, whose clients and errors have one shape."""

    sdk: ModuleType

    def __init__(self, endpoint: Endpoint, spec: ModelSpec) -> None:
        self.endpoint = endpoint
        self.spec = spec

    @abstractmethod
    def send(self, conversation: Conversation) -> Reply: ...

    def client_options(self) -> dict[str, Any]:
        # Left to themselves, the SDKs take keys and addresses from the environment, and retry
        # unseen. The one retry policy is in `meter.py`.
        on_this_machine = urlsplit(self.endpoint.base_url).hostname in (
            "127.0.0.1",
            "::1",
            "localhost",
        )
        return {
            # A proxy from the environment cannot reach this machine's own loopback.
            "http_client": self.sdk.DefaultHttpxClient(trust_env=not on_this_machine),
            "api_key": self.endpoint.api_key,
            "base_url": self.endpoint.base_url,
            "timeout": self.spec.call_seconds,
            "max_retries": 0,
        }

    def reply(self, conversation: Conversation) -> Reply:
        try:
            return self.send(conversation)
        except self.sdk.APIStatusError as error:
            said = self._redacted(error.response.text)
            if error.status_code in (400, 413, 422) and not _RATE.search(said):
                if error.status_code == 413 or _CONTEXT.search(said):
                    return Reply(stop="context", usage=_UNBILLED)
                if _POLICY.search(said):
                    return Reply(stop="refusal", usage=_UNBILLED)
            retry_after = error.response.headers.get("retry-after", "")
            raise self._failure(error.status_code, said, retry_after) from None
        except self.sdk.APIConnectionError as error:
            reason = f"{self.endpoint.base_url}: {self._redacted(str(error.__cause__ or error))}"
            refused = type(error.__cause__).__name__ == "ConnectError"
            raise Transient(reason, maybe_billed=not refused) from None
        except (self.sdk.APIError, ValueError, LookupError, TypeError, AttributeError) as error:
            # The SDKs do not validate a response, so a garbled one fails as it is taken apart.
            reason = f"unreadable response ({type(error).__name__})"
            raise Transient(reason, maybe_billed=True) from None

    def _failure(self, status: int, said: str, retry_after: str) -> BenchError:
        reason = f"HTTP {status}: {shorten(said, 300)}"
        if status in (401, 403):
            return Stopped(f"The provider refused the key. Check it. {reason}")
        if status == 402 or (status < 500 and _QUOTA.search(said) and not _RATE.search(said)):
            return Stopped(f"The provider's quota is used up. Raise it. {reason}")
        if status in (408, 409, 413, 429) or status >= 500:
            wait = float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else 0
            return Transient(reason, maybe_billed=status in (408, 502, 504), retry_after=wait)
        advice = "--model and --base-url" if status == 404 else "--model and --effort"
        return InputError(f"{self.spec.name} rejected the request. Check {advice}. {reason}")

    def _redacted(self, said: str) -> str:
        return " ".join(said.replace(self.endpoint.api_key, "[key]").split())


def given(**options: object) -> dict[str, Any]:
    """Only the options that have a value: providers reject those that a model lacks."""
    return {name: value for name, value in options.items() if value is not None}
