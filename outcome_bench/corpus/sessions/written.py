"""Places the sessions that are written by rule among a history's commits."""

import random
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from outcome_bench.corpus.history.graph import Graph
from outcome_bench.records.episodes import WrittenSession
from outcome_bench.records.tasks import Task

MOST_STEPS = 20


class Moment(NamedTuple):
    before: str
    time: datetime

    def session(self, text: str) -> WrittenSession:
        return WrittenSession(before=self.before, time=self.time, text=text)


def moments(past: Graph, chance: random.Random, number: int = 1) -> list[Moment]:
    """From 1 to 20 steps back on the first-parent line, oldest first.

    Each is on a later day than the one before, since many memories keep no hour.
    """
    recent = past.line[::-1][:MOST_STEPS]
    found: list[Moment] = []
    latest = past[past.tip].time
    for step in sorted(chance.choices(range(len(recent)), k=number)):
        time = min(latest, past[recent[step]].time) - timedelta(seconds=1)
        found.append(Moment(recent[step], time))
        latest = time - timedelta(days=1)
    return found[::-1]


def with_sessions(
    task: Task, current: Sequence[WrittenSession], outdated: Sequence[WrittenSession] = ()
) -> Task:
    """The current ones become its evidence, in place of any commits. All must lie in its past."""
    holding = dict.fromkeys([*task.current_sessions, *current])
    sessions = dict.fromkeys([*(task.sessions or ()), *outdated, *current])
    if task.checkpoint_time and holding:
        age = task.checkpoint_time - max(session.time for session in holding)
        task = task.replace(age_days=round(max(0, age / timedelta(days=1)), 2))
    return task.replace(sessions=tuple(sessions), evidence=tuple(each.id for each in holding))


def of_tasks(tasks: Iterable[Task]) -> list[WrittenSession]:
    """Each once, in order of time."""
    found = {session for task in tasks for session in task.sessions or ()}
    return sorted(found, key=lambda session: (session.time, session.id))
