"""HTTP on a listening socket, with a thread for each connection and bounds on what a client takes."""

import select
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import h11

from outcome_bench.base.listening import Listener, hang_up, taking
from outcome_bench.gateway.dialects.protocol import error_body

LARGEST_REQUEST = 32 << 20
MOST_CONNECTIONS = 64
_USUAL_REQUEST, _LARGER_AT_ONCE = 2 << 20, 4
IDLE_SECONDS = 120
JSON = {"content-type": "application/json"}


class Exchange:
    """A request, and the way to answer it. Answering a client that has gone does nothing."""

    def __init__(
        self, peer: socket.socket, http: h11.Connection, head: h11.Request, wait: Callable[[], Any]
    ) -> None:
        """`wait` is for room to hold a request that is larger than usual."""
        self._peer, self._http, self._wait = peer, http, wait
        self.method = head.method.decode()
        self.path, _, self.query = head.target.decode("latin-1").partition("?")
        self.headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}
        self.begun = self._broken = False
        self._unsent = b""

    def read(self) -> bytes | None:
        """The body, or None if it is too large."""
        if int(self.headers.get("content-length", 0)) > LARGEST_REQUEST:
            return None
        if self._http.they_are_waiting_for_100_continue:
            self._send(h11.InformationalResponse(status_code=100, headers=[]))
        body = bytearray()
        while isinstance(event := _next_event(self._peer, self._http), h11.Data):
            if len(body) <= _USUAL_REQUEST < len(body) + len(event.data):
                self._wait()
            body += event.data
            if len(body) > LARGEST_REQUEST:
                return None
        return bytes(body)

    @property
    def hung_up(self) -> bool:
        waiting = select.poll()
        try:
            waiting.register(self._peer, select.POLLIN)
            return self._broken or bool(waiting.poll(0) and not self._peer.recv(1, socket.MSG_PEEK))
        except (OSError, ValueError):
            return True

    def begin(self, status: int, headers: Mapping[str, str]) -> None:
        """The head goes out with the first of the body."""
        self.begun = True
        fields = [
            (name.encode(), value.encode("latin-1", "replace")) for name, value in headers.items()
        ]
        self._unsent = self._http.send(h11.Response(status_code=status, headers=fields))

    def write(self, data: bytes) -> None:
        self._send(h11.Data(data=data))

    def end(self, data: bytes = b"") -> None:
        body = [h11.Data(data=data)] if data and self.method != "HEAD" else []
        self._send(*body, h11.EndOfMessage())

    def respond(self, status: int, body: bytes, headers: Mapping[str, str] = JSON) -> None:
        self.begin(status, {**headers, "content-length": str(len(body))})
        self.end(body)

    def refuse(self, status: int, message: str) -> None:
        """If the answer has begun, it is left unfinished, and so the connection is closed."""
        if not self.begun:
            self.respond(status, error_body(status, message), JSON | {"x-should-retry": "false"})

    def _send(self, *events: h11.Event) -> None:
        data = self._unsent + b"".join(self._http.send(event) or b"" for event in events)
        self._unsent = b""
        try:
            if not self._broken:
                self._peer.sendall(data)
        except OSError:
            self._broken = True
            hang_up(self._peer)


@contextmanager
def accepting(
    listener: Listener, handle: Callable[[Exchange], None], most: int = MOST_CONNECTIONS
) -> Iterator[None]:
    """At the end every client is hung up on. The listener stays its owner's."""
    peers: set[socket.socket] = set()
    large = threading.Semaphore(_LARGER_AT_ONCE)

    def converse(peer: socket.socket) -> None:
        with peer, suppress(OSError, h11.RemoteProtocolError):
            try:
                _converse(peer, handle, large)
            finally:
                peers.discard(peer)

    def take(peer: socket.socket) -> None:
        if len(peers) >= most:
            peer.close()
        else:
            peers.add(peer)
            threading.Thread(target=converse, args=[peer], name="gateway", daemon=True).start()

    try:
        with taking(listener, take):
            yield
    finally:
        for peer in list(peers):
            hang_up(peer)


def _converse(
    peer: socket.socket, handle: Callable[[Exchange], None], large: threading.Semaphore
) -> None:
    peer.settimeout(IDLE_SECONDS)
    if peer.family != socket.AF_UNIX:
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    http = h11.Connection(h11.SERVER)
    while isinstance(head := _next_event(peer, http), h11.Request):
        with ExitStack() as held:
            handle(Exchange(peer, http, head, partial(held.enter_context, large)))
        if http.our_state is not h11.DONE:
            return
        # A client that is still sending would miss the answer if the connection were closed.
        room = 2 * LARGEST_REQUEST
        while http.their_state is h11.SEND_BODY and room > 0:
            room -= len(getattr(_next_event(peer, http), "data", b""))
        if http.their_state is not h11.DONE:
            return
        http.start_next_cycle()


def _next_event(peer: socket.socket, http: h11.Connection) -> object:
    while (event := http.next_event()) is h11.NEED_DATA:
        http.receive_data(peer.recv(1 << 18))
    return event
