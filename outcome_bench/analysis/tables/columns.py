"""The columns that we read from another harness's table, and what that table calls them."""

import re
from collections.abc import Mapping, Sequence
from typing import Self

from outcome_bench.analysis.setups import COUNTED_BY
from outcome_bench.errors import InputError, unknown

REQUIRED = ("task", "arm", "correct")
OF_THE_RUN = ("run_plan", "run_look")
"""They say how the run was planned, and not how a trial went."""
USED = (
    *(*REQUIRED, "repeat", "cluster", "turns", "tokens", "family", "corpus", "apart"),
    *("step", "stretch", "has_life", "intake_tokens", "intake_incomplete", "partly_counted"),
    *("conventions_kept", "cost_is_bound", *OF_THE_RUN),
    *COUNTED_BY.values(),
)
MEASURED = ("cost", "cold_cost", "seconds", "intake_cost")
"""Taken only if they can be read, since a table is of use without them."""

Renaming = str | Sequence[str] | Mapping[str, str] | None
"""As `--columns` takes it, such as "correct=reward,cost=cost_usd", or as a dictionary."""


def plain(header: str) -> str:
    return header.strip().strip("\"'").strip().lower()


class Columns:
    def __init__(self, theirs: Mapping[str, str]) -> None:
        self.theirs = theirs
        """By our name, the table's name where the user gave one. An empty one is no column."""

    @classmethod
    def of(cls, given: Renaming) -> Self:
        theirs: dict[str, str] = {}
        for name, other in given.items() if isinstance(given, Mapping) else _pairs(given or ()):
            ours = plain(name)
            if ours not in USED + MEASURED:
                if plain(other) in USED + MEASURED:
                    raise InputError(f"--columns takes our name first: {plain(other)}={ours}.")
                raise unknown("name in --columns:", ours, USED + MEASURED)
            if theirs.setdefault(ours, plain(other)) != plain(other):
                raise InputError(f"--columns gives {ours} twice. Keep one.")
        return cls(theirs)

    def source(self, name: str) -> str:
        """The table's name for one of ours. A column that was given one meaning has no other.

        Arms that are named for their models still have those models.
        """
        is_taken = name in self.theirs.values() and name not in (*REQUIRED, "model")
        return self.theirs.get(name, "" if is_taken else name)

    def places(self, name: str, header: Sequence[str]) -> list[int]:
        source = self.source(name)
        return [at for at, each in enumerate(header) if source and plain(each) == source]

    def check(self, where: object, header: Sequence[str]) -> None:
        needed = dict.fromkeys([*REQUIRED, *(name for name, each in self.theirs.items() if each)])
        if missing := [name for name in needed if not self.places(name, header)]:
            names = " or ".join(self.source(name) or name for name in missing)
            has = f" It has {', '.join(each[:40] for each in header[:30])}." if any(header) else ""
            raise InputError(
                f"{where} has no column {names}.{has} It needs {', '.join(REQUIRED)}. Say what it "
                f"calls them as in --columns {missing[0]}=NAME."
            )
        for name in (*USED, *self.theirs):
            if len(self.places(name, header)) > 1:
                raise InputError(f"{where} has two columns named {self.source(name)}. Keep one.")


def _pairs(given: str | Sequence[str]) -> list[tuple[str, str]]:
    """A table's own name may hold a comma."""
    text = given if isinstance(given, str) else ",".join(given)
    items = [item.partition("=") for item in re.split(r",(?=[^,=]*=)", text.strip(", ")) if item]
    for name, equals, _ in items:
        if not equals:
            raise InputError(f"--columns {name}: write it as in correct=reward,cost=cost_usd.")
    return [(name, other) for name, _, other in items]
