"""A number as a decision: a limit, a size or a time, which could as well be another round one."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence

from outcome_bench.corpus.history.patch import Change
from outcome_bench.environments.tree import Tree
from outcome_bench.suites.changes.commits.parsed import Parsed
from outcome_bench.suites.changes.decisions.invention import Invention, Rewriter, in_several
from outcome_bench.suites.changes.decisions.spelling import words_of
from outcome_bench.suites.changes.wording.choices import numbers
from outcome_bench.suites.changes.wording.statement import Statement

NOUN = "value"

_OF_TASTE = frozenset(
    """
    max maximum most min minimum limit size timeout width height length count retries attempts depth
    distance interval delay threshold capacity expiry ttl indent precision backoff
    """.split()  # noqa: SIM905
)
"""Any other number, such as a port or a status, may be somebody else's choice."""
_ROUND = (10, 12, 15, 20, 25, 30, 40, 50, 60, 75, 80)


def may_be_in(changed: Sequence[Change], before: Tree) -> bool:
    return bool(in_several(changed, _traces))


def _traces(code: str) -> set[str]:
    """Each number that follows a word of taste."""
    found = re.findall(r"\b([A-Za-z_]+)(?:: [^=\n,]+)?\W{1,6}([1-9]\d*)", code)
    return {number for name, number in found if not _OF_TASTE.isdisjoint(words_of(name))}


def _number(written: str) -> str:
    bare = re.escape(written.removesuffix(".0"))
    return rf"(?<![\w.#]){bare}(?=(?:\.0)?(?!\w|\.\d))"


def pattern(option: str) -> re.Pattern[str]:
    """Every small number is somewhere in a history, so it counts only beside its name."""
    name, _, written = option.partition("=")
    return re.compile(rf"(?i)\b{name}\b[^\n,]{{0,40}}?{_number(written)}")


def searches(option: str) -> Iterable[str]:
    return [option.removesuffix(".0")]


def giveaways(options: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(_number(option.partition("=")[2]) for option in options))


def inventions(statement: Statement, chance: random.Random) -> Iterator[Invention]:
    for full, written in numbers(statement.parsed):
        owner, _, name = full.removesuffix(")").rpartition("(")
        if _OF_TASTE.isdisjoint(words_of(name)) or not re.fullmatch(r"[1-9]\d*(\.0)?", written):
            continue
        ending = ".0" * written.endswith(".0")
        near = (str(each) for each in _near(int(float(written))))
        options = [f"{name}={n}{ending}" for n in near if not re.search(_number(n), statement.text)]
        chance.shuffle(options)
        about = f"the default of `{name}` in `{owner}`" if owner else f"the constant `{name}`"
        yield Invention(f"{name}={written}", f"N, {about}", options, {})


def _near(number: int) -> list[int]:
    if number >= 16 and number.bit_count() == 1:
        return [number // 4, number // 2, number * 2, number * 4]
    usual = {*range(2, 9), *(each * 10**zeros for each in _ROUND for zeros in range(9))}
    return sorted(each for each in usual if number / 2 <= each <= number * 2 and each != number)


def rewriter(parsed: Parsed, original: str, option: str) -> Rewriter:
    """In the code only beside its name, and in tests and documents wherever it stands."""
    name, _, old = original.partition("=")
    new, code = option.partition("=")[2].removesuffix(".0"), {edit.path for edit in parsed.code}

    def rewritten(path: str, number: int, line: str) -> str:
        return line if path in code and name not in line else re.sub(_number(old), new, line)

    return rewritten


def masked(prose: str, option: str, about: str) -> str:
    return re.sub(rf"{_number(option.partition('=')[2])}(?:\.0)?", "N", prose)
