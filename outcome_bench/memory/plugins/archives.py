"""Folders into a container and out of it. What comes out was written by code that we do not trust."""

import io
import posixpath
import shlex
import shutil
import tarfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from os import utime
from pathlib import Path, PurePosixPath
from typing import IO

from outcome_bench.base.spelling import Spelling, true_path
from outcome_bench.errors import BenchError
from outcome_bench.sandbox.protocol import FileRefused, Sandbox, TooLarge

MAX_STATE_BYTES = 200 << 20
"""For a moment it is in the container's scratch space twice."""
MAX_FILES = 50_000

_ARCHIVE = "/tmp/archive.tar"
_SECONDS = 120


class NotMoved(BenchError):
    """A folder is too large, or cannot be read."""


def put(sandbox: Sandbox, files: Mapping[str, Path | str]) -> str:
    """Send files and texts by their absolute paths. Returns the command that unpacks them."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as tar:
        for path, source in files.items():
            content = source.read_bytes() if isinstance(source, Path) else source.encode()
            entry = tarfile.TarInfo(path.lstrip("/"))
            entry.size, entry.mode = len(content), 0o700
            entry.mtime = int(source.stat().st_mtime if isinstance(source, Path) else time.time())
            tar.addfile(entry, io.BytesIO(content))
    sandbox.put(_ARCHIVE, data.getvalue())
    return f"tar -xf {_ARCHIVE} -C / --warning=no-timestamp && rm {_ARCHIVE}"


def files_below(folder: Path, inside: str) -> dict[str, Path]:
    """Each file of a state, by its place in a container."""
    files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    if sum(path.stat().st_size for path in files) > MAX_STATE_BYTES or len(files) > MAX_FILES:
        raise _too_large()
    return {true_path(f"{inside}/{path.relative_to(folder)}"): path for path in files}


def taken(sandbox: Sandbox, inside: str, only: Sequence[str] = ()) -> bytes:
    """An archive of a folder, or of `only` some names in it and their databases' logs."""
    names = [name + end for name in only for end in ("", "-wal", "-journal")] or ["."]
    script = (
        f"cd {shlex.quote(inside)} 2>/dev/null || exec tar -cf {_ARCHIVE} -T /dev/null; "
        f'for name in {shlex.join(names)}; do test -e "$name" && printf \'./%s\\0\' "$name"; done | '
        f"tar -c --hard-dereference --null -T - | head -c {MAX_STATE_BYTES + 1} > {_ARCHIVE}; "
        "exit ${PIPESTATUS[1]}"
    )
    made = sandbox.run(["bash", "-c", script], {}, _SECONDS, 1 << 20)
    try:
        data = sandbox.get(_ARCHIVE, MAX_STATE_BYTES)
    except TooLarge:
        raise _too_large() from None
    except FileRefused as refused:
        raise NotMoved(str(refused)) from None
    if made.status or data is None:
        raise NotMoved(f"it cannot be read ({made.text.strip()[-200:]})")
    return data


def members(archive: bytes) -> Iterator[tuple[str, int, IO[bytes]]]:
    """The name, time and content of each regular file. Links and devices are left out."""
    size = 0
    try:
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r:") as tar:
            for number, entry in enumerate(tar):
                size += entry.size
                if size > MAX_STATE_BYTES or number > MAX_FILES:
                    raise _too_large()
                name = PurePosixPath(posixpath.normpath(entry.name))
                if entry.isreg() and name.parts and name.parts[0] not in ("/", "//", ".."):
                    yield str(name), int(entry.mtime), tar.extractfile(entry) or io.BytesIO()
    except tarfile.TarError as error:
        raise NotMoved(f"its archive is damaged ({error})") from None


def unpack(archive: bytes, folder: Path) -> None:
    folder.mkdir(parents=True)
    spelling = Spelling(folder)
    for name, modified, content in members(archive):
        (path := folder / spelling.stored(name)).parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
        with suppress(OverflowError):
            utime(path, (modified, modified))


def _too_large() -> NotMoved:
    return NotMoved(f"it is over {MAX_STATE_BYTES >> 20} MB or {MAX_FILES:,} files")
