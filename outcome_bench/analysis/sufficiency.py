"""How much a run needs before it can have a verdict."""

import math
from collections.abc import Sequence

FEWEST_CLUSTERS = 5
FEW_TASKS = 30
"""With fewer, a verdict is possible, but only a huge effect can show."""
LONG_LIFE = 50
"""Lives of more steps than this drift further apart, so it takes more of them to tell how far."""


def freedom_needed(stretch_sizes: Sequence[int]) -> int:
    """The degrees of freedom between lives for a verdict. All lives but one of a stretch give one."""
    return 8 if max(stretch_sizes, default=0) > LONG_LIFE else 4


def lives_needed(stretch_sizes: Sequence[int]) -> int:
    """The fewest lives on each stretch that give a verdict, given the steps of each stretch."""
    return 1 + math.ceil(freedom_needed(stretch_sizes) / max(1, len(stretch_sizes)))
