"""`view`, and the files that a run derives from its journal."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Report
from outcome_bench.analysis.tables.columns import Renaming
from outcome_bench.base.files import cache, write_atomically
from outcome_bench.base.record import digest
from outcome_bench.report import task_list
from outcome_bench.report.causes import Tallies, tallies_in
from outcome_bench.report.markdown import as_markdown
from outcome_bench.report.provenance import setting
from outcome_bench.results.explaining import explained
from outcome_bench.results.reporting import columns_of, of_run, of_table
from outcome_bench.store.ledger import entry_name, is_entry
from outcome_bench.store.run_dir import RunDir, write_json
from outcome_bench.suites.registry import report_part_of

_MOST_LISTED = 10_000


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


def write_reports(path: str | Path) -> Report:
    """Rebuild every derived file of a run from its journal."""
    run = RunDir.existing(Path(path))
    with Database.open() as database:
        database.load_run(run)
        found = of_run(database, run)
        html = _of_run(database, found, run)
        database.save(run.database_path)
    write_json(run.report_path("json"), found)
    write_atomically(run.report_path("md"), as_markdown(found))
    write_atomically(run.report_path("html"), html)
    for file, text in report_part_of(run.manifest().design).pages(found, run).items():
        write_atomically(file, text)
    return found


def html_of(path: Path, control: str | None = None, columns: Renaming = None) -> str:
    """The page of a run or of a table."""
    names = columns_of(path, columns)
    with Database.open() as database:
        if path.is_dir():
            database.load_journal((run := RunDir.existing(path)).journal_path)
            return _of_run(database, of_run(database, run, control), run)
        found = of_table(database, path, control, names)
        trials = database.rows("task_scores", most=_MOST_LISTED + 1)
        tallies = _tallies(database, found, _MOST_LISTED)
    tasks = task_list.of_table(trials, [arm.arm for arm in found.arms], tallies)
    if tasks.rows[_MOST_LISTED:]:
        del tasks.rows[_MOST_LISTED:]
        cut = f"Only the first {_MOST_LISTED:,} tasks are listed. The figures are of all."
        found = found.replace(notes=(*found.notes, cut))
    return _drawn(found, [path.name], tasks)


def _of_run(database: Database, found: Report, run: RunDir) -> str:
    arms = [arm.arm for arm in found.arms]
    tasks = task_list.of_run(run, arms, _tallies(database, found), explained)
    return _drawn(found, setting(run.manifest().design), tasks)


def _tallies(database: Database, found: Report, most: int | None = None) -> Tallies:
    return tallies_in(database, (arm.arm for arm in found.arms if arm.attachments == ()), most)


def _drawn(found: Report, about: Sequence[str], tasks: task_list.TaskList) -> str:
    from outcome_bench.report.html import page  # Plotting is slow to import.

    return page(found, about, tasks)
