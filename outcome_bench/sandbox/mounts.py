"""What a container sees of this machine, and where it may write."""

import mmap
import os
import posixpath
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from docker.types import Mount

from outcome_bench.errors import Fault, InputError
from outcome_bench.sandbox.allowance import Allowance

WORKSPACE = "/repo"
ORIGINAL = "/.workspace"
"""Where the shared checkout is, in a container that works on a copy of it."""
AGENT_ID = 65534

ROOM_FOR_EDITS = 1 << 30


def storage(
    workspace: Path, writable: bool, sockets: Mapping[str, Path], allowance: Allowance
) -> dict[str, Any]:
    """The settings for mounts and for memory, which is where all that a trial writes is kept."""
    if not workspace.is_dir():  # The engine would make an empty one.
        raise Fault(f"the workspace {workspace} is missing")
    shared = {ORIGINAL if writable else WORKSPACE: workspace}
    for inside, socket in sockets.items():
        _check_place(inside)
        shared[inside] = socket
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
