"""How much a run needs before it can have a verdict."""

import math
from collections.abc import Sequence

FEWEST_CLUSTERS = 5
FEW_TASKS = 30
"""With fewer, a verdict is possible, but only a huge effect can show."""
USUAL_LOOKS = 5
LONG_LIFE = 50
"""Lives of more steps than this drift further apart, so it takes more of them to tell how far."""


def freedom_needed(stretch_sizes: Sequence[int]) -> int:
    """The degrees of freedom between lives for a verdict. All lives but one of a stretch give one."""
    return 8 if max(stretch_sizes, default=0) > LONG_LIFE else 4


def lives_needed(stretch_sizes: Sequence[int]) -> int:
    """The fewest lives on each stretch that give a verdict, given the steps of each stretch."""
    return 1 + math.ceil(freedom_needed(stretch_sizes) / max(1, len(stretch_sizes)))


def default_looks(clusters: int) -> int:
    """Of a paid run without lives: several, if the first already has the clusters for a verdict."""
    return USUAL_LOOKS if clusters >= USUAL_LOOKS * FEWEST_CLUSTERS else 1
