"""The effect of each section of an ablation: the trials that had it, less those that lacked it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import get_args

import numpy as np

from outcome_bench.analysis.comparisons import Referee
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import (
    AblationSummary,
    Advice,
    Comparison,
    Rate,
    Report,
    SectionSummary,
    is_share,
)
from outcome_bench.analysis.section_effects import Pairs, with_and_without
from outcome_bench.errors import InputError
from outcome_bench.records import Metric
from outcome_bench.records.ablation import ARMS, Ablation, SectionSpec

WITHOUT = "without it"
_ADVICE: Mapping[str, Advice] = {"helps": "keep", "hurts": "hurts"}
_OF_THE_RUN = (
    *("method", "control", "primary", "finished", "trials", "planned", "apart", "arms", "uses"),
    *("unsolved", "model_ids", "changed_models", "adjustments"),
)
"""The fields of a report that set no arm against the other."""


def by_section(ordinary: Report, database: Database, referee: Referee) -> Report:
    """Chance decided what each arm got, so nothing stays that compares the two."""
    terms, ablation = referee.terms, referee.terms.ablation
    assert ablation
    # The trials that had a section are in both arms, and so are those that lacked it.
    referee = replace(referee, partial={m: ARMS for m, arms in referee.partial.items() if arms})
    to_first = _given_to_the_first(database, ablation, terms.source)

    def pairs(query: str, **parameters: object) -> Iterator[Pairs]:
        for row in database.arrays(query, **parameters):
            given = [[n in to_first[task] for n in ablation.numbers] for task in row.pop("tasks")]
            yield Pairs(**row, signs=np.where(given, 1.0, -1.0))

    metrics = list(dict.fromkeys([ordinary.primary, *get_args(Metric)]))
    measured, filled = list(pairs("ablation", metrics=metrics)), []
    if ordinary.losses:
        share = measured[0].metric if is_share(measured[0].metric) else "correct"
        filled = list(pairs("ablation_bounds", metric=share, control=terms.control))

    def summary(at: int, spec: SectionSpec) -> SectionSummary:
        def effect(*sides: Pairs) -> Comparison:
            found = referee.judged(*ARMS, sides[0].metric, with_and_without(at, *sides))
            return found.replace(arm=spec.name, control=WITHOUT)

        effects = list(map(effect, measured))
        found = SectionSummary(
            **dict(spec), number=at + 1, advice=_advice(effects[0]), effects=effects
        )
        if uses := [each for each in ordinary.uses if each.part == spec.part]:
            used = Rate(hits=sum(each.used for each in uses), cases=sum(u.trials for u in uses))
            found = found.replace(used=used)
        if not filled:
            return found
        worst, best = effect(*filled), effect(*reversed(filled))
        verdicts = {each.verdict for each in (*effects, worst, best) if each.metric == best.metric}
        return found.replace(bounds=(worst.delta, best.delta), survives_losses=len(verdicts) == 1)

    sections = [summary(*each) for each in enumerate(ablation.sections)]
    return Report(
        **{name: getattr(ordinary, name) for name in _OF_THE_RUN},
        **dict.fromkeys(("comparisons", "measures", "slices", "age_trends"), ()),
        **dict.fromkeys(("noise", "losses", "predictions"), ()),
        memories=[each.replace(break_even=None) for each in ordinary.memories],
        ablation=AblationSummary(**dict(ablation) | {"sections": sections}),
    )


def _advice(found: Comparison) -> Advice | None:
    if not found.is_decidable:
        return None
    return _ADVICE.get(found.verdict or "", "not shown to matter")


def _given_to_the_first(database: Database, ablation: Ablation, source: str) -> dict[str, set[int]]:
    """By task. The journal says what each trial really got."""
    given: dict[str, set[int]] = {}
    every = set(ablation.numbers)
    for task, arm, numbers in database.connection.execute(
        "SELECT DISTINCT task, arm, sections_given FROM trials ORDER BY ALL"
    ).fetchall():
        own = set(numbers or ())
        to_first = own if arm == ARMS[0] else every - own
        if numbers is None or not own <= every or given.setdefault(task, to_first) != to_first:
            raise InputError(
                f"{source}: the trials of {task} do not share out the sections between the two "
                "arms. Restore it from a copy."
            )
    return given
