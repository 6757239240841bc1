"""Takes the connections of a listener, in a way that can be stopped on any system."""

import select
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol


class Listener(Protocol):
    """A listening socket, or what stands in for one that is elsewhere."""

    def fileno(self) -> int:
        """Readable when `accept` would not wait."""

    def accept(self) -> tuple[socket.socket, object]:
        """Raises EOFError if nobody can call any more."""


@contextmanager
def taking(listener: Listener, take: Callable[[socket.socket], None]) -> Iterator[None]:
    """`take` is given each connection, and must not wait. The listener stays its owner's."""
    woken, waker = socket.socketpair()

    def accept() -> None:
        waiting = select.poll()
        waiting.register(listener, select.POLLIN)
        waiting.register(woken, select.POLLIN)
        while waiting.poll() == [(listener.fileno(), select.POLLIN)]:
            try:
                with suppress(OSError):
                    take(listener.accept()[0])
            except EOFError:
                return

    acceptor = threading.Thread(target=accept, name="listener", daemon=True)
    with woken, waker:
        acceptor.start()
        try:
            yield
        finally:
            waker.send(b".")
            acceptor.join()


def next_caller(listener: Listener, seconds: float) -> socket.socket | None:
    waiting = select.poll()
    waiting.register(listener, select.POLLIN)
    with suppress(EOFError):
        return listener.accept()[0] if waiting.poll(1000 * seconds) else None
    return None


def hang_up(peer: socket.socket) -> None:
    """Also wakes a thread that reads from it, which closing would not."""
    with suppress(OSError):
        peer.shutdown(socket.SHUT_RDWR)
