"""From trials in DuckDB to a Report."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

from outcome_bench.analysis.ablation import by_section
from outcome_bench.analysis.comparisons import Referee, Stretches, described
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.estimators import Clusters, Lives
from outcome_bench.analysis.judge import summarise_judge
from outcome_bench.analysis.lives import summarise_lives
from outcome_bench.analysis.memories import summarise_memories
from outcome_bench.analysis.noise import noise_of
from outcome_bench.analysis.remembering import kept_conventions, oracle_shares, remembered
from outcome_bench.analysis.results import (
    METHOD,
    ArmSummary,
    Category,
    Comparison,
    Flips,
    Losses,
    Prediction,
    Report,
    Slice,
    Use,
)
from outcome_bench.analysis.slices import each_slice
from outcome_bench.analysis.terms import Terms
from outcome_bench.analysis.trend import age_trend
from outcome_bench.errors import InputError
from outcome_bench.records import Metric

METRICS: tuple[str, ...] = get_args(Metric)
_LISTED_FLIPS = 5


def analyse(database: Database, terms: Terms) -> Report:
    if len(terms.arms) < 2:
        raise InputError(f"{terms.source} has fewer than two arms, so there is nothing to compare.")
    is_paid = database.column("SELECT 1 FROM attempts WHERE cost > 0 LIMIT 1")
    terms = replace(terms, has_cost=terms.has_cost and bool(is_paid))
    database.pair(terms)
    trials, with_conventions, with_needs = database.column(
        "SELECT unnest([count(*), count(conventions_kept), "
        "count(conventions) + count(heard_decision)]) FROM trials"
    )
    terms = replace(terms, has_conventions=bool(with_conventions))
    finished = terms.planned is None or trials >= terms.planned
    (apart,) = database.column("SELECT count(*) FROM tasks_apart")
    referee = _referee(database, terms, finished=finished, apart=apart)
    variances = {row["arm"]: row for row in database.rows("noise", control=terms.control)}
    judged, noise, lives, measures, slices = {}, {}, {}, [], []
    for key, clusters in each_slice(database, has_lives=bool(terms.living)):
        arm, control, metric, dimension, label = key
        if metric == "cost" and not (clusters.arm.any() or clusters.control.any()):
            continue  # Two free arms, in a run with a paid one.
        if not dimension and metric in METRICS:
            judged[arm, control, metric] = referee.judged(arm, control, metric, clusters)
        elif control == terms.control:
            found = described(arm, control, metric, clusters, look=terms.look)
            if dimension:
                slices.append(Slice(**dict(found), dimension=dimension, label=label))
            else:
                measures.append(found)
        if not dimension and metric == "correct":
            lives[arm, control] = clusters.lives
            if control == terms.control:
                noise[arm] = noise_of(referee, clusters, **variances[arm])
        del clusters  # Before the next are made: they can be as long as the run.
    for arm, control in terms.contrasts:
        if control == terms.control and (arm, control, "correct") not in judged:
            raise InputError(
                f"{terms.source} has no complete pair: no task was scored in both {arm} and {control}."
            )
    comparisons = [
        judged[arm, control, metric]
        for arm, control in terms.contrasts
        for metric in METRICS
        if (arm, control, metric) in judged
    ]
    accuracies = [c for c in comparisons if c.metric == "correct"]
    report = Report(
        method=METHOD,
        comparisons=tuple(comparisons),
        control=terms.control,
        primary=terms.registration.primary,
        finished=finished,
        trials=trials,
        planned=terms.planned,
        apart=apart,
        arms=tuple(_arms(database, terms)),
        memories=tuple(summarise_memories(database, terms, comparisons)),
        uses=tuple(Use(**row) for row in database.rows("uses")),
        oracle_shares=tuple(oracle_shares(database, referee)) if with_needs else (),
        remembered=tuple(remembered(database, terms)) if with_needs else (),
        conventions=tuple(kept_conventions(database)) if with_needs else (),
        measures=tuple(measures),
        slices=tuple(slices),
        checkpoints=terms.checkpoints,
        age_trends=tuple(filter(None, (age_trend(**row) for row in database.arrays("ages")))),
        noise=tuple(filter(None, map(noise.get, terms.arms))),
        losses=tuple(_losses(database, referee, accuracies, lives)) if finished else (),
        predictions=tuple(_predictions(terms, comparisons)) if finished else (),
        unsolved=tuple(database.columns("unsolved")["task"]),
        model_ids=_all_of(database, "model_ids"),
        changed_models=tuple(_changed_models(database, terms)),
        adjustments=_all_of(database, "adjustments"),
        categories=tuple(Category(**row) for row in database.rows("categories")),
        judge=summarise_judge(database, terms.judgements, terms.arms) if terms.judgements else None,
        checks=terms.checking,
        against_nothing=terms.against_nothing,
        flips=tuple(_flips(database, terms)),
        life=summarise_lives(database, terms) if _has_steps(database, terms) else None,
    )
    return by_section(report, database, referee) if terms.ablation else report


def _referee(database: Database, terms: Terms, *, finished: bool, apart: int) -> Referee:
    rows = database.rows("stretches") if terms.living else []
    stretches = {row["arm"]: Stretches(row["sizes"], row["lives"]) for row in rows}

    def arms_where(condition: str) -> list[str]:
        return database.column(f"SELECT DISTINCT arm FROM with_intake(counted) WHERE {condition}")

    partial, bound = {"tokens": arms_where("is_partial")}, []
    if terms.has_cost:
        partial["cost"], bound = (
            arms_where("is_partial OR NOT is_priced"),
            arms_where("cost_is_bound"),
        )
    objection = None
    if not finished:  # Stopping when it looks good more than doubles the false verdicts.
        objection = "the run is unfinished"
    elif not apart and database.column("SELECT 1 FROM scored WHERE apart LIMIT 1"):
        objection = "every task is set apart, so none counts for a verdict"
    return Referee(terms, stretches, partial, objection, bound)


def _changed_models(database: Database, terms: Terms) -> Iterator[tuple[str, ...]]:
    ids = defaultdict(set)
    for arm, model_id in database.column(
        "SELECT DISTINCT [arm, unnest(model_ids)] FROM attempts ORDER BY 1"
    ):
        ids[terms.setup(arm).settings.get("model")].add(model_id)
    return (tuple(sorted(each)) for each in ids.values() if len(each) > 1)


def _all_of(database: Database, column: str) -> tuple[str, ...]:
    return tuple(database.column(f"SELECT DISTINCT unnest({column}) FROM attempts ORDER BY 1"))


def _has_steps(database: Database, terms: Terms) -> bool:
    return bool(
        terms.life or database.column("SELECT 1 FROM scored WHERE step IS NOT NULL LIMIT 1")
    )


def _arms(database: Database, terms: Terms) -> Iterator[ArmSummary]:
    rows = {row["arm"]: row for row in database.rows("arms")}
    for arm in terms.arms:
        rates = rows[arm].pop("rates") or {}
        yield ArmSummary(**rows[arm], **rates, **dict(terms.setup(arm)))


def _flips(database: Database, terms: Terms) -> Iterator[Flips]:
    rows = database.rows("flips", control=terms.control, most=_LISTED_FLIPS)
    return (Flips(**row) for row in sorted(rows, key=lambda row: terms.arms.index(row["arm"])))


def _losses(
    database: Database,
    referee: Referee,
    accuracies: list[Comparison],
    lives: dict[tuple[str, str], Lives],
) -> Iterator[Losses]:
    rows = {(row["arm"], row["control"]): row for row in database.rows("losses")}
    for found in accuracies:
        arm, control = found.arm, found.control
        if row := rows.get((arm, control)):
            filled = (
                database.columns("lost_bounds", arm=arm, control=control, fill=fill)
                for fill in (False, True)
            )
            worst, best = (
                referee.judged(
                    arm, control, "correct", Clusters.of_tasks(**tasks, lives=lives[arm, control])
                )
                for tasks in filled
            )
            yield Losses(
                **row,
                bounds=(worst.delta, best.delta),
                verdict_survives=worst.verdict == best.verdict == found.verdict,
            )


def _predictions(terms: Terms, comparisons: list[Comparison]) -> Iterator[Prediction]:
    """The prediction is about the first arm against the run's own control, and no other."""
    predicted, primary = terms.registration.predict, terms.registration.primary
    found = next((c for c in comparisons if c.metric == primary), None)
    if predicted and found and terms.control == replace(terms, chosen_control=None).control:
        hit = predicted[0] <= round(found.delta, 12) <= predicted[1]
        yield Prediction(
            arm=found.arm, metric=primary, predicted=predicted, observed=found.delta, hit=hit
        )
