"""Tells a change that its tests barely check, by running them on lesser versions of it.

A patch that leaves most of such a change out would be scored as right.
"""

import functools
from collections import Counter
from collections.abc import Sequence

from outcome_bench.corpus.history.repository import Repository
from outcome_bench.environments.reports import FAILED, MISSING, PASSED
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
    parsed = Parsed(repository, candidate)

    @functools.cache
    def is_noticed(lesser: str, files: Sequence[str] = tuple(candidate.test_files)) -> bool:
        results = bench.run(candidate.patch + lesser, files, validation.left_out).results
        # A test is missing if its id varies, or if it is in a file that the commit left alone.
        outcomes = {results.outcome(test) for test in validation.fail_to_pass} - {MISSING}
        broken = results.that(FAILED).intersection(validation.pass_to_pass)
        return outcomes != {PASSED} or bool(results.errors or broken)

    # The changed files come first, since they are quick and mostly do notice.
    for lesser in filter(None, (*cuts.stubs(parsed), *cuts.constants(parsed))):
        if not (is_noticed(lesser) or is_noticed(lesser, validation.files)):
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
