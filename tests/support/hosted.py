"""A provider on loopback that speaks all three dialects for any Model, and keeps its own count."""

import json
import socket
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass

from outcome_bench.gateway import events
from outcome_bench.gateway.connections import JSON, accepting
from outcome_bench.gateway.dialects.protocol import error_body
from outcome_bench.gateway.dialects.registry import DIALECTS
from outcome_bench.gateway.translation import rendered

KEY = "sk-dummy-key-of-the-provider"
CUT = "break the response off halfway"


@dataclass
class Inside:
    """An error in a stream of status 200, after so many of its events."""

    code: str
    after: int = 1

    def event(self, path):
        error = {"type": self.code, "code": self.code, "message": "Try again in 10ms."}
        if path == "/v1/responses":
            return {"type": "response.failed", "response": {"status": "failed", "error": error}}
        return {"type": "error", "error": error} if path == "/v1/messages" else {"error": error}


class Hosted:
    """`address` is the base URL for anthropic/, and `url` for the others.

    Each of `mishaps` befalls one call, in order: CUT, Inside, a status, (status, message), or None.
    `delay` is the seconds before a response, and `pause` those between its events.
    """

    def __init__(self, model, key=KEY):
        self.model, self.key = model, key
        self.mishaps, self.delay, self.pause = [], 0, 0
        self.requests, self.headers = [], []
        self.usages = []
        """Of each call that it answered, wholly or not."""
        self._lock, self._stack = threading.Lock(), ExitStack()

    @property
    def calls(self):
        return len(self.usages)

    @property
    def tokens(self):
        return sum(usage.total or 0 for usage in self.usages)

    def __enter__(self):
        listener = self._stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=256))
        self.address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.url = f"{self.address}/v1"
        self._stack.enter_context(accepting(listener, self._handle, most=1024))
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def _handle(self, client):
        body, headers = json.loads(client.read()), client.headers
        shown = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        if shown != self.key:
            return client.refuse(401, f"Incorrect API key: {shown}")
        if client.path == "/v1/messages/count_tokens":
            return client.respond(200, b'{"input_tokens": %d}' % (len(json.dumps(body)) // 4))
        if client.path not in DIALECTS:
            return client.refuse(404, "No such path.")
        with self._lock:
            self.requests.append(body)
            self.headers.append(headers)
            mishap = self.mishaps.pop(0) if self.mishaps else None
        time.sleep(self.delay)
        if isinstance(mishap, int | tuple):
            status, message = mishap if isinstance(mishap, tuple) else (mishap, "Try later.")
            soon = JSON | {"retry-after": "0.01"}
            return client.respond(status, error_body(status, message), soon)
        dialect = DIALECTS[client.path]
        request = dialect.request(body)
        answer = rendered(self.model.reply(request.conversation()), dialect, request)
        pieces = answer.pieces
        if isinstance(mishap, Inside):
            pieces = [*pieces[: mishap.after], events.encoded(mishap.event(client.path))]
        else:
            self.usages.append(answer.reply.usage)
        client.begin(answer.status, answer.headers)
        for piece in pieces[: len(pieces) // 2 if mishap == CUT else None]:
            client.write(piece)
            time.sleep(self.pause)
        return time.sleep(0.05) if mishap == CUT else client.end()
