"""Which sections each arm of an ablation gets, task by task. docs/method.md says why.

Each task takes a row of a Hadamard matrix, and each section a column. Over all the rows, a section
is beside any other exactly as often as it is opposite, so the effects of the others cancel.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from outcome_bench.base.record import digest
from outcome_bench.records import Task, TrialRecord
from outcome_bench.records.ablation import ARMS, Numbers

Splits = dict[tuple[str, str], Numbers]
"""By task and arm."""


def order(sections: int) -> int:
    """The rows of the smallest matrix of Sylvester's with a column for each, beside its constant one."""
    return 1 << sections.bit_length()


def splits(tasks: Iterable[Task | TrialRecord], sections: int, seed: int) -> Splits:
    """A cluster's tasks take neighbouring rows. Those that count in no verdict take the last."""
    places = {
        (name := each.id if isinstance(each, Task) else each.task): (
            each.apart,
            digest("cluster", seed, each.cluster),
            digest("task", seed, name),
        )
        for each in tasks
    }
    return {
        (task, arm): tuple(n for n, is_first in enumerate(row, 1) if is_first == (arm == ARMS[0]))
        for task, row in zip(
            sorted(places, key=places.__getitem__), rows(sections, seed), strict=False
        )
        for arm in ARMS
    }


def rows(sections: int, seed: int) -> Iterator[Sequence[bool]]:
    """Whether each section goes to the first arm, for one task after another.

    Each matrix has its rows and columns shuffled, and each column's sign drawn. So any one row is a
    fair toss for every section, and tasks that fill no whole matrix, or are lost, bias nothing.
    """

    def shuffled(numbers: range, *by: str | int) -> list[int]:
        return sorted(numbers, key=lambda number: digest(seed, *by, number))

    size = order(sections)
    for matrix in count():
        columns = shuffled(range(1, size), "columns", matrix)[:sections]
        signs = [int(digest(seed, "signs", matrix, column), 16) for column in columns]
        for row in shuffled(range(size), "rows", matrix):
            yield [
                ((row & column).bit_count() + sign) % 2 == 0
                for column, sign in zip(columns, signs, strict=True)
            ]
