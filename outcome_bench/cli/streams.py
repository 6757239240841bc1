"""Standard streams whose mishaps neither stop a run nor change its exit status."""

import errno
import io
import os
import select
import sys
from typing import Any


class _Output(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            while (written := super().write(data)) is None:  # A parent made it non-blocking.
                select.select([], [self], [])
        except OSError as error:
            # A reader may leave early, as `head` does. A result that was not saved is a failure.
            if self.fileno() == 1 and error.errno not in (errno.EPIPE, errno.EIO, errno.EBADF):
                raise
            return len(data)
        return written


def make_forgiving() -> None:
    # A closed stream's number would go to the next file that is opened, such as the journal.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    sys.stdin = sys.stdin or io.StringIO()
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(
            io.BufferedWriter(_Output(number, "w", closefd=False)),
            encoding=stream.encoding if stream else None,
            errors="backslashreplace",
            line_buffering=True,
        )
        for number, stream in ((1, sys.stdout), (2, sys.stderr))
    )
