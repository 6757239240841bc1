"""Tells a cached folder that is as it was built from one that was damaged since."""

import logging
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from outcome_bench.base.files import built_once, file_sha256, write_atomically
from outcome_bench.base.record import digest

log = logging.getLogger(__name__)


def kept_whole(folder: Path, build: Callable[[Path], object], *, costly: bool = False) -> Path:
    """Return `folder`, first building it if it is missing or damaged.

    The first release sealed nothing. What it left is built again, unless that is `costly`.
    """
    with lock(folder):
        if costly and not _seal_of(folder).exists() and any(folder.glob("*")):
            seal(folder)
        elif not holds(folder):
            seal(built_once(folder, build))
    return folder


def lock(folder: Path) -> FileLock:
    """Hold this to check or change a folder that other processes use."""
    return FileLock(f"{folder}.seal.lock")


def seal(folder: Path) -> None:
    write_atomically(_seal_of(folder), content_sha256(folder))


def move(folder: Path, to: Path) -> Path:
    """Its seal goes first: a kill in between would else leave it unsealed, to be removed."""
    write_atomically(_seal_of(to), _seal_of(folder).read_text())
    return folder.rename(to)


def holds(folder: Path) -> bool:
    """Whether `folder` is there and matches its seal. If it does not match, it is removed."""
    if not os.path.lexists(folder):
        return False
    if _seal_of(folder).exists():
        with suppress(OSError):
            if _matches_seal(folder):
                return True
            if litter := list(folder.rglob(".DS_Store")):  # Looking at it in Finder leaves these.
                for file in litter:
                    file.unlink()
                if _matches_seal(folder):
                    return True
        log.warning("The cached %s is damaged. Making it again.", folder)
    discard(folder)
    return False


def _matches_seal(folder: Path) -> bool:
    return _seal_of(folder).read_bytes() == content_sha256(folder).encode()


def discard(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def content_sha256(root: Path) -> str:
    """A hash of every name, kind and byte at or below `root`."""

    def content(path: str, found: os.stat_result) -> str:
        if stat.S_ISREG(found.st_mode):
            return file_sha256(Path(path))
        return str(Path(path).readlink()) if stat.S_ISLNK(found.st_mode) else ""

    described = (
        f"{os.path.relpath(p, root)} {content(p, found)}" for p, found in _below(str(root))
    )
    return digest(*sorted(described))


def stamp(root: Path) -> str:
    """Changes when anything at or below `root` is written. It reads no file, so it is quick."""
    try:
        files = (pair for pair in _below(str(root)) if not stat.S_ISDIR(pair[1].st_mode))
        return str(sum(hash((found.st_size, found.st_mtime_ns)) for _, found in files))
    except OSError:
        return "unreadable"


def _below(root: str) -> Iterator[tuple[str, os.stat_result]]:
    if not stat.S_ISDIR((found := os.stat(root)).st_mode):  # noqa: PTH116
        yield root, found
        return
    with os.scandir(root) as entries:
        for entry in entries:
            if entry.name != "__pycache__":
                yield entry.path, entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    yield from _below(entry.path)


def _seal_of(folder: Path) -> Path:
    return Path(f"{folder}.seal")
