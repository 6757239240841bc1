"""The agent's end of a relayed call: what it has seen, and what keeps it from giving up."""

import time
from collections.abc import Mapping

from outcome_bench.gateway import events
from outcome_bench.gateway.connections import JSON, Exchange

QUIET_SECONDS = 10
"""The longest that an agent hears nothing while we keep a reply from it."""
SLOW_SECONDS = 240
"""The same while the provider itself is silent. Node's and Bun's clients give up after 300."""
STREAM = {"content-type": events.CONTENT_TYPE}


class Outlet:
    def __init__(self, client: Exchange, streamed: bool, ping: bytes) -> None:
        self._client, self._streamed = client, streamed
        self._filler = ping if streamed else b"\n"  # JSON may begin with any amount of space.
        self._heard = time.monotonic()
        self.shown = False
        """Whether the agent has some of a reply, and may have acted on it."""

    def keep_waiting(self, *, is_held: bool) -> None:
        """A client gives up after minutes of silence. The price of breaking it is the status 200."""
        longest = QUIET_SECONDS if is_held or self._client.begun else SLOW_SECONDS
        if self.shown or time.monotonic() - self._heard < longest:
            return
        self._write(self._filler, STREAM if self._streamed else JSON)

    def show(self, data: bytes, headers: Mapping[str, str]) -> None:
        self.shown = True
        self._write(data, headers)

    def can_give(self, status: int, streamed: bool) -> bool:
        """Whether such a response can still reach the agent as it is."""
        return not self._client.begun or (
            status == 200 and (self.shown or streamed == self._streamed)
        )

    def end(self, status: int, data: bytes, headers: Mapping[str, str]) -> None:
        if not self._client.begun:
            self._client.respond(status, data, headers)
        elif status != 200 and self._streamed:
            self._client.end(events.of_error(data))
        else:
            self._client.end(data)

    def _write(self, data: bytes, headers: Mapping[str, str]) -> None:
        if not self._client.begun:
            self._client.begin(200, headers)
        self._client.write(data)
        self._heard = time.monotonic()
