"""The family as the second rules have it."""

from outcome_bench.suites.continuity.family import Continuity
from outcome_bench.suites.git.second_rules import Second


class SecondContinuity(Second, Continuity):
    pass
