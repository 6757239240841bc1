"""Where a call goes."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Endpoint:
    model: str
    base_url: str
    api_key: str = field(repr=False)
    may_cut_prompts: bool = False
    """Whether a prompt that is too long may be shortened there, where others refuse it."""

    @property
    def on_this_machine(self) -> bool:
        return urlsplit(self.base_url).hostname in ("127.0.0.1", "::1", "localhost")

    def redacted(self, said: str) -> str:
        """What the server said, on one line and without the key."""
        return " ".join(said.replace(self.api_key, "[key]").split())
