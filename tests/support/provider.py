"""A scripted model provider on loopback, speaking all three dialects."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP = "drop the connection"


@dataclass
class Raw:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def busy(status=429):
    return Raw({"error": {"message": "Try later."}}, status, {"Retry-After": "0.01"})


def chat(name, arguments, tokens=(100, 10), model="scripted-1"):
    """A Chat Completions reply that calls one tool."""
    arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
    call = {"id": "c1", "type": "function", "function": {"name": name, "arguments": arguments}}
    body = {"model": model, "choices": [{"message": {"role": "assistant", "tool_calls": [call]}}]}
    if tokens:
        body["usage"] = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
    return Raw(body)


def says(text):
    """A Chat Completions reply that calls none."""
    return Raw({"choices": [{"message": {"role": "assistant", "content": text}}]})


def question_of(request):
    return request["messages"][1]["content"].partition("\n\nFrom your memory:")[0]


def turn_of(request):
    return sum(message["role"] == "assistant" for message in request["messages"])


def give_up(request):
    fields = request["tools"][-1]["function"]["parameters"]["properties"]
    return chat("answer", dict.fromkeys(fields, "0000000"))


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    daemon_threads = True

    def handle_error(self, request, client_address):
        """Clients are killed on purpose."""


class Provider:
    def __init__(self):
        self.script = give_up
        self.requests = []
        self.headers = []
        self.billed = 0
        lock, provider = threading.Lock(), self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                with lock:
                    provider.headers.append(str(self.headers))
                    provider.requests.append(request)
                reply = provider.script(request)
                if reply == DROP:
                    return
                if isinstance(reply.body, dict):
                    usage = reply.body.get("usage", {})
                    with lock:
                        provider.billed += usage.get("prompt_tokens", 0) + usage.get(
                            "completion_tokens", 0
                        )
                body = (
                    reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                )
                self.send_response(reply.status)
                headers = {"Content-Type": "application/json", "Content-Length": len(body)}
                for name, value in (headers | reply.headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *args):
                pass

        self._server = _Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def replies(self, *replies):
        """Give these in order, and the last one from then on."""
        queue = list(replies)
        self.script = lambda request: queue.pop(0) if len(queue) > 1 else queue[0]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
