"""Names this very version of the program, so that what another one worked out is not trusted."""

import functools
from pathlib import Path

from outcome_bench.base.files import tree_sha256


@functools.cache
def own_code() -> str:
    return tree_sha256(Path(__file__).parents[1])[:16]
