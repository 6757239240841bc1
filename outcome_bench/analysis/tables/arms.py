"""The arms of a table: which is the control, what each ran on, and which have lives."""

import unicodedata
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.setups import COUNTED_BY, SetupSummary
from outcome_bench.analysis.terms import NO_MEMORY, PLACEBO, Terms
from outcome_bench.base.text import shorten
from outcome_bench.errors import InputError


def terms_of_table(database: Database, path: Path, control: str | None) -> tuple[Terms, list[str]]:
    """Of a table that is loaded, with notes on what had to be guessed."""
    arms, notes = _arms(database, path), []
    known = arms.get(NO_MEMORY) or (arms.get(PLACEBO) if len(arms) == 2 else None)
    chosen = arms.get(_loosely(control), control) if control else known
    terms = Terms(str(path), list(arms.values()), chosen, setups=_setups(database), has_cost=True)
    if arms and not chosen:
        notes.append(
            f"No arm is named {NO_MEMORY}, so the last one, {terms.control}, was taken as the "
            "control. If that is the wrong way round, name the control with --control."
        )
    terms = _with_lives(database, terms, arms.get(NO_MEMORY))
    if terms.living and terms.control in terms.living:
        notes.append(
            f"The repeats of {terms.control} have steps, so they were taken as lives too. If it has "
            f"no memory, name it {NO_MEMORY}, or leave its steps empty."
        )
    return terms, notes


def _setups(database: Database) -> dict[str, SetupSummary]:
    """Arms with several models are alike only if each task had the same ones in them."""
    settings: dict[str, dict[str, str]] = defaultdict(dict)
    for setting in COUNTED_BY.values():
        rows = database.rows("table_settings", setting=setting)
        is_even = len({row["mix"] for row in rows}) == 1
        for arm, names, _ in (row.values() for row in rows):
            mixed = "" if is_even or len(names) == 1 else f", as {arm} mixes them"
            settings[arm][setting] = shorten(" and ".join(names), 200) + mixed
    return {arm: SetupSummary(settings=own) for arm, own in settings.items()}


def _with_lives(database: Database, terms: Terms, no_memory: str | None) -> Terms:
    """The repeats of an arm with steps are lives, unless it has no memory."""
    arms = database.rows("table_lives")

    def has_lives(arm: str, repeats: int, said: bool | None, **_: object) -> bool:
        if said is not None:
            return said
        return arm != no_memory if no_memory else arm != terms.control or repeats > 1

    living = [each for each in arms if has_lives(**each)]
    return replace(
        terms,
        living=[each["arm"] for each in living],
        lives_span_corpora=not any(each["steps_recur"] for each in living),
    )


def _arms(database: Database, path: Path) -> dict[str, str]:
    """Each arm as the file spells it, by its loose name."""
    arms: dict[str, str] = {}
    for arm in database.column("SELECT arm FROM attempts GROUP BY arm ORDER BY min(rowid)"):
        if (other := arms.setdefault(_loosely(arm), arm)) != arm:
            raise InputError(
                f"{path} has the arms {other!a} and {arm!a}. Spell one arm in one way."
            )
    return arms


def _loosely(name: str) -> str:
    """A name without what typing changes: letter case and width, and a full stop at its end."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")
