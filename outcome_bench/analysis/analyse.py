"""From trials in DuckDB to a Report."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, get_args

from outcome_bench.analysis import estimators
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.estimators import ALPHA, Clusters
from outcome_bench.analysis.judge import summarise_judge
from outcome_bench.analysis.lives import summarise_lives
from outcome_bench.analysis.results import (
    ArmSummary,
    Category,
    Comparison,
    Flips,
    Losses,
    MemorySummary,
    Noise,
    Prediction,
    Report,
    Slice,
    is_share,
)
from outcome_bench.analysis.slices import each_slice
from outcome_bench.analysis.study import Study
from outcome_bench.analysis.trend import age_trend
from outcome_bench.errors import InputError
from outcome_bench.records import Metric

METRICS: tuple[str, ...] = get_args(Metric)
_LISTED_FLIPS = 5


def analyse(database: Database, study: Study) -> Report:
    if len(study.arms) < 2:
        raise InputError(f"{study.source} has fewer than two arms, so there is nothing to compare.")
    database.pair(study.contrasts, study.source, study.judgements, study.timed_as)
    (trials,) = database.column("SELECT count(*) FROM trials")
    finished = study.planned is None or trials >= study.planned
    judged, spreads, measures, slices = {}, {}, [], []
    for (arm, control, metric, dimension, label), clusters in each_slice(database):
        if not dimension and metric in METRICS:
            judged[arm, control, metric] = _judged(study, arm, control, metric, clusters, finished)
            if metric == "correct" and clusters.variance is not None:
                spreads[arm, control] = clusters.tasks, clusters.variance, clusters.typical_size
        elif control == study.control:
            described = _described(arm, control, metric, clusters)
            if dimension:
                slices.append(Slice(**described, dimension=dimension, label=label))
            else:
                measures.append(Comparison(**described))
        del clusters  # Before the next are made: they can be as long as the run.
    for arm, control in study.contrasts:
        if control == study.control and (arm, control, "correct") not in judged:
            raise InputError(
                f"{study.source} has no complete pair of {arm} and {control} on one task and repeat."
            )
    comparisons = [
        judged[arm, control, metric]
        for arm, control in study.contrasts
        for metric in METRICS
        if (arm, control, metric) in judged
    ]
    accuracies = [c for c in comparisons if c.metric == "correct"]
    return Report(
        comparisons=tuple(comparisons),
        control=study.control,
        primary=study.registration.primary,
        finished=finished,
        trials=trials,
        planned=study.planned,
        arms=tuple(_arms(database, study)),
        memories=tuple(_memories(database, study, comparisons)),
        measures=tuple(measures),
        slices=tuple(slices),
        checkpoints=study.checkpoints,
        age_trends=tuple(filter(None, (age_trend(**row) for row in database.arrays("ages")))),
        noise=tuple(_noise(database, study, spreads)),
        losses=tuple(_losses(database, study, accuracies)) if finished else (),
        predictions=tuple(_predictions(study, comparisons)) if finished else (),
        unsolved=tuple(database.columns("unsolved")["task"]),
        model_ids=tuple(
            database.column("SELECT DISTINCT unnest(model_ids) FROM attempts ORDER BY 1")
        ),
        adjustments=tuple(
            database.column("SELECT DISTINCT unnest(adjustments) FROM attempts ORDER BY 1")
        ),
        categories=tuple(Category(**row) for row in database.rows("categories")),
        judge=summarise_judge(database, study.judgements, study.arms) if study.judgements else None,
        checks=study.checking,
        against_nothing=study.against_nothing,
        flips=tuple(_flips(database, study)),
        life=summarise_lives(database, study, comparisons) if study.life else None,
    )


def _described(
    arm: str, control: str, metric: str, clusters: Clusters, comparisons: int = 1
) -> dict[str, Any]:
    estimate = (estimators.accuracy if is_share(metric) else estimators.cost)(clusters, comparisons)
    return estimate._asdict() | {
        "arm": arm,
        "control": control,
        "metric": metric,
        "verdict": None,
        "tasks": clusters.tasks,
        "clusters": len(clusters.sizes),
        "arm_mean": clusters.mean(clusters.arm),
        "control_mean": clusters.mean(clusters.control),
        "level": 1 - ALPHA / comparisons,
    }


def _judged(
    study: Study, arm: str, control: str, metric: str, clusters: Clusters, finished: bool
) -> Comparison:
    found = Comparison(
        **_described(arm, control, metric, clusters, study.sharing(arm, control, metric))
    )
    if not finished:
        # Stopping when it looks good more than doubles the false verdicts.
        return found.replace(reason="the run is unfinished")
    margin = study.registration.margin if metric == study.registration.primary else None
    if not found.interval and found.p is not None:
        return found.replace(verdict=estimators.verdict_by_sign(found.delta, found.p))
    return found.replace(
        verdict=estimators.verdict(
            found.interval, lower_is_better=metric != "correct", margin=margin
        )
    )


def _arms(database: Database, study: Study) -> Iterator[ArmSummary]:
    rows = {row["arm"]: row for row in database.rows("arms")}
    return (ArmSummary(**rows[arm], label=study.labels.get(arm)) for arm in study.arms)


def _memories(
    database: Database, study: Study, comparisons: list[Comparison]
) -> Iterator[MemorySummary]:
    rows = {row["arm"]: row for row in database.rows("memory")}
    deltas = {(c.arm, c.metric): c.delta for c in comparisons if c.control == study.control}
    for arm in filter(rows.__contains__, study.arms):
        summary = MemorySummary(**rows[arm])
        # An ingestion includes those before it, so each corpus counts once, at its largest.
        replayed = (each for each in study.ingestions if each.arm == arm and not each.genuine)
        last = {
            each.corpus: each for each in sorted(replayed, key=lambda each: each.offered)
        }.values()
        if last:
            packs = [stored for stored in study.packs if stored.arm == arm]
            spent = [each.tokens for each in last] + [stored.tokens for stored in packs]
            tokens = None if None in spent else sum(filter(None, spent))
            is_as_accurate = deltas.get((arm, "correct"), 0) >= 0
            saving = -deltas.get((arm, "tokens"), 0) if is_as_accurate else 0
            summary = summary.replace(
                offered=sum(each.offered for each in last),
                stored=None
                if any(each.sessions for each in last)
                else sum(each.stored for each in last),
                dropped=sum(len(each.dropped) for each in last),
                cut_episodes=sum(each.cut for each in last),
                ingestion_seconds=sum(each.seconds for each in last)
                + sum(p.seconds for p in packs),
                invalid_packs=sum(not stored.valid for stored in packs),
                ingestion_tokens=tokens,
                break_even=math.ceil(tokens / saving)
                if tokens is not None and saving > 0 and not study.life
                else None,
            )
        yield summary


def _flips(database: Database, study: Study) -> Iterator[Flips]:
    rows = database.rows("flips", control=study.control, most=_LISTED_FLIPS)
    return (Flips(**row) for row in sorted(rows, key=lambda row: study.arms.index(row["arm"])))


def _noise(
    database: Database, study: Study, spreads: dict[tuple[str, str], tuple[int, float, float]]
) -> Iterator[Noise]:
    rows = {(row["arm"], row["control"]): row for row in database.rows("noise")}
    for arm, control in study.contrasts:
        if control != study.control or (arm, control) not in spreads:
            continue
        row, (tasks, variance, typical_size) = rows[arm, control], spreads[arm, control]
        within, repeats = row["between_repeats"], row["repeats"]
        between = max(0.0, tasks * variance - (within or 0) * row["mean_inverse_repeats"])
        now, more_tasks, more_repeats = (
            estimators.detectable(
                between,
                within or 0,
                n,
                r,
                typical_size,
                study.sharing(arm, control, "correct"),
            )
            for n, r in ((tasks, repeats), (2 * tasks, repeats), (tasks, 2 * repeats))
        )
        yield Noise(
            arm=arm,
            control=control,
            between_tasks=None if within is None else between,
            between_repeats=within,
            detectable=now,
            with_twice_the_tasks=more_tasks,
            with_twice_the_repeats=None if within is None else more_repeats,
        )


def _losses(database: Database, study: Study, accuracies: list[Comparison]) -> Iterator[Losses]:
    dropped = {
        (row["arm"], row["control"]): row["dropped"] for row in database.rows("dropped_pairs")
    }
    for found in accuracies:
        if pairs := dropped.get((found.arm, found.control)):
            contrast = {"arm": found.arm, "control": found.control}
            worst, best = (
                _judged(
                    study,
                    found.arm,
                    found.control,
                    "correct",
                    Clusters.of_tasks(**database.columns("lost_bounds", **contrast, fill=fill)),
                    finished=True,
                )
                for fill in (False, True)
            )
            yield Losses(
                **contrast,
                dropped_pairs=pairs,
                bounds=(worst.delta, best.delta),
                verdict_survives=worst.verdict == best.verdict == found.verdict,
            )


def _predictions(study: Study, comparisons: list[Comparison]) -> Iterator[Prediction]:
    """The prediction is about the first arm against the run's own control, and no other."""
    predicted, primary = study.registration.predict, study.registration.primary
    found = next((c for c in comparisons if c.metric == primary), None)
    if predicted and found and study.control == replace(study, chosen_control=None).control:
        hit = predicted[0] <= round(found.delta, 12) <= predicted[1]
        yield Prediction(
            arm=found.arm, metric=primary, predicted=predicted, observed=found.delta, hit=hit
        )
