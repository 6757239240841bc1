"""What a commit made up and its tests use, and what each kind of such a thing must offer."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from outcome_bench.corpus.history.patch import Change
from outcome_bench.environments.tree import Tree
from outcome_bench.suites.changes.commits.parsed import Parsed
from outcome_bench.suites.changes.wording.statement import Statement

Rewriter = Callable[[str, int, str], str]
"""Takes a file's path, and the number and text of a line that the commit added there."""


class Invention(NamedTuple):
    original: str
    about: str
    """As in "the new parameter of `total`". It has a name in backticks, to be searched for."""
    options: list[str]
    """What a team could as well have chosen, the likeliest first."""
    retold: Mapping[str, str]
    """The parts of the statement's lists that tell it, each with words to stand in its place."""


class Kind(Protocol):
    """A module for names, for messages or for values."""

    NOUN: str
    """What is agreed on."""

    def may_be_in(self, changed: Sequence[Change], before: Tree) -> bool:
        """A quick look at a commit's code and tests, which spares most from being parsed."""

    def inventions(self, statement: Statement, chance: random.Random) -> Iterable[Invention]: ...

    def pattern(self, option: str) -> re.Pattern[str]:
        """Finds it in any spelling."""

    def searches(self, option: str) -> Iterable[str]:
        """A text that `pattern` matches has all the words of one of these."""

    def giveaways(self, options: Iterable[str]) -> re.Pattern[str]:
        """Finds even a part of one, if that tells it from the others."""

    def rewriter(self, parsed: Parsed, original: str, option: str) -> Rewriter: ...

    def masked(self, prose: str, option: str, about: str) -> str:
        """With words in its place, wherever that can be done."""


def in_several(changed: Sequence[Change], traces: Callable[[str], set[str]]) -> set[str]:
    """Those that more than one file gains, as code and its tests do that share an invention."""
    gained = (traces(change.added) - traces(change.removed) for change in changed)
    return {trace for trace, n in Counter(t for each in gained for t in each).items() if n > 1}
