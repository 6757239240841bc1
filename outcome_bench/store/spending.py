"""The account of what a run has spent, kept on disk so that a cap holds across kills."""

from pathlib import Path
from typing import Literal

from outcome_bench.base.record import FORMAT, Format, Record
from outcome_bench.store.lines import read_lines


class Charge(Record):
    """A reservation is the worst case of a call. A settlement of the same number replaces it."""

    format: Format = FORMAT
    event: Literal["reserve", "settle"]
    number: int
    unit: str
    tokens: int
    cost: float | None


def standing_charges(path: Path) -> dict[int, Charge]:
    """What counts for each call. A reservation that was never settled counts as spent."""
    return {charge.number: charge for charge in read_lines(path, Charge)}
