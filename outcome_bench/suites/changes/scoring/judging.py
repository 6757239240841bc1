"""Decides, from the outcomes of runs, which of a task's tests a patch has failed.

This module uses only the standard library, because exported tasks carry a copy.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice

PASSED, FAILED, MISSING = "passed", "failed", "missing"

STRIKES = 3
"""A test that fails less often may have met a rare race."""


def kin_of(test: str, pattern: str) -> str:
    """The part of an id that all cases of one test share."""
    found = re.match(pattern, test, re.DOTALL)
    return found[0] if found else test


def matched(
    outcomes: Mapping[str, str],
    required: Collection[str],
    others: Collection[str],
    kinship: Sequence[str],
) -> dict[str, str]:
    """The outcome of each required test, also of one whose id has changed.

    An id may hold a constant of the code, a path or a random number. So a case that is neither
    required nor among the `others` stands in for a missing one of its kin, one for one. If it
    fails, so does its kin. `kinship` has patterns for `kin_of`, the closest first.
    """
    found = {test: outcomes.get(test, MISSING) for test in required}
    strangers = outcomes.keys() - found.keys() - set(others)
    gone = set(others) - outcomes.keys()
    for pattern in kinship:
        wanted, excused = _by_kin(found, pattern), _by_kin(gone, pattern)
        for kin, cases in _by_kin(strangers, pattern).items():
            missing = [test for test in wanted[kin] if found[test] == MISSING]
            ended = Counter(outcomes[case] for case in cases)
            if not wanted[kin] or len(cases) < len(missing):
                continue
            if ended[FAILED] > len(excused[kin]):
                found |= dict.fromkeys(missing or wanted[kin][:1], FAILED)
            elif missing:
                found |= dict.fromkeys(missing, PASSED if ended[PASSED] >= len(missing) else FAILED)
            strangers.difference_update(cases)
    return found


def _by_kin(tests: Iterable[str], pattern: str) -> defaultdict[str, list[str]]:
    groups = defaultdict(list)
    for test in sorted(tests):
        groups[kin_of(test, pattern)].append(test)
    return groups


def broken(
    runs: Iterator[set[str]], retries: Iterator[set[str]], real: Iterator[set[str]], rounds: int
) -> set[str]:
    """The tests that a patch breaks, always or now and then.

    Each iterator runs the tests when it is asked, and gives those that did not pass: `runs` and
    `retries` with the patch, and `real` with the real change. After `rounds` clean runs, none is
    broken. After a failure, a test is if it fails STRIKES times, unless it is itself flaky.
    """
    failures, made = Counter[str](), 0
    while made < rounds and not failures:
        failures.update(next(runs))
        made += 1
    for _ in range(2 * rounds):
        if not failures or max(failures.values()) >= STRIKES:
            break
        failures.update(next(retries))
        made += 1
    always = {test for test, times in failures.items() if times == made}
    sometimes = {test for test, times in failures.items() if STRIKES <= times < made}
    for failed in islice(real, 4 * rounds if sometimes and not always else 0):
        if not (sometimes := sometimes - failed):
            break
    return always | sometimes
