"""What a container is given of a workspace, and where it may write."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from docker.types import Mount

from outcome_bench.sandbox.allowance import Allowance
from outcome_bench.sandbox.volumes import PAGE_BYTES, Folder, Volumes

WORKSPACE = "/repo"
ORIGINAL = "/.workspace"
"""Where the shared checkout is, in a container that works on a copy of it."""
AGENT_ID = 65534

ROOM_FOR_EDITS = 1 << 30
LONG_HISTORY = 16 << 20
_OBJECTS = ".git/objects"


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
