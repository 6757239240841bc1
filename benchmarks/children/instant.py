"""The real command line, with one more script for a model. It prints the time of the trials alone."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from outcome_bench.base import progress
from outcome_bench.cli import app, display
from outcome_bench.models.scripted import Play
from outcome_bench.records.chat import Conversation
from outcome_bench.runner import services
from outcome_bench.suites.git.suite import GitSuite

FILE = sys.argv.pop(1)
spent: dict[str, float] = {}


def three(conversation: Conversation) -> Play:
    for _ in range(3):
        text = yield "read_file", {"path": FILE}
        assert "LIMIT" in text
    return {"commit": "0" * 7}


@contextmanager
def timed(label: str, total: int) -> Iterator[progress.Advance]:
    started = time.perf_counter()
    yield lambda steps=1, detail="": None
    spent[label] = time.perf_counter() - started


# As for a model, each trial runs its own commands, and waits for no other that runs the same.
services.Replaying = lambda boxes: boxes  # type: ignore[attr-defined, assignment, return-value]
GitSuite.scripts = {"three": three}
display.install = lambda: progress.show_with(timed)
try:
    app.main()
finally:
    print(spent["Trials"])
