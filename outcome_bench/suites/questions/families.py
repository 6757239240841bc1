"""The task families: the built-in ones, and those that other packages register."""

from outcome_bench.base.registry import Registry
from outcome_bench.errors import InputError
from outcome_bench.records.tasks import FIRST_RULES, RULES, SECOND_RULES
from outcome_bench.suites.questions.family import Family

GROUP = "outcome_bench.families"
FAMILIES: Registry[Family] = Registry(
    "family",
    GROUP,
    Family,
    {
        "described": "outcome_bench.suites.git.described:Described",
        "reverted": "outcome_bench.suites.git.reverted:Reverted",
        "introduced": "outcome_bench.suites.git.introduced:Introduced",
        "attempt": "outcome_bench.suites.git.attempt:Attempt",
        "constant": "outcome_bench.suites.git.constant:Constant",
        "proposal": "outcome_bench.suites.git.proposal:Proposal",
        "continuity": "outcome_bench.suites.continuity.family:Continuity",
    },
)
_SECOND: Registry[Family] = Registry(
    "family",
    GROUP,
    Family,
    {
        "described": "outcome_bench.suites.git.second_rules:SecondDescribed",
        "reverted": "outcome_bench.suites.git.second_rules:SecondReverted",
        "introduced": "outcome_bench.suites.git.second_rules:SecondIntroduced",
        "attempt": "outcome_bench.suites.git.second_rules:SecondAttempt",
        "constant": "outcome_bench.suites.git.second_rules:SecondConstant",
        "proposal": "outcome_bench.suites.git.second_rules:SecondProposal",
        "continuity": "outcome_bench.suites.continuity.second_rules:SecondContinuity",
    },
)
_FIRST: Registry[Family] = Registry(
    "family",
    GROUP,
    Family,
    {
        "introduced": "outcome_bench.suites.git.first_rules:FirstIntroduced",
        "attempt": "outcome_bench.suites.git.first_rules:FirstAttempt",
        "constant": "outcome_bench.suites.git.first_rules:FirstConstant",
        "proposal": "outcome_bench.suites.git.first_rules:FirstProposal",
        "continuity": "outcome_bench.suites.continuity.first_rules:FirstContinuity",
    },
)


def family_names(rules: int = RULES) -> list[str]:
    return _registry(rules).names()


def family_named(name: str, rules: int = RULES) -> Family:
    kind = _registry(rules).load(name)
    try:
        family = kind()
    except Exception as error:
        raise InputError(f"The family {name!r} does not load: {error}") from error
    if getattr(family, "name", None) != name:
        raise InputError(f"{kind.__name__} must be a subclass of Family whose name is {name!r}.")
    return family


def _registry(rules: int) -> Registry[Family]:
    return {FIRST_RULES: _FIRST, SECOND_RULES: _SECOND}.get(rules, FAMILIES)
