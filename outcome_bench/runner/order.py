"""The order of the arms within each group, which favours none of them.

Going first and following a certain arm can both matter: a provider is slower when it is cold, and
keeps what the trial before has sent.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import cycle

Order = tuple[int, ...]
"""The arms' numbers, first to last."""


def rotated(arms: int, by: int) -> Order:
    """Enough for two arms. With more, each would always follow the same one."""
    return tuple((by + place) % arms for place in range(arms))


class Balanced:
    """Gives the groups, one after another, the rows of Williams's Latin squares.

    In those, each arm has each place equally often, and follows each other arm equally often.
    """

    def __init__(self, arms: int) -> None:
        self._squares = cycle(_squares(arms))
        self._rows: list[Order] = []
        self._led: Counter[tuple[int, int]] = Counter()
        self._followed: Counter[tuple[int | None, int]] = Counter()
        self._last: int | None = None

    def next(self, repeat: int) -> Order:
        """Of the rows that are left, the one that evens out what the squares leave open.

        That is which arm leads in each repeat, and which one follows the group before.
        """
        self._rows = self._rows or list(next(self._squares))
        row = min(
            self._rows,
            key=lambda row: self._led[repeat, row[0]] + self._followed[self._last, row[0]],
        )
        self._rows.remove(row)
        self._led[repeat, row[0]] += 1
        self._followed[self._last, row[0]] += 1
        self._last = row[-1]
        return row


def _squares(arms: int) -> Iterator[list[Order]]:
    """One square is enough for an even number of arms. An odd number needs its mirror image too."""
    zigzag = [(place + 1) // 2 * (1 if place % 2 else -1) for place in range(arms)]
    square = [tuple((first + step) % arms for step in zigzag) for first in range(arms)]
    yield square
    if arms % 2:
        yield [row[::-1] for row in square]
