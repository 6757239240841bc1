"""The task families: the built-in ones, and those that other packages register."""

from outcome_bench.base.registry import Registry
from outcome_bench.errors import InputError
from outcome_bench.suites.questions.family import Family

FAMILIES: Registry[Family] = Registry(
    "family",
    "outcome_bench.families",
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


def family_named(name: str) -> Family:
    kind = FAMILIES.load(name)
    try:
        family = kind()
    except Exception as error:
        raise InputError(f"The family {name!r} does not load: {error}") from error
    if getattr(family, "name", None) != name:
        raise InputError(f"{kind.__name__} must be a subclass of Family whose name is {name!r}.")
    return family
