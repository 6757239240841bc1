"""A container's only way out: many connections, over the input and output of one `docker exec`.

containers/channel.pl listens inside, and each connection that it takes becomes a socket here. They
share the stream as SSH's channels do (RFC 4254, section 5): a sender has a window of bytes, which
the receiver gives back as it passes them on. So a slow reader holds up its own writer, and no other.
"""

import errno
import select
import socket
import struct
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from functools import cache

from outcome_bench.base.catalog import shipped
from outcome_bench.base.listening import hang_up
from outcome_bench.base.text import decode
from outcome_bench.errors import Fault
from outcome_bench.sandbox.protocol import SOCKETS, Address

WINDOW = 256 << 10
MOST_CONNECTIONS = 64
"""At one address. Further callers wait."""
ANSWER_SECONDS = 60

PIECE = struct.Struct(">B3xL")
"""What the engine puts before each piece of output: its stream, and its length."""
OUTPUT_STREAM = 1
_FRAME = struct.Struct(">BLL")  # Its kind, its connection, and a number.
_MESSAGE_BYTES = 500
_GONE = (errno.EPIPE, errno.ECONNRESET, errno.ENOTCONN, errno.EPROTOTYPE)  # The last two on macOS.


class _Kind(IntEnum):
    OPEN = 0
    """From inside. The number says at which address."""
    DATA = 1
    """So many bytes follow."""
    ROOM = 2
    """So many more bytes may be sent."""
    END = 3
    """The sender will write no more, but still reads."""
    CLOSE = 4
    """From here. The connection is over, once what was sent has been delivered."""
    PING = 5
    """From here, and sent back."""


def command(addresses: Sequence[Address]) -> list[str]:
    """What runs inside. A project's variables, such as PERL5OPT, are not meant for it."""
    settings = map(str, (WINDOW, MOST_CONNECTIONS, SOCKETS, *addresses))
    return ["env", "-i", "/usr/bin/perl", "-e", _script(), *settings]


@cache
def _script() -> str:
    return (shipped("containers") / "channel.pl").read_text()


class Door:
    """The listener for one address."""

    def __init__(self) -> None:
        self._callers = deque[socket.socket]()
        self._bell, self._button = socket.socketpair()

    def fileno(self) -> int:
        return self._bell.fileno()

    def accept(self) -> tuple[socket.socket, None]:
        if not self._bell.recv(1):
            raise EOFError
        return self._callers.popleft(), None

    def admit(self, caller: socket.socket) -> None:
        self._callers.append(caller)
        self._button.send(b".")

    def lock(self) -> None:
        self._button.close()

    def close(self) -> None:
        for each in (*self._callers, self._button, self._bell):
            each.close()


class _Connection:
    def __init__(self, number: int, end: socket.socket) -> None:
        end.setblocking(False)
        self.number, self.end = number, end
        self.room, self.is_reading = WINDOW, True
        self.unwritten, self.written, self.is_ended = bytearray(), 0, False

    @property
    def awaited(self) -> int:
        can_send = self.is_reading and self.room > 0
        return select.POLLIN * can_send | select.POLLOUT * bool(self.unwritten)

    @property
    def is_abandoned(self) -> bool:
        """Whether its user has closed it, and not only ended its own direction."""
        try:
            self.end.send(b"")
        except BlockingIOError:
            pass
        except OSError:
            return True
        return False


