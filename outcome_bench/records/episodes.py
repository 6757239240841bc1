"""What a memory is filled with."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from outcome_bench.base.record import Record, digest


class Episode(Record):
    """One dated thing that happened, verbatim."""

    id: str
    kind: str
    time: datetime
    message: str
    detail: str = ""

    @property
    def heading(self) -> str:
        return f"{self.kind} {episode_label(self.id)} ({self.time:%Y-%m-%d})"

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def text(self) -> str:
        """Everything in one string, id and date included: many memories keep nothing else."""
        return "\n".join(filter(None, [self.heading, self.message, self.detail]))


class WrittenSession(Record):
    """A short talk that never took place. It tells a memory what no file records."""

    before: str
    """The commit that it lies just before."""
    time: datetime
    text: str

    @property
    def id(self) -> str:
        return digest(self.before, self.time.isoformat(), self.text)

    @property
    def episode(self) -> Episode:
        mark = "[This session was written by rule.]"
        return Episode(id=self.id, kind="session", time=self.time, message=self.text, detail=mark)


@dataclass(frozen=True)
class Stage:
    """The episodes that lead from one checkpoint of a timeline to the next."""

    corpus: str
    checkpoint: str
    time: datetime
    ids: Sequence[str]
    """In order. An id stands for its episode's content, so that snapshots can be cached by it."""
    episode: Callable[[str], Episode]
    withheld: str | None = None
    """Stands for what was taken out of the episodes, if anything was."""
    written: Collection[str] = ()
    """Those of `ids` that are written sessions. A life gets them even without history."""

    @property
    def only_written(self) -> "Stage":
        return replace(self, ids=[name for name in self.ids if name in self.written])


def episode_label(episode_id: str) -> str:
    """The short form of an id that memories show, and that recalled text is searched for."""
    return episode_id[:7] if len(episode_id) in (40, 64) else episode_id
