"""Listening sockets for a container: its only way out, as it has no network."""

import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from outcome_bench.base.files import require_room, scratch
from outcome_bench.errors import Fault

BACKLOG = 128


@contextmanager
def listening() -> Iterator[tuple[socket.socket, Path]]:
    """A new socket, and its file."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(scratch("socket")).absolute() / "socket"
            listener = stack.enter_context(socket.socket(socket.AF_UNIX))
            _bind(listener, file)
            file.chmod(0o666)  # The agent is another user. The folder keeps the rest out.
            listener.listen(BACKLOG)
        except OSError as error:
            require_room()
            raise Fault(f"cannot make a socket for the container: {error}") from None
        stack.callback(_wake, listener)
        yield listener, file


def _bind(listener: socket.socket, file: Path) -> None:
    """An address holds about 100 bytes, so go through a link with a short path."""
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        link = Path(short, "link")
        link.symlink_to(file.parent)
        listener.bind(str(link / file.name))


def _wake(listener: socket.socket) -> None:
    """Closing alone would leave a thread waiting in `accept`."""
    with suppress(OSError):
        listener.shutdown(socket.SHUT_RDWR)
