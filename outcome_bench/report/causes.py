"""What a trial can be counted as, and what each such label means."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from outcome_bench.analysis.database import Database

OF_A_TASK = {
    "not stored": "the memory did not keep the evidence",
    "not asked for": "the agent never looked",
    "not retrieved": "the memory did not show the evidence",
    "retrieved but not used": "the agent saw the evidence, and still erred",
    "stale": "the answer was right once",
    "out of limits": "turns, tokens or time ran out",
    "unknown": "the evidence cannot be traced",
}
OF_A_NEED = {
    "not said yet": "nobody had told this life",
    "not stored": "the memory did not keep the words",
    "not retrieved": "the memory kept the words, and did not give them back",
    "not shown": "the words never came, and what was stored is unknown",
    "cut off": "the memory gave back their session, but the words did not arrive",
    "shown and not followed": "the agent saw the words, and did otherwise",
    "followed, but failed": "the choice was right, and the tests still failed",
}
CAUSES = OF_A_TASK | OF_A_NEED
MISTAKES = {
    "did it again": "broke a convention after a reviewer had corrected that",
    "misled": "used the outdated choice, where the choice had changed",
    "rejected": "used the choice that the session had turned down",
    "same mistake": "erred as it had when the subject last came up",
}
TASK, APART = "task", "apart"
"""What a label is about, if not a kind of need: a whole task that counts, or one that is set apart."""


class Tally(NamedTuple):
    """One time that a trial is counted: a row of tallies.sql."""

    label: str
    convention: str | None
    about: tuple[str, ...]
    """A decision is about its kind of need, and about the whole task."""


Tallies = Mapping[tuple[str, str, str], Sequence[Tally]]
"""By task, arm and repeat, which in another harness's table may be any text."""


def tallies_in(database: Database, bare: Iterable[str], most_tasks: int | None = None) -> Tallies:
    """The `bare` arms were given nothing."""
    found = defaultdict(list)
    for row in database.rows("tallies", bare=list(bare), most=most_tasks):
        tally = Tally(row["label"], row["convention"], tuple(row["about"]))
        found[row["task"], row["arm"], row["repeat"]].append(tally)
    return found


def about_convention(name: str) -> str:
    return f"convention {name}"


def cause_among(tallies: Sequence[Tally]) -> str | None:
    """Why a whole trial went wrong."""
    own = (each for each in tallies if {TASK, APART} & {*each.about})
    return next((each.label for each in own if each.label in CAUSES), None)
