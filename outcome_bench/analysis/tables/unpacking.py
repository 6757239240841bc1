"""Puts a table's file where DuckDB can read it: uncompressed, and as UTF-8 if it is text.

DuckDB reads neither Windows-1252 nor mixed line ends, and takes a cut .zst file for a short table.
"""

import gzip
import mmap
import re
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path

import zstandard

from outcome_bench.base.files import OR_WINDOWS_1252, decoded
from outcome_bench.errors import InputError

MAX_BYTES = 8 << 30
_GZIP, _ZSTANDARD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_ARCHIVES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\xfd7zXZ", b"BZh91AY")
_NOT_STRICT_JSON = re.compile(
    rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|([\x00-\x09\x0b-\x1f])", re.IGNORECASE
)


def start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(65_536)


def is_parquet(start: bytes) -> bool:
    """A title may start with the same letters, but is text."""
    return start.startswith(b"PAR1") and b"\0" in start


def unpack(path: Path, target: Path) -> None:
    """Make `target`. It is a link for Parquet, and a copy that may be changed for text."""
    _check_size(path, path.stat().st_size)
    plain = path
    if start_of(path).startswith((_GZIP, _ZSTANDARD)):
        plain = target.with_name("uncompressed")
        _uncompress(path, plain)
    start = start_of(plain)
    if start.startswith(_ARCHIVES):
        raise InputError(
            f"{path} is a spreadsheet or an archive. Save it as CSV, or as CSV in .gz or .zst."
        )
    if is_parquet(start):
        target.symlink_to(plain.absolute())
        return
    with (
        decoded(plain.open("rb"), OR_WINDOWS_1252) as text,
        target.open("w", encoding="utf-8") as copy,
    ):
        shutil.copyfileobj(text, copy, 1 << 20)


def mend_json(copy: Path) -> None:
    """Overwrite what a cut or binary log leaves in a string: half an emoji, or a control byte."""
    with copy.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        for found in _NOT_STRICT_JSON.finditer(data):
            if found.lastindex:
                data[found.start() : found.end()] = rb"\ufffd" if found[1] else b" "


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_BYTES >> 30} GB. Keep only its needed columns."
        )


def _uncompress(path: Path, target: Path) -> None:
    chunks = _gzip_chunks if start_of(path).startswith(_GZIP) else _zstandard_chunks
    try:
        with target.open("wb") as copy:
            for chunk in chunks(path):
                _check_size(path, copy.tell())
                copy.write(chunk)
    except (EOFError, gzip.BadGzipFile, zlib.error, zstandard.ZstdError):
        raise InputError(f"{path} is cut short or damaged. Copy or compress it again.") from None


def _gzip_chunks(path: Path) -> Iterator[bytes]:
    with gzip.open(path) as file:
        yield from iter(lambda: file.read(1 << 20), b"")


def _zstandard_chunks(path: Path) -> Iterator[bytes]:
    """`zstandard.open` would take a file that is cut short for a whole one."""
    decompressor = zstandard.ZstdDecompressor()
    frame = decompressor.decompressobj()
    with path.open("rb") as file:
        # Little at a time, since a kilobyte can stand for 30 MB.
        while data := frame.unused_data or file.read(1024):
            frame = decompressor.decompressobj() if frame.eof else frame
            yield frame.decompress(data)
    if not frame.eof:
        raise EOFError
