"""`report`: the estimates of a run, finished or not, or of another harness's table."""

import shutil
from pathlib import Path

from outcome_bench.analysis.analyse import analyse
from outcome_bench.analysis.columns import Columns, Renaming
from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Flip, Report
from outcome_bench.analysis.study import Study
from outcome_bench.analysis.table import study_table
from outcome_bench.base.files import cache, write_atomically
from outcome_bench.base.record import digest
from outcome_bench.base.text import count
from outcome_bench.errors import InputError
from outcome_bench.records.design import ArmSpec
from outcome_bench.report.detail import Causes, subject_of
from outcome_bench.report.markdown import as_markdown
from outcome_bench.report.provenance import in_context
from outcome_bench.store.filling import fillings
from outcome_bench.store.ledger import entry_name, is_entry
from outcome_bench.store.manifest import Manifest
from outcome_bench.store.redaction import is_hashed
from outcome_bench.store.run_dir import RunDir, as_lines, write_json
from outcome_bench.suites.protocol import Suite
from outcome_bench.suites.registry import SUITES

_MOST_LISTED = 10_000


def report(
    path: str | Path, control: str | None = None, *, rescore: bool = False, columns: Renaming = None
) -> Report:
    """Analyse a run directory, or a CSV, JSONL or Parquet table. Nothing is written.

    With `rescore`, a run's stored answers are first graded again by this release's rules.
    `columns` says what a table calls our columns, as in {"correct": "reward"}.
    """
    path = Path(path)
    names = columns_of(path, columns)
    with Database.open() as database:
        if path.is_dir():
            run = RunDir.existing(path)
            if rescore:
                return _of_run(database, run, control, _load_rescored(database, run))
            database.load_journal(run.journal_path)
            return _of_run(database, run, control)
        if rescore:
            raise InputError("--rescore needs a run directory: a table has no answers.")
        return _of_table(database, path, control, names)


def columns_of(path: Path, given: Renaming) -> Columns:
    if given and path.is_dir():
        raise InputError(f"--columns is for a table, and {path} is a folder. Leave it out.")
    return Columns.of(given)


def _of_table(database: Database, path: Path, control: str | None, columns: Columns) -> Report:
    study, notes = study_table(database, path, control, columns)
    return in_context(analyse(database, study), None, *notes)


def _of_run(database: Database, run: RunDir, control: str | None = None, *notes: str) -> Report:
    manifest = run.manifest()
    found = analyse(database, study_of(run, manifest, control))
    found = suite_of(manifest).reported(found, database, manifest.design)
    return in_context(with_subjects(found, database, run), manifest, *notes)


def with_subjects(found: Report, database: Database, run: RunDir) -> Report:
    """With the subject of each task that flipped, and why its memory went wrong."""
    if not found.flips:
        return found
    subjects = {task.id: subject_of(task) for task in run.tasks()}

    def described(flip: Flip, arm: str) -> Flip:
        why = database.column(
            "SELECT DISTINCT cause FROM diagnosis WHERE task = ? AND arm = ? ORDER BY 1",
            *(flip.task, arm),
        )
        return flip.replace(subject=subjects.get(flip.task, ""), causes=tuple(why))

    flips = (
        each.replace(examples=tuple(described(flip, each.arm) for flip in each.examples))
        for each in found.flips
    )
    return found.replace(flips=tuple(flips))


def suite_of(manifest: Manifest) -> type[Suite]:
    """A run can be read without the package that brought its suite, only not its own sections."""
    name = manifest.design.suite
    return SUITES.load(name) if name in SUITES.names() else Suite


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
    journal = database.folder / "rescored.jsonl"
    journal.write_text(as_lines(graded), encoding="utf-8")
    database.load_journal(journal)
    changed = sum(old.correct != new.correct for old, new in zip(trials, graded, strict=True))
    return f"The stored answers were graded again, which changed {count(changed, 'trial')} in this report."


def has_lives(arm: ArmSpec) -> bool:
    return arm.label == "experience"


def study_of(run: RunDir, manifest: Manifest, control: str | None = None) -> Study:
    ingestions, packs = run.ingestions(), run.packs()
    return Study(
        source=str(run.journal_path),
        arms=[arm.name for arm in manifest.design.arms],
        chosen_control=control,
        registration=manifest.design.registration,
        planned=manifest.trials,
        labels={arm.name: arm.label for arm in manifest.design.arms},
        ingestions=ingestions,
        packs=packs,
        fillings=fillings(manifest, ingestions, packs),
        judgements=run.judgements(),
        timed_as=suite_of(manifest).timed_as,
        families_apart=suite_of(manifest).families_apart,
        checks=manifest.checks or (),
        life=manifest.design.life,
        living=[arm.name for arm in manifest.design.arms if has_lives(arm)],
        checkpoints=tuple(f"{corpus} {commit[:7]}" for corpus, commit in manifest.checkpoints),
    )


def causes(database: Database) -> Causes:
    rows = database.connection.execute(
        "SELECT task, arm, repeat::INTEGER, cause FROM diagnosis"
    ).fetchall()
    return {(task, arm, repeat): cause for task, arm, repeat, cause in rows}


def write_reports(path: str | Path) -> Report:
    """Rebuild every derived file of a run from its journal."""
    from outcome_bench.report.html import as_html  # Plotting is slow to import.

    run = RunDir.existing(Path(path))
    with Database.open() as database:
        database.load_run(run)
        found = _of_run(database, run)
        html = as_html(found, run, causes(database))
        database.save(run.database_path)
    write_json(run.report_path("json"), found)
    write_atomically(run.report_path("md"), as_markdown(found))
    write_atomically(run.report_path("html"), html)
    for file, text in suite_of(run.manifest()).pages(found, run).items():
        write_atomically(file, text)
    return found


def html_of(path: Path, control: str | None = None, columns: Renaming = None) -> str:
    """The page of a run or of a table."""
    from outcome_bench.report import html, task_list

    names = columns_of(path, columns)
    with Database.open() as database:
        if path.is_dir():
            database.load_run(run := RunDir.existing(path))
            return html.as_html(_of_run(database, run, control), run, causes(database))
        found = _of_table(database, path, control, names)
        trials = database.rows("task_scores", most=_MOST_LISTED + 1)
    tasks = task_list.of_table(trials, [arm.arm for arm in found.arms])
    if tasks.rows[_MOST_LISTED:]:
        del tasks.rows[_MOST_LISTED:]
        cut = f"Only the first {_MOST_LISTED:,} tasks are listed. The figures are of all."
        found = found.replace(notes=(*found.notes, cut))
    return html.page(found, [path.name], tasks)


def page(path: str | Path, control: str | None = None, *, columns: Renaming = None) -> Path:
    """The up-to-date HTML report of a run. Any other page is written to the cache."""
    path = Path(path)
    if control or columns or not path.is_dir():
        file = cache("views") / f"{digest(str(path.resolve()), control, str(columns))[:16]}.html"
        write_atomically(file, html_of(path, control, columns))
        return file
    run = RunDir.existing(path)
    if not is_entry(run.path):
        write_reports(run.path)
        return run.report_path("html").absolute()
    copy = cache("views") / entry_name(run.manifest())
    write_reports(shutil.copytree(run.path, copy, dirs_exist_ok=True))
    return RunDir(copy).report_path("html")
