"""A second copy of each scored line of a life's journal.

Any other trial can be run again when its line is damaged. A step of a life cannot, because the
memory has moved on from the state that it began with.
"""

import logging
import threading
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from outcome_bench.base.files import write_atomically
from outcome_bench.base.record import Record, digest
from outcome_bench.base.text import count
from outcome_bench.records import Slot, TrialRecord
from outcome_bench.store.lines import Appender, read_lines

log = logging.getLogger(__name__)

_WRITING = threading.Lock()


class _Copy(Record):
    line: str
    sha256: str
    """Damage may leave a line readable. This tells which of the two is as it was written."""

    @classmethod
    def of(cls, trial: TrialRecord) -> "_Copy":
        line = trial.model_dump_json()
        return cls(line=line, sha256=digest(line))


class SpareJournal:
    def __init__(self, path: Path) -> None:
        self.path = path

    def add(self, trial: TrialRecord) -> None:
        with _WRITING, closing(Appender(self.path)) as file:
            file.add(_Copy.of(trial))

    def trials(self) -> dict[Slot, TrialRecord]:
        whole = (each for each in read_lines(self.path, _Copy) if digest(each.line) == each.sha256)
        found = (TrialRecord.model_validate_json(each.line) for each in whole)
        return {trial.slot: trial for trial in found}

    def save(self, trials: Iterable[TrialRecord]) -> None:
        scored = (trial for trial in trials if trial.correct is not None)
        write_atomically(self.path, "".join(f"{_Copy.of(t).model_dump_json()}\n" for t in scored))


def restore(journal: Path, trials: list[TrialRecord]) -> None:
    if trials:
        with closing(Appender(journal)) as file:
            for trial in trials:
                file.add(trial)
        log.warning("Restored %s of %s from its copy.", count(len(trials), "line"), journal)
