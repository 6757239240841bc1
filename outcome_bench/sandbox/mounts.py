"""What a container sees of this machine, where it may write, and its only way out: sockets."""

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
from outcome_bench.sandbox.volumes import PAGE_BYTES, Folder, Volumes

WORKSPACE = "/repo"
ORIGINAL = "/.workspace"
"""Where the shared checkout is, in a container that works on a copy of it."""
AGENT_ID = 65534

ROOM_FOR_EDITS = 1 << 30
LONG_HISTORY = 16 << 20
_OBJECTS = ".git/objects"
_BACKLOG = 128


@contextmanager
def storage(
    volumes: Volumes, workspace: Path, writable: bool, allowance: Allowance
) -> Iterator[dict[str, Any]]:
    """The settings for mounts and for memory, which is where all that a trial writes is kept."""
    at = ORIGINAL if writable else WORKSPACE
    parts = _parts(workspace, at)
    size = sum(folder.size for folder in parts.values())
    tmpfs, memory = {"/tmp": f"exec,size={allowance.scratch}"}, allowance.memory
    settings: dict[str, Any] = {"tmpfs": tmpfs}
    with ExitStack() as stack:
        if size:
            shown = (volumes.showing(folder, place) for place, folder in parts.items())
            settings["volumes_from"] = list(map(stack.enter_context, shown))
        else:  # Which is quicker than a copy of nothing.
            tmpfs[at] = "ro"
        if writable:
            # Podman lets a tmpfs have an owner only as a volume, whose `size` it takes for a quota.
            owner = f"uid={AGENT_ID},gid={AGENT_ID},mode=755"
            options = f"nosuid,nodev,nr_blocks={(size + ROOM_FOR_EDITS) // PAGE_BYTES},{owner}"
            own = volumes.engine.volume(type="tmpfs", device="tmpfs", o=options)
            settings["mounts"] = [Mount(WORKSPACE, stack.enter_context(own), no_copy=True)]
            memory += size
        yield settings | {"mem_limit": memory, "memswap_limit": memory}


def _parts(workspace: Path, at: str) -> dict[str, Folder]:
    """Arms that add files have workspaces of their own, which share a long history's one copy."""
    objects = workspace / _OBJECTS
    if objects.is_dir() and (history := Folder.at(objects)).size > LONG_HISTORY:
        return {at: Folder.at(workspace, hollow=_OBJECTS), f"{at}/{_OBJECTS}": history}
    return {at: Folder.at(workspace)}


def bound(sockets: Mapping[str, Path]) -> dict[str, list[str]]:
    for inside in sockets:
        _check_place(inside)
    return {"binds": [f"{file}:{inside}:ro,z" for inside, file in sockets.items()]}


def _check_place(inside: str) -> None:
    place = PurePosixPath(posixpath.normpath(inside))
    if place.root != "/" or any(map(place.is_relative_to, (WORKSPACE, ORIGINAL))):
        raise InputError(
            f"Cannot mount a socket at {inside!r}. "
            "Give an absolute path outside the workspace, such as /run/gateway.sock."
        )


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
