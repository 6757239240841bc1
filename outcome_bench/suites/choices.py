"""What the options come to. Below a suite's `open` and `mine`, code sees only these records."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

from outcome_bench.corpus.corpora import CorpusChoice
from outcome_bench.records import Life


class TaskChoice(NamedTuple):
    """A task set or a task file, and what overrides it."""

    name: str | None = None
    families: tuple[str, ...] = ()
    limit: int | None = None
    repeats: int | None = None
    checkpoints: int | None = None
    seed: int | None = None
    since: date | None = None


class RepositoryChoice(NamedTuple):
    """All that a suite on repositories is opened with."""

    corpora: CorpusChoice
    tasks: TaskChoice
    full_history: bool
    life: Life | None
    stores: tuple[str, ...]
    """Each as ARM=PATH@COMMIT."""
    transcripts: Path | None
    transcripts_cwd: Path | None
    out: Path | None
