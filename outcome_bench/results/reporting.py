"""`report`: the estimates of a run, finished or not, or of another harness's table."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

from outcome_bench.analysis.bounds import Look
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.looks import (
    Progress,
    at_the_last_whole_look,
    progress_of,
    replayed,
    taken,
)
from outcome_bench.analysis.results import Flip, LookTaken, Report
from outcome_bench.analysis.tables.arms import terms_of_table
from outcome_bench.analysis.tables.columns import Columns, Renaming
from outcome_bench.analysis.tables.loading import load_table
from outcome_bench.analysis.terms import Terms
from outcome_bench.base.text import count
from outcome_bench.errors import InputError, unknown
from outcome_bench.records import ArmSpec, Design, Metric
from outcome_bench.report.detail import subject_of
from outcome_bench.report.notes import in_context
from outcome_bench.report.wording import metric_name
from outcome_bench.results.setups import setup_of
from outcome_bench.store.filling import fillings
from outcome_bench.store.looks import MOST_LOOKS, Looks
from outcome_bench.store.redaction import is_hashed
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.registry import SUITES, report_part_of

_AS_GIVEN = (
    "Dollars are as the table has them. If they are what was billed, an arm that always ran second "
    "may have gained from the prompt cache that the first had filled."
)


def report(
    path: str | Path,
    control: str | None = None,
    *,
    rescore: bool = False,
    columns: Renaming = None,
    primary: str | None = None,
    looks: int | None = None,
) -> Report:
    """Analyse a run directory, or a CSV, JSONL or Parquet table. Nothing is written.

    With `rescore`, a run's stored answers are first graded again by this release's rules.
    `columns` says what a table calls our columns, as in {"correct": "reward"}, and `primary`
    which of its metrics the claim is about.
    With `looks`, it is the report that a run with so many planned looks would have given.
    """
    path = Path(path)
    names = columns_of(path, columns)
    if rescore and not path.is_dir():
        raise InputError("--rescore needs a run directory: a table has no answers.")
    if primary and path.is_dir():
        raise InputError("--primary is for a table. A run keeps the one that it was begun with.")
    if looks is not None and not 1 <= looks <= MOST_LOOKS:
        raise InputError(f"--looks takes a number from 1 to {MOST_LOOKS}, such as 5.")
    with Database.open() as database:
        if not path.is_dir():
            return of_table(database, path, control, names, primary, looks)
        run = RunDir.existing(path)
        if rescore:
            return of_run(database, run, control, _load_rescored(database, run), looks=looks)
        database.load_journal(run.journal_path)
        return of_run(database, run, control, looks=looks)


def of_table(
    database: Database,
    path: Path,
    control: str | None,
    columns: Columns,
    primary: str | None = None,
    looks: int | None = None,
) -> Report:
    metrics = {metric_name(each): each for each in get_args(Metric)}
    if primary and metric_name(primary) not in metrics:
        raise unknown("--primary", primary, metrics)
    plan, left_out = load_table(database, path, columns)
    terms, guessed = terms_of_table(database, path, control)
    terms = plan.terms(terms, metrics[metric_name(primary)] if primary else None)
    found, claim = _analysed(database, terms, plan.looks, looks), terms.registration.primary
    if not any(each.metric == claim for each in found.comparisons):
        raise InputError(
            " ".join([f"{path} has no {claim} to compare, so it cannot be --primary.", *left_out])
        )
    is_moved = any(
        c.metric == "cost" and c.verdict in ("helps", "hurts") for c in found.comparisons
    )
    return in_context(found, None, *left_out, *guessed, *[_AS_GIVEN] * is_moved)


def of_run(
    database: Database,
    run: RunDir,
    control: str | None = None,
    *notes: str,
    looks: int | None = None,
) -> Report:
    """Its trials are loaded already."""
    manifest = run.manifest()
    if control:
        require_ordinary(manifest.design, run.path)
    terms = terms_of(run, control)
    progress = progress_of(database, terms, manifest.looks) if manifest.looks else None
    found = _analysed(database, terms, progress, looks, manifest.design.task_set.seed)
    if ablation := found.ablation:
        # Lost trials that were run again, or answers graded anew, may have changed what stays.
        is_current = (trimmed := run.trimmed()) and trimmed.sections == ablation.staying
        found = found.replace(ablation=ablation.replace(trimmed=trimmed if is_current else None))
        return in_context(found, manifest, *notes)
    found = report_part_of(manifest.design).reported(found, database, manifest.design)
    return in_context(with_subjects(found, database, run), manifest, *notes)


def _analysed(
    database: Database, terms: Terms, progress: Progress | None, looks: int | None, seed: int = 0
) -> Report:
    """At the looks that were taken, or else in a replay of so many `looks`."""
    if not progress:
        return replayed(database, terms, looks, seed)
    if looks not in (None, progress.planned):
        raise InputError(
            f"This run was registered with {progress.planned} looks, which decided what trials "
            "it has. Leave out --looks."
        )
    return at_the_last_whole_look(database, terms, progress)


def require_ordinary(design: Design, path: Path) -> None:
    if design.ablation:
        raise InputError(
            f"{path} is an ablation: chance decided what each of its arms got, so they are compared "
            f"with nothing. `outcome-bench report` gives the effect of each {design.ablation.noun}."
        )


def look_at(run: RunDir, looks: Looks, number: int) -> LookTaken:
    """What the trials up to one of a run's looks show."""
    with Database.open() as database:
        database.load_journal(run.journal_path)
        database.load_looks(looks)
        return taken(database, terms_of(run), Look(number, looks.planned))


