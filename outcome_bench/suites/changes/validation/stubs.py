"""Tells a change that its tests barely check, by running them on lesser versions of it.

A patch that leaves most of such a change out would be scored as right.
"""

import functools
from collections import Counter
from collections.abc import Sequence

from outcome_bench.corpus.history.repository import Repository
from outcome_bench.environments.reports import FAILED, PASSED
from outcome_bench.suites.changes.commits.parsed import Parsed
from outcome_bench.suites.changes.validation import cuts
from outcome_bench.suites.changes.validation.bench import Bench
from outcome_bench.suites.changes.validation.result import Validation

BARELY_CHECKED = "its tests pass with most of the change left out"

SAMPLE, NOTICED = 8, 3
"""Of so many lines spread over a change, the tests must notice the loss of so many."""
FEWEST_LINES = 20
"""A shorter change is hardly longer than a stub, so no pieces of it are tried."""


def is_barely_checked(repository: Repository, bench: Bench, validation: Validation) -> bool:
    candidate = bench.candidate
    parsed, key = Parsed(repository, candidate), validation.key(candidate)

    def outcomes(lesser: str, files: Sequence[str]) -> dict[str, str]:
        return key.outcomes(bench.run(candidate.patch + lesser, files, validation.left_out).results)

    @functools.cache
    def is_noticed(lesser: str) -> bool:
        """By the changed files alone, which is quick."""
        ends = outcomes(lesser, candidate.test_files)
        return FAILED in ends.values() or any(ends[test] != PASSED for test in key.fail_to_pass)

    for lesser in filter(None, (*cuts.stubs(parsed), *cuts.constants(parsed))):
        if not is_noticed(lesser) and set(outcomes(lesser, key.files).values()) == {PASSED}:
            return True
    if len(pieces := list(cuts.pieces(parsed))) < FEWEST_LINES:
        return False
    noticed = Counter[bool]()
    for at in range(SAMPLE):
        piece = pieces[(2 * at + 1) * len(pieces) // (2 * SAMPLE)]
        noticed[is_noticed(cuts.as_patch([piece]))] += 1
        if noticed[True] >= NOTICED or noticed[False] > SAMPLE - NOTICED:
            break
    return noticed[True] < NOTICED
