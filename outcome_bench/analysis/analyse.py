"""From trials in DuckDB to a Report."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

from outcome_bench.analysis import estimators
from outcome_bench.analysis.comparisons import Referee, Stretches, described
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.estimators import Clusters, Lives
from outcome_bench.analysis.judge import summarise_judge
from outcome_bench.analysis.lives import summarise_lives
from outcome_bench.analysis.results import (
    METHOD,
    ArmSummary,
    Category,
    Comparison,
    Flips,
    Losses,
    MemorySummary,
    Noise,
    Prediction,
    Price,
    Report,
    Slice,
)
from outcome_bench.analysis.slices import each_slice
from outcome_bench.analysis.study import Study
from outcome_bench.analysis.sufficiency import LONG_LIFE
from outcome_bench.analysis.trend import age_trend
from outcome_bench.errors import InputError
from outcome_bench.records.trials import Metric
from outcome_bench.store.filling import Filling, whole_ingestions

METRICS: tuple[str, ...] = get_args(Metric)
_LISTED_FLIPS = 5
_Contrast = tuple[str, str]


class _Spread(NamedTuple):
    """What planning needs of an accuracy comparison, without its value for each task."""

    tasks: int
    variance: float
    typical_size: float


def analyse(database: Database, study: Study) -> Report:
    if len(study.arms) < 2:
        raise InputError(f"{study.source} has fewer than two arms, so there is nothing to compare.")
    database.pair(study)
    (trials,) = database.column("SELECT count(*) FROM trials")
    finished = study.planned is None or trials >= study.planned
    (apart,) = database.column("SELECT count(*) FROM tasks_apart")
    referee = _referee(database, study, finished=finished, apart=apart)
    judged, spreads, lives, measures, slices = {}, {}, {}, [], []
    for key, clusters in each_slice(database, has_lives=bool(study.living)):
        arm, control, metric, dimension, label = key
        if not dimension and metric in METRICS:
            judged[arm, control, metric] = referee.judged(arm, control, metric, clusters)
        elif control == study.control:
            found = described(arm, control, metric, clusters)
            if dimension:
                slices.append(Slice(**dict(found), dimension=dimension, label=label))
            else:
                measures.append(found)
        if not dimension and metric == "correct":
            lives[arm, control] = clusters.lives
            if clusters.variance is not None and not referee.lack_of_lives(arm, control, clusters):
                spreads[arm, control] = _Spread(
                    clusters.tasks, clusters.variance, clusters.typical_size
                )
        del clusters  # Before the next are made: they can be as long as the run.
    for arm, control in study.contrasts:
        if control == study.control and (arm, control, "correct") not in judged:
            raise InputError(
                f"{study.source} has no complete pair: no task was scored in both {arm} and {control}."
            )
    comparisons = [
        judged[arm, control, metric]
        for arm, control in study.contrasts
        for metric in METRICS
        if (arm, control, metric) in judged
    ]
    accuracies = [c for c in comparisons if c.metric == "correct"]
    return Report(
        method=METHOD,
        comparisons=tuple(comparisons),
        control=study.control,
        primary=study.registration.primary,
        finished=finished,
        trials=trials,
        planned=study.planned,
        apart=apart,
        arms=tuple(_arms(database, study)),
        prices=tuple(Price(**row) for row in database.rows("prices", control=study.control)),
        memories=tuple(_memories(database, study, comparisons)),
        measures=tuple(measures),
        slices=tuple(slices),
        checkpoints=study.checkpoints,
        age_trends=tuple(filter(None, (age_trend(**row) for row in database.arrays("ages")))),
        noise=tuple(_noise(database, referee, spreads, lives)),
        losses=tuple(_losses(database, referee, accuracies, lives)) if finished else (),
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
        life=summarise_lives(database, study) if _has_steps(database, study) else None,
    )


def _referee(database: Database, study: Study, *, finished: bool, apart: int) -> Referee:
    rows = database.rows("stretches") if study.living else []
    stretches = {row["arm"]: Stretches(row["sizes"], row["lives"]) for row in rows}
    if not finished:  # Stopping when it looks good more than doubles the false verdicts.
        return Referee(study, stretches, "the run is unfinished")
    if not apart and database.column("SELECT 1 FROM scored WHERE apart LIMIT 1"):
        return Referee(study, stretches, "every task is set apart, so none counts for a verdict")
    return Referee(study, stretches)


def _has_steps(database: Database, study: Study) -> bool:
    return bool(
        study.life or database.column("SELECT 1 FROM scored WHERE step IS NOT NULL LIMIT 1")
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
        if last := whole_ingestions(arm, study.ingestions):
            packs = [stored for stored in study.packs if stored.arm == arm]
            filling = Filling.of([*last, *packs])
            tokens = round(filling.tokens) if filling.tokens or filling.is_metered else None
            saving = _saving(study, arm, deltas) if deltas.get((arm, "correct"), 0) >= 0 else 0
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


def _saving(study: Study, arm: str, deltas: dict[tuple[str, str], float]) -> float:
    """The tokens that a task saves once both memories are filled."""
    ours, theirs = (study.fillings.get(name, Filling()).tokens for name in (arm, study.control))
    return round(ours - theirs - deltas.get((arm, "tokens"), ours - theirs), 6)


def _flips(database: Database, study: Study) -> Iterator[Flips]:
    rows = database.rows("flips", control=study.control, most=_LISTED_FLIPS)
    return (Flips(**row) for row in sorted(rows, key=lambda row: study.arms.index(row["arm"])))


def _noise(
    database: Database,
    referee: Referee,
    spreads: dict[_Contrast, _Spread],
    lives: dict[_Contrast, Lives],
) -> Iterator[Noise]:
    study = referee.study
    rows = {(row["arm"], row["control"]): row for row in database.rows("noise")}
    for arm, control in study.contrasts:
        if control != study.control or (arm, control) not in spreads:
            continue
        row, (tasks, variance, typical_size) = rows[arm, control], spreads[arm, control]
        within, in_a_mean = row["between_repeats"], row["in_a_mean"] or 0
        between = max(0.0, tasks * variance - in_a_mean)
        sizes = referee.stretches[arm].sizes if arm in referee.stretches else [tasks]
        now, more_tasks, more_repeats = (
            estimators.detectable(
                between,
                in_a_mean,
                n * tasks,
                r,
                typical_size,
                study.sharing(arm, control, "correct"),
                [each.times(r * _more_stretches(sizes, n)) for each in lives[arm, control]],
            )
            for n, r in ((1, 1), (2, 1), (1, 2))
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


def _more_stretches(sizes: Sequence[int], factor: int) -> float:
    """By what factor the stretches grow at least, if the tasks do. A longer life is still one life."""
    needed = math.ceil(factor * sum(sizes) / max(LONG_LIFE, *sizes))
    return max(1, needed / len(sizes))


def _losses(
    database: Database,
    referee: Referee,
    accuracies: list[Comparison],
    lives: dict[_Contrast, Lives],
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


def _predictions(study: Study, comparisons: list[Comparison]) -> Iterator[Prediction]:
    """The prediction is about the first arm against the run's own control, and no other."""
    predicted, primary = study.registration.predict, study.registration.primary
    found = next((c for c in comparisons if c.metric == primary), None)
    if predicted and found and study.control == replace(study, chosen_control=None).control:
        hit = predicted[0] <= round(found.delta, 12) <= predicted[1]
        yield Prediction(
            arm=found.arm, metric=primary, predicted=predicted, observed=found.delta, hit=hit
        )
