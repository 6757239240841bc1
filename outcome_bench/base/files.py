"""Reading what people saved, and writing so that a kill never leaves half a file."""

import codecs
import errno
import hashlib
import io
import os
import shutil
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from filelock import FileLock
from platformdirs import user_cache_path

from outcome_bench.errors import InputError

_DERIVED = ("__pycache__", "node_modules")
_FULL_BYTES = 1 << 20

OR_WINDOWS_1252 = "or-windows-1252"
"""For `errors`: what is not UTF-8 is read as Excel on Windows would have saved it."""


def cache(*parts: str) -> Path:
    """A folder of things that can be rebuilt. OUTCOME_BENCH_CACHE moves it."""
    root = os.environ.get("OUTCOME_BENCH_CACHE") or user_cache_path()
    folder = Path(
        root, "outcome-bench", *parts
    ).absolute()  # Our own, so that `clean` may empty it.
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def scratch(purpose: str) -> Iterator[Path]:
    """A folder that is removed afterwards. Its name lets `clean` tell if its owner has died."""
    prefix = f"{socket.gethostname()}-{os.getpid()}+{purpose}-"
    with tempfile.TemporaryDirectory(
        prefix=prefix, dir=cache("scratch"), ignore_cleanup_errors=True
    ) as folder:
        yield Path(folder)


def remove_abandoned_scratch(*, also_mine: bool = False) -> Iterator[Path]:
    """Remove, and yield, the scratch folders of processes that were killed."""
    import psutil

    for folder in cache("scratch").iterdir():
        host, _, pid = folder.name.partition("+")[0].rpartition("-")
        if host != socket.gethostname() or not pid.isdigit():
            continue
        if not psutil.pid_exists(int(pid)) or (also_mine and int(pid) == os.getpid()):
            shutil.rmtree(folder, ignore_errors=True)
            yield folder


def require_room() -> None:
    """Raise if the cache's disk is full. Programs and libraries report that in many other words."""
    if shutil.disk_usage(folder := cache()).free < _FULL_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))


def built_once(folder: Path, build: Callable[[Path], object]) -> Path:
    """Return `folder`, first building it under another name if it does not exist."""
    if folder.exists():
        return folder
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            draft = Path(f"{folder}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                build(draft)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return folder


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        with draft.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def decoded(data: IO[bytes], errors: str = "strict") -> IO[str]:
    """Text as an editor or a spreadsheet saved it: any byte-order mark, any line ending."""
    buffered = io.BufferedReader(data)  # type: ignore[type-var]
    wide = buffered.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return io.TextIOWrapper(buffered, "utf-16" if wide else "utf-8-sig", errors)


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    if error.encoding != "utf-8":
        return "\ufffd", error.end
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(OR_WINDOWS_1252, _as_windows_1252)


def read_text(path: Path) -> str:
    """The whole of a file that a person saved. It is refused unless every byte of it is text."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        return decoded(io.BytesIO(data)).read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8. Save the file as UTF-8.") from None


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def tree_sha256(root: Path) -> str:
    """A hash of the names and contents of the files at or below `root`, but for hidden ones."""
    if root.is_file():
        return file_sha256(root)
    hashed = hashlib.sha256()
    for top, folders, names in os.walk(root):
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f not in _DERIVED)
        for path in sorted(Path(top, name) for name in names if not name.startswith(".")):
            if path.is_file():
                hashed.update(os.fsencode(f"{path.relative_to(root)} {file_sha256(path)}\n"))
    return hashed.hexdigest()


def tree_bytes(root: Path) -> int:
    return sum(path.stat().st_size for path in root.rglob("*") if path.is_file())
