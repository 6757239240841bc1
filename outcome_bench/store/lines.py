"""Append-only JSON Lines files that survive a kill or a full disk."""

import functools
import json
import logging
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from outcome_bench.base.files import write_atomically
from outcome_bench.base.record import FORMAT, R, Record, validated
from outcome_bench.base.text import count, decode
from outcome_bench.errors import InputError

log = logging.getLogger(__name__)


def complete_length(path: Path) -> int:
    """The length of the file without a last line that was torn, or is being written."""
    last = b""
    with path.open("rb") as file:
        length = start = file.seek(0, os.SEEK_END)
        while start and b"\n" not in last:
            start = file.seek(max(0, start - 65_536))
            last = file.read(length - start)
    last = last.rpartition(b"\n")[2]
    return length if _is_whole(last) else length - len(last)


def read_lines(path: Path, kind: type[R], *, strict: bool = False) -> Iterator[R]:
    """Every complete line. A damaged one is passed over with a warning or, if `strict`, an error."""
    for number, line in enumerate(_complete_lines(path), 1):
        if record := _parsed(line, kind, f"{path}, line {number}"):
            yield record
        elif line.strip() and strict:
            raise InputError(f"{path}, line {number} is damaged. Restore it from a copy.")
        elif line.strip():
            warn_of_damage(f"{path}, line {number}")


def set_damage_aside(path: Path, kind: type[R], belongs: Callable[[R], bool] = bool) -> None:
    """Move the damaged lines of a file that nobody is writing to NAME.damaged."""
    if moved := set_lines_aside(path, kind, belongs):
        log.warning("Moved %s of %s to %s.damaged.", count(moved, "damaged line"), path, path)


def set_lines_aside(path: Path, kind: type[R], stays: Callable[[R], bool]) -> int:
    """Returns how many went: the unreadable ones, and those that `stays` refuses."""
    kept, moved = list[bytes](), list[bytes]()
    for number, line in enumerate(_complete_lines(path), 1):
        record = _parsed(line, kind, f"{path}, line {number}")
        (kept if (record and stays(record)) or not line.strip() else moved).append(line)
    if moved:
        with Path(f"{path}.damaged").open("ab") as file:
            file.writelines(moved)
        write_atomically(path, decode(b"".join(kept)))
    return len(moved)


@functools.cache  # A file is read several times in one command.
def warn_of_damage(where: str) -> None:
    log.warning("%s is damaged, and is left out.", where)


def _complete_lines(path: Path) -> Iterator[bytes]:
    if path.exists():
        with path.open("rb") as file:
            yield from (line.removesuffix(b"\n") + b"\n" for line in file if _is_whole(line))


def _is_whole(line: bytes) -> bool:
    """An editor may save the last line without its newline."""
    return line.endswith(b"\n") or isinstance(_json(line), dict)


def _json(line: bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _parsed(line: bytes, kind: type[R], where: str) -> R | None:
    data = _json(line)
    try:
        return validated(kind, data, where)
    except InputError:
        if isinstance(data, dict) and data.get("format") in range(FORMAT + 1, 100):
            raise  # A later release wrote it.
        return None


class Appender:
    """Once `add` returns, the line is on disk. If it raises, no part of the line is."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("a+b", buffering=0)
        length = self._file.truncate(complete_length(path))
        if length and os.pread(self._file.fileno(), 1, length - 1) != b"\n":
            self._file.write(b"\n")
        self._lock = threading.Lock()

    def add(self, record: Record, *, sync: bool = True) -> None:
        """Without `sync`, the line survives a kill but perhaps not a power cut."""
        line = f"{record.model_dump_json()}\n".encode()
        with self._lock:
            length = self._file.seek(0, os.SEEK_END)
            try:
                while line:
                    line = line[self._file.write(line) :]
                if sync:
                    self.sync()
            except OSError:
                self._file.truncate(length)
                raise

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._lock:
            self._file.close()