class Channel:
    def __init__(
        self, line: socket.socket, addresses: Sequence[Address], on_break: Callable[[str], None]
    ) -> None:
        """`line` leads to `command(addresses)`, which says nothing until it is asked."""
        line.setblocking(False)
        self._line, self._on_break = line, on_break
        self.doors = {address: Door() for address in addresses}
        self._connections: dict[int, _Connection] = {}
        self._pieces, self._frames, self._unsent = bytearray(), bytearray(), bytearray()
        self._complaint = bytearray()
        self._asked, self._asker = socket.socketpair()
        self._answers, self._one_question = threading.Semaphore(0), threading.Lock()
        self._broken: str | None = None
        self._pump = threading.Thread(target=self._carry, name="channel", daemon=True)
        self._pump.start()

    def check(self) -> None:
        """Raises Fault unless it works now, and so has delivered all that it was given before."""
        with self._one_question:
            if not self._broken:
                self._asker.send(b".")
                if not self._answers.acquire(timeout=ANSWER_SECONDS):
                    self._break(f"it gave no answer in {ANSWER_SECONDS} s")
        if self._broken:
            raise Fault(self._broken)

    def close(self) -> None:
        self._broken = self._broken or "the container's channel is closed"
        hang_up(self._asker)
        self._pump.join()
        self._asker.close()
        self._asked.close()
        for door in self.doors.values():
            door.close()

    def _break(self, why: str) -> None:
        if not self._broken:
            self._broken = f"the channel to the container broke: {why}"
            self._on_break(self._broken)
        hang_up(self._line)

    def _carry(self) -> None:
        try:
            while True:
                self._step()
        except Exception as error:  # Whatever stops this thread, the trial must not be scored.
            said = decode(bytes(self._complaint)).strip()
            self._break(said or getattr(error, "strerror", None) or str(error) or repr(error))
        finally:
            self._answers.release()
            for door in self.doors.values():
                door.lock()
            for each in self._connections.values():
                each.end.close()

    def _step(self) -> None:
        waiting, by_file = select.poll(), {c.end.fileno(): c for c in self._connections.values()}
        waiting.register(self._asked, select.POLLIN)
        waiting.register(self._line, select.POLLIN | select.POLLOUT * bool(self._unsent))
        for file, connection in by_file.items():
            if awaited := connection.awaited:
                waiting.register(file, awaited)
        for file, _ in waiting.poll():
            with suppress(BlockingIOError):
                if file in by_file:
                    self._give(by_file[file])
                    self._take(by_file[file])
                elif file == self._line.fileno():
                    self._receive()
                elif self._asked.recv(1):
                    self._send(_Kind.PING, 0)
                else:
                    raise EOFError
        if self._unsent:
            with suppress(BlockingIOError):
                del self._unsent[: self._line.send(self._unsent)]

    def _receive(self) -> None:
        if not (data := self._line.recv(WINDOW)):
            raise EOFError("its stream ended")
        self._pieces += data
        for (stream, _), piece in _whole(self._pieces, PIECE, lambda head: head[1]):
            if stream == OUTPUT_STREAM:
                self._frames += piece
            else:
                self._complaint += piece[: _MESSAGE_BYTES - len(self._complaint)]
        for (kind, number, amount), body in _whole(self._frames, _FRAME, _body_size):
            self._obey(_Kind(kind), number, amount, body)

    def _obey(self, kind: _Kind, number: int, amount: int, body: bytearray) -> None:
        if kind is _Kind.PING:
            self._answers.release()
        elif kind is _Kind.OPEN:
            ours, theirs = socket.socketpair()
            self._connections[number] = _Connection(number, ours)
            list(self.doors.values())[amount].admit(theirs)
        elif connection := self._connections.get(number):
            connection.unwritten += body
            if kind is _Kind.ROOM:
                connection.room += amount
            elif kind is _Kind.END:
                connection.is_ended = True
            self._give(connection)

    def _give(self, it: _Connection) -> None:
        """To the connection's user. What it can no longer take is dropped."""
        if it.unwritten:
            try:
                size = it.end.send(it.unwritten)
            except BlockingIOError:
                size = 0
            except OSError as error:
                if error.errno not in _GONE:
                    raise
                size = len(it.unwritten)
            del it.unwritten[:size]
            it.written += size
        if it.written >= WINDOW // 2:
            self._send(_Kind.ROOM, it.number, it.written)
            it.written = 0
        if it.is_ended and not it.unwritten:
            with suppress(OSError):
                it.end.shutdown(socket.SHUT_WR)
            if not it.is_reading:
                self._close(it)

    def _take(self, it: _Connection) -> None:
        """From the connection's user."""
        if not (it.is_reading and it.room > 0):
            return
        data = b""
        with suppress(ConnectionError):
            data = it.end.recv(it.room)
        if data:
            it.room -= len(data)
            self._send(_Kind.DATA, it.number, len(data), data)
        elif it.is_abandoned:
            self._close(it)
        else:
            it.is_reading = False
            self._send(_Kind.END, it.number)

    def _close(self, it: _Connection) -> None:
        it.is_reading, it.unwritten = False, bytearray()
        if self._connections.pop(it.number, None):
            it.end.close()
            self._send(_Kind.CLOSE, it.number)

    def _send(self, kind: _Kind, number: int, amount: int = 0, body: bytes = b"") -> None:
        self._unsent += _FRAME.pack(kind, number, amount) + body


def _body_size(head: tuple[int, ...]) -> int:
    kind, _, amount = head
    return amount if kind == _Kind.DATA else 0


def _whole(
    buffer: bytearray, form: struct.Struct, size: Callable[[tuple[int, ...]], int]
) -> Iterator[tuple[tuple[int, ...], bytearray]]:
    """Takes each head out of the buffer, with its body, as far as they have arrived."""
    while len(buffer) >= form.size:
        head = form.unpack_from(buffer)
        if len(buffer) < (end := form.size + size(head)):
            return
        body = buffer[form.size : end]
        del buffer[:end]
        yield head, body
