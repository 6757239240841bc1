"""Notices and progress, on stderr: a live bar on a terminal, plain lines anywhere else."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from outcome_bench.base import progress
from outcome_bench.base.progress import Advance
from outcome_bench.base.text import printable

_SECONDS_BETWEEN_LINES = 10


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: while a bar is live, rich replaces it to print above the bar.
        print(printable(record.getMessage()), file=sys.stderr, flush=True)


def install() -> None:
    logger = logging.getLogger("outcome_bench")
    logger.handlers = [_Notices()]
    logger.setLevel(logging.INFO)
    logger.propagate = False
    # Libraries' own logs are not ours to show.
    logging.getLogger().addHandler(logging.NullHandler())
    progress.show_with(_bar if sys.stderr.isatty() else _lines)


@contextmanager
def _bar(label: str, total: int) -> Iterator[Advance]:
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("left  {task.fields[detail]}", markup=False),
    )
    # Trials are slow, so the estimate must look back further than rich's half minute.
    with Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=1,
        speed_estimate_period=3600,
    ) as bar:
        task = bar.add_task(printable(label), total=total or None, detail="")
        yield lambda steps=1, detail="": bar.update(task, advance=steps, detail=detail)


@contextmanager
def _lines(label: str, total: int) -> Iterator[Advance]:
    started = printed = time.monotonic()
    done = 0

    def advance(steps: int = 1, detail: str = "") -> None:
        nonlocal done, printed
        done, now = done + steps, time.monotonic()
        if now - printed >= _SECONDS_BETWEEN_LINES or (detail and done == total):
            printed = now
            parts = [f"{done}/{total}" if total else str(done), detail]
            if 0 < done < total:
                left = timedelta(seconds=round((now - started) * (total - done) / done))
                parts.insert(1, f"{left} left")
            line = f"{label}: {', '.join(filter(None, parts))}"
            print(printable(line), file=sys.stderr, flush=True)

    yield advance
