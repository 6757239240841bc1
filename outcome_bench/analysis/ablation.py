"""The effect of each section of an ablation: the trials that had it, less those that lacked it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from outcome_bench.analysis.comparisons import Referee
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.estimators import Clusters, Vector
from outcome_bench.analysis.results import (
    AblationSummary,
    Advice,
    Comparison,
    Rate,
    Report,
    SectionSummary,
    is_share,
)
from outcome_bench.errors import InputError
from outcome_bench.records import Metric
from outcome_bench.records.ablation import ARMS, Ablation

WITHOUT = "without it"
_ADVICE: Mapping[str, Advice] = {"helps": "keep", "hurts": "hurts"}
_OF_THE_RUN = (
    *("method", "control", "primary", "finished", "trials", "planned", "apart", "arms", "uses"),
    *("unsolved", "model_ids", "changed_models", "adjustments"),
)
"""The fields of a report that set no arm against the other."""


class Pairs(NamedTuple):
    """One metric of each task, in both arms."""

    metric: str
    tasks: Sequence[str]
    clusters: NDArray[np.int32]
    of_some: Vector
    of_rest: Vector


def by_section(ordinary: Report, database: Database, referee: Referee) -> Report:
    """Chance decided what each arm got, so nothing stays that compares the two."""
    terms, ablation = referee.terms, referee.terms.ablation
    assert ablation
    # The trials that had a section are in both arms, and so are those that lacked it.
    referee = replace(referee, partial={m: ARMS for m, arms in referee.partial.items() if arms})
    to_some = _given_to_some(database, ablation, terms.source)
    metrics = list(dict.fromkeys([ordinary.primary, *get_args(Metric)]))
    measured = [Pairs(**row) for row in database.arrays("ablation", metrics=metrics)]
    filled = []
    if ordinary.losses:
        share = measured[0].metric if is_share(measured[0].metric) else "correct"
        rows = database.arrays("ablation_bounds", metric=share, control=terms.control)
        filled = [Pairs(**row) for row in rows]

    def sections() -> Iterator[SectionSummary]:
        for number, spec in enumerate(ablation.sections, 1):
            has = {task for task, numbers in to_some.items() if number in numbers}
            effects = [effect(spec.name, has, each, each, referee) for each in measured]
            ends = [
                effect(spec.name, has, *each, referee)
                for each in zip(filled, filled[::-1], strict=True)
            ]
            same = [each for each in effects if ends and each.metric == ends[0].metric]
            uses = [each for each in ordinary.uses if each.part == spec.part]
            yield SectionSummary(
                **dict(spec),
                number=number,
                advice=_advice(effects[0]),
                effects=effects,
                used=Rate(hits=sum(u.used for u in uses), cases=sum(u.trials for u in uses))
                if uses
                else None,
                bounds=(ends[0].delta, ends[1].delta) if ends else None,
                survives_losses=len({each.verdict for each in (*same, *ends)}) == 1
                if ends
                else None,
            )

    return Report(
        **{name: getattr(ordinary, name) for name in _OF_THE_RUN},
        **dict.fromkeys(("comparisons", "measures", "slices", "age_trends"), ()),
        **dict.fromkeys(("noise", "losses", "predictions"), ()),
        memories=[each.replace(break_even=None) for each in ordinary.memories],
        ablation=AblationSummary(**dict(ablation) | {"sections": list(sections())}),
    )


def effect(name: str, has: set[str], within: Pairs, without: Pairs, referee: Referee) -> Comparison:
    """`has` are the tasks in which the first arm got the section."""
    is_in_some = np.array([task in has for task in within.tasks])
    clusters = Clusters.of_tasks(
        within.clusters,
        np.where(is_in_some, within.of_some, within.of_rest),
        np.where(is_in_some, without.of_rest, without.of_some),
    )
    found = referee.judged(*ARMS, within.metric, replace(clusters, always_takes_t=True))
    return found.replace(arm=name, control=WITHOUT)


def _advice(found: Comparison) -> Advice | None:
    if not found.is_decidable:
        return None
    return _ADVICE.get(found.verdict or "", "not shown to matter")


def _given_to_some(database: Database, ablation: Ablation, source: str) -> dict[str, set[int]]:
    """By task. The journal says what each trial really got."""
    given: dict[str, set[int]] = {}
    every = set(ablation.numbers)
    for task, arm, numbers in database.connection.execute(
        "SELECT DISTINCT task, arm, sections_given FROM trials ORDER BY ALL"
    ).fetchall():
        own = set(numbers or ())
        to_some = own if arm == ARMS[0] else every - own
        if numbers is None or not own <= every or given.setdefault(task, to_some) != to_some:
            raise InputError(
                f"{source}: the trials of {task} do not share out the sections between the two "
                "arms. Restore it from a copy."
            )
    return given
