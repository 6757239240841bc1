"""Append-only JSON Lines files that survive a kill or a full disk."""

import json
import os
import threading
from collections.abc import Iterator
from pathlib import Path

from outcome_bench.errors import InputError
from outcome_bench.records import R, Record, validated


def complete_length(path: Path) -> int:
    """The length of the file up to its last newline. What follows was torn, or is being written."""
    with path.open("rb") as file:
        end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(0, end - 65_536))
            if (newline := file.read(end - start).rfind(b"\n")) >= 0:
                return start + newline + 1
            end = start
    return 0


def read_lines(path: Path, kind: type[R]) -> Iterator[R]:
    """Every complete line. Damage anywhere but at the very end is an error that names the line."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.endswith(b"\n") and line.strip():
                try:
                    data = json.loads(line)
                except ValueError:
                    raise InputError(
                        f"{path}, line {number} is damaged. Restore the line, or delete it to "
                        "have that work done again."
                    ) from None
                yield validated(kind, data, f"{path}, line {number}")


class Appender:
    """Once `add` returns, the line is on disk. If it raises, no part of the line is."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("ab", buffering=0)
        self._file.truncate(complete_length(path))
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
