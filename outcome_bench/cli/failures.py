"""What a failure is to the user: an exit status and a message."""

import errno
import os
import re
import signal
import sqlite3
import sys
from contextlib import suppress

import typer

from outcome_bench.base.files import require_room
from outcome_bench.base.text import printable
from outcome_bench.cli.main import INTERRUPTED
from outcome_bench.errors import BenchError, Stopped

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NO_ROOM_IN_WORDS = re.compile(
    "|".join([*map(os.strerror, _NO_ROOM), "disk is full", f"signal {signal.SIGXFSZ:d}"])
)


def explained(error: BaseException) -> tuple[int, str]:
    """An error that nobody foresaw is raised again, because its traceback is all that helps."""
    with suppress(OSError):
        sys.stdout.flush()
    if isinstance(error, typer.TyperException):
        return error.exit_code, printable(error.format_message())
    if isinstance(error, typer.Abort):
        return INTERRUPTED, "Interrupted. Repeat the command to continue."
    if isinstance(error, Exception) and _is_for_lack_of_room(error):
        return Stopped.exit_status, (
            "The disk is full. Free some room, then repeat the command: nothing finished is lost."
        )
    if isinstance(error, BenchError):
        return error.exit_status, printable(str(error))
    if isinstance(error, OSError):
        said = f"{error.filename or 'The system'}: {error.strerror or error}."
        return BenchError.exit_status, printable(said)
    if isinstance(error, sqlite3.OperationalError):
        return BenchError.exit_status, (
            f"A database in the cache failed: {error}. Check that its disk has room and is writable."
        )
    raise error


def _is_for_lack_of_room(error: Exception) -> bool:
    """git, SQLite, DuckDB and memories each say that in their own way, or not at all."""
    if _NO_ROOM_IN_WORDS.search(str(error)):
        return True
    try:
        require_room()
    except OSError as found:
        return found.errno in _NO_ROOM
    return False
