"""Brings folders of this machine to an engine that shares no files with it.

A folder is copied into a volume once, and containers then share that copy. Only the command that
filled a volume knows of it, so none can trust what a killed one left half-filled.
"""

import os
import posixpath
import stat
import tarfile
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple, Self

from docker.types import Mount

from outcome_bench.base.files import cache, require_room
from outcome_bench.base.record import digest
from outcome_bench.base.spelling import true_path
from outcome_bench.errors import Fault
from outcome_bench.sandbox.engine import Engine

IDLE_BYTES, IDLE_COPIES = 10 << 30, 200
"""The most that is kept while no container uses it. Podman has room for about 1,000 copies."""

PAGE_BYTES = 4096

_LINK = 'while [ $# != 0 ]; do ln -s -- "$1" "$2"; touch -h -d "@$3" "$2"; shift 3; done'


class Folder(NamedTuple):
    path: Path
    stamp: str
    """Changes when anything in it does. Folders of hard links to the same files have the same."""
    size: int
    """At most this, as a file fills whole pages. Only an empty folder has none."""
    hollow: str | None
    """A folder in it that is taken for empty."""

    @classmethod
    def at(cls, path: Path, hollow: str | None = None) -> Self:
        """Reads no file."""
        try:
            found = sorted(_listed(path, "", hollow))
        except FileNotFoundError as error:
            raise Fault(f"{error.filename} is missing") from None
        except OSError as error:
            raise Fault(f"cannot read {error.filename}: {error.strerror}") from None
        size = sum(size + PAGE_BYTES for _, size, _ in found)
        return cls(path, digest(ascii(found)), size, hollow)


@dataclass
class _Copy:
    folder: Folder
    users: int = 0
    holder: str | None = None
    """Set once the volume is whole."""
    filling: threading.Lock = field(default_factory=threading.Lock)
    removal: ExitStack = field(default_factory=ExitStack)


class Volumes:
    """Many threads may use it. `image` is one that the engine has."""

    def __init__(self, engine: Engine, image: str) -> None:
        self.engine, self._image = engine, image
        self._copies: dict[tuple[str, str], _Copy] = {}  # The last to be used comes last.
        self._lock = threading.Lock()

    @contextmanager
    def showing(self, folder: Folder, at: str) -> Iterator[str]:
        """An entry of `volumes_from`, by which a container can read `folder` at `at`.

        It names a container that holds the volume, and does not run. If someone has pruned
        that, the engine refuses. Given a volume's own name, it would mount a new and empty one.
        """
        key = folder.stamp, at
        with self._lock:
            copy = self._copies[key] = self._copies.pop(key, _Copy(folder))
            copy.users += 1
        try:
            with copy.filling:
                if not copy.holder:
                    self._make_room()
                    self._fill(copy, at)
            yield f"{copy.holder}:ro"
        except Fault:  # The copy may be the cause, so the next container gets a new one.
            with self._lock:
                if self._copies.get(key) is copy:
                    del self._copies[key]
            raise
        finally:
            with self._lock:
                copy.users -= 1
                is_spent = not copy.users and self._copies.get(key) is not copy
            if is_spent:
                copy.removal.close()

    def close(self) -> None:
        """A copy that is in use goes when its last user does."""
        with self._lock:
            idle = [copy for copy in self._copies.values() if not copy.users]
            self._copies.clear()
        for copy in idle:
            copy.removal.close()

    def _fill(self, copy: _Copy, at: str) -> None:
        engine, faults = self.engine, self.engine.failing_as(Fault, "Docker failed: {}")
        with _archived(copy.folder) as (archive, outward), faults, ExitStack() as stack:
            linking = ["sh", "-ec", _LINK, "sh"]
            for link in outward:
                linking += [link.linkname, f"{at}/{link.name}", str(int(link.mtime))]
            host = {"mounts": [Mount(at, stack.enter_context(engine.volume()), no_copy=True)]}
            holder = stack.enter_context(
                engine.created(self._image, linking, host | {"network_mode": "none"}, user="0:0")
            )
            engine.api.put_archive(holder, at, archive)
            if outward:
                engine.api.start(holder)
                if engine.api.wait(holder)["StatusCode"]:
                    raise Fault(f"cannot copy the links that lead out of {copy.folder.path}")
            copy.holder, copy.removal = holder, stack.pop_all()

    def _make_room(self) -> None:
        """Remove the copies of folders that are gone, and those that have been idle longest."""
        spent, room, places = [], IDLE_BYTES, IDLE_COPIES
        with self._lock:
            for key, copy in reversed(list(self._copies.items())):
                if copy.users:
                    continue
                if places and copy.folder.size <= room and copy.folder.path.exists():
                    room, places = room - copy.folder.size, places - 1
                else:
                    spent.append(self._copies.pop(key))
        for copy in spent:
            copy.removal.close()


def _listed(root: Path, below: str, hollow: str | None) -> Iterator[tuple[str, int, object]]:
    """The name and size of each thing, and what else tells it from another."""
    with os.scandir(root / below) as entries:
        for entry in entries:
            name, it = below + entry.name, entry.stat(follow_symlinks=False)
            if not stat.S_ISDIR(it.st_mode):
                yield name, it.st_size, (it.st_mode, it.st_mtime_ns, it.st_dev, it.st_ino)
                continue
            yield name, 0, it.st_mode
            if name != hollow:
                yield from _listed(root, f"{name}/", hollow)


@contextmanager
def _archived(folder: Folder) -> Iterator[tuple[IO[bytes], list[tarfile.TarInfo]]]:
    """And beside it the links such as ../other, since Docker takes no archive that has one."""
    outward = []

    def taken(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        # This machine's users mean nothing there, and a rootless engine may have no such numbers.
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        member.name = true_path(member.name)
        if (above := posixpath.dirname(member.name)) == folder.hollow:
            return None
        target = posixpath.normpath(f"./{above}/{member.linkname}")
        if member.issym() and target.partition("/")[0] == "..":
            outward.append(member)
            return None
        return member

    with tempfile.TemporaryFile(dir=cache()) as file:
        try:
            with tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT) as archive:
                for path in folder.path.iterdir():
                    archive.add(path, path.name, filter=taken)
            # Podman stops reading at the end mark, and may then fail to pass on the padding.
            file.truncate(archive.offset)
            file.seek(0)
        except OSError as error:
            require_room()
            raise Fault(f"cannot copy {folder.path}: {error}") from None
        yield file, outward