def columns_of(path: Path, given: Renaming) -> Columns:
    if given and path.is_dir():
        raise InputError(f"--columns is for a table, and {path} is a folder. Leave it out.")
    return Columns.of(given)


def with_subjects(found: Report, database: Database, run: RunDir) -> Report:
    """With the subject of each task that flipped, and why its memory went wrong."""
    if not found.flips:
        return found
    subjects = {task.id: subject_of(task) for task in run.tasks()}
    why = database.column("SELECT DISTINCT [task, arm, cause] FROM diagnosis ORDER BY 1")

    def described(flip: Flip, arm: str) -> Flip:
        own = (cause for *of, cause in why if of == [flip.task, arm])
        return flip.replace(subject=subjects.get(flip.task, ""), causes=tuple(own))

    flips = (
        each.replace(examples=tuple(described(flip, each.arm) for flip in each.examples))
        for each in found.flips
    )
    return found.replace(flips=tuple(flips))


def _load_rescored(database: Database, run: RunDir) -> str:
    tasks, trials = {task.id: task for task in run.tasks()}, run.trials()
    if any(is_hashed(task.question) for task in tasks.values()):
        raise InputError(
            f"{run.path} was published without its text, so use `outcome-bench verify` on it instead."
        )
    if lacking := {trial.task for trial in trials} - tasks.keys():
        raise InputError(
            f"{run.tasks_path} lacks {min(lacking)}. Repeat the run's command to mend it."
        )
    score = SUITES.load(run.manifest().design.suite).scorer.score
    graded = [
        t if t.correct is None else t.replace(**score(tasks[t.task], t.answer)._asdict())
        for t in trials
    ]
    database.load_trials(graded)
    changed = sum(old.correct != new.correct for old, new in zip(trials, graded, strict=True))
    return f"The stored answers were graded again, which changed {count(changed, 'trial')} in this report."


def has_lives(arm: ArmSpec) -> bool:
    return arm.label == "experience"


def terms_of(run: RunDir, control: str | None = None) -> Terms:
    manifest, ingestions, packs = run.manifest(), run.ingestions(), run.packs()
    design = manifest.design
    return replace(
        terms_of_design(design, str(run.journal_path), {arm.name: arm for arm in design.arms}),
        chosen_control=control,
        planned=manifest.trials,
        setups={arm.name: setup_of(manifest, arm) for arm in design.arms},
        ingestions=ingestions,
        packs=packs,
        fillings=fillings(manifest, ingestions, packs),
        judgements=run.judgements(),
        checks=manifest.checks or (),
        has_cost=bool(manifest.compares_cost),
        life=design.life,
        checkpoints=tuple(f"{corpus} {commit[:7]}" for corpus, commit in manifest.checkpoints),
    )


def terms_of_design(design: Design, source: str, arms: dict[str, ArmSpec]) -> Terms:
    suite = report_part_of(design)
    return Terms(
        source,
        list(arms),
        registration=design.registration,
        ablation=design.ablation,
        timed_as=suite.timed_as,
        families_apart=suite.families_apart,
        mistakes=suite.mistakes,
        living=[name for name, arm in arms.items() if has_lives(arm)],
    )
