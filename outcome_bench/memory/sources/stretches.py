"""Cuts a run's tasks into stretches. A life goes through one of them, from a fresh store."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from outcome_bench.records import Task


class Stretch(NamedTuple):
    corpus: str
    number: int | None
    """From 0 within its corpus. None in a run from before lives were cut."""
    tasks: list[Task]

    @property
    def counts(self) -> bool:
        """Whether any of its tasks is not set apart."""
        return not all(task.apart for task in self.tasks)


def stretches(tasks: Sequence[Task], steps: int | None) -> list[Stretch]:
    """`tasks` are in the order of history, and so are those of each stretch."""
    by_corpus = defaultdict(list)
    for task in tasks:
        by_corpus[task.corpus].append(task)
    if steps is None:
        return [Stretch(corpus, None, own) for corpus, own in by_corpus.items()]
    return [
        Stretch(corpus, number, [own[at] for at in sorted(part)])
        for corpus, own in by_corpus.items()
        for number, part in enumerate(_fewest_parts(own, steps))
    ]


def earlier_steps(tasks: Sequence[Task]) -> Iterator[int | None]:
    """For each task, the place of the last one before it with the same subject."""
    last: dict[Hashable, int] = {}
    for at, task in enumerate(tasks):
        yield last.get(_subject(task))
        last[_subject(task)] = at


def _subject(task: Task) -> Hashable:
    # A person's own questions may share a subject, and still ask for different things.
    return task.corpus, task.family, task.subject if task.proven else task.question


def _fewest_parts(tasks: Sequence[Task], steps: int) -> list[list[int]]:
    """A revisit goes where its first encounter is, so no part is shorter than one subject."""
    places = defaultdict(list)
    for at, task in enumerate(tasks):
        places[_subject(task)].append(at)
    subjects = list(places.values())
    tries = (_parts(subjects, parts) for parts in count(math.ceil(len(tasks) / steps)))

    def fits(part: list[int]) -> bool:
        return len(part) <= steps or part in subjects

    return next(parts for parts in tries if all(map(fits, parts)))


def _parts(subjects: Sequence[list[int]], parts: int) -> list[list[int]]:
    """Each takes the first subjects that fit into an equal share of what is left."""
    found: list[list[int]] = []
    while subjects:
        share = math.ceil(sum(map(len, subjects)) / (parts - len(found)))
        part: list[int] = []
        left = []
        for subject in subjects:
            if not part or len(part) + len(subject) <= share:
                part += subject
            else:
                left.append(subject)
        found.append(part)
        subjects = left
    return found
