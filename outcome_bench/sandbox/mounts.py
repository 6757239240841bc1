"""What a container sees of this machine, where it may write, and its only way out: sockets."""

import mmap
import os
import posixpath
import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from docker.types import Mount

from outcome_bench.base.files import require_room, scratch
from outcome_bench.errors import Fault, InputError
from outcome_bench.sandbox.allowance import Allowance

WORKSPACE = "/repo"
ORIGINAL = "/.workspace"
"""Where the shared checkout is, in a container that works on a copy of it."""
AGENT_ID = 65534

ROOM_FOR_EDITS = 1 << 30
_BACKLOG = 128


def storage(
    workspace: Path, writable: bool, sockets: Mapping[str, Path], allowance: Allowance
) -> dict[str, Any]:
    """The settings for mounts and for memory, which is where all that a trial writes is kept."""
    if not workspace.is_dir():  # The engine would make an empty one.
        raise Fault(f"the workspace {workspace} is missing")
    shared = {ORIGINAL if writable else WORKSPACE: workspace}
    for inside, file in sockets.items():
        _check_place(inside)
        shared[inside] = file
    tmpfs, memory = {"/tmp": f"exec,size={allowance.scratch}"}, allowance.memory
    if writable:
        copied = _size_in_memory(workspace)
        owner = f"uid={AGENT_ID},gid={AGENT_ID},mode=755"
        tmpfs[WORKSPACE] = f"exec,size={copied + ROOM_FOR_EDITS},{owner}"
        memory += copied
    return {"tmpfs": tmpfs, "mem_limit": memory, "memswap_limit": memory, **read_only(shared)}


def read_only(shared: Mapping[str, Path]) -> dict[str, list[Any]]:
    """`z` is the label that SELinux wants. Only a bind can ask for it, and no bind has a colon."""
    settings: dict[str, list[Any]] = {}
    for inside, path in shared.items():
        source = str(path.absolute())  # The engine takes a relative one for the name of a volume.
        if ":" in source + inside:
            mount = Mount(inside, source, "bind", read_only=True)
            settings.setdefault("mounts", []).append(mount)
        else:
            settings.setdefault("binds", []).append(f"{source}:{inside}:ro,z")
    return settings


def _check_place(inside: str) -> None:
    place = PurePosixPath(posixpath.normpath(inside))
    if place.root != "/" or any(map(place.is_relative_to, (WORKSPACE, ORIGINAL))):
        raise InputError(
            f"Cannot mount a socket at {inside!r}. "
            "Give an absolute path outside the workspace, such as /run/gateway.sock."
        )


def _size_in_memory(workspace: Path) -> int:
    """At most this, as a file fills whole pages."""
    files = (Path(top, name) for top, _, names in os.walk(workspace) for name in names)
    return sum(file.lstat().st_size + mmap.PAGESIZE for file in files)


@contextmanager
def listening() -> Iterator[tuple[socket.socket, Path]]:
    """A new socket, and its file."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(scratch("socket")).absolute() / "socket"
            listener = stack.enter_context(socket.socket(socket.AF_UNIX))
            _bind(listener, file)
            file.chmod(0o666)  # The agent is another user. The folder keeps the rest out.
            listener.listen(_BACKLOG)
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
