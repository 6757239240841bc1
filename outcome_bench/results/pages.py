"""`view`, and the files that a run derives from its journal."""

import shutil
from pathlib import Path

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Report
from outcome_bench.analysis.tables.columns import Renaming
from outcome_bench.base.files import cache, write_atomically
from outcome_bench.base.record import digest
from outcome_bench.report.markdown import as_markdown
from outcome_bench.results.reporting import causes, columns_of, of_run, of_table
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
    from outcome_bench.report.html import as_html  # Plotting is slow to import.

    run = RunDir.existing(Path(path))
    with Database.open() as database:
        database.load_run(run)
        found = of_run(database, run)
        html = as_html(found, run, causes(database))
        database.save(run.database_path)
    write_json(run.report_path("json"), found)
    write_atomically(run.report_path("md"), as_markdown(found))
    write_atomically(run.report_path("html"), html)
    for file, text in report_part_of(run.manifest().design).pages(found, run).items():
        write_atomically(file, text)
    return found


def html_of(path: Path, control: str | None = None, columns: Renaming = None) -> str:
    """The page of a run or of a table."""
    from outcome_bench.report import html, task_list

    names = columns_of(path, columns)
    with Database.open() as database:
        if path.is_dir():
            database.load_journal((run := RunDir.existing(path)).journal_path)
            return html.as_html(of_run(database, run, control), run, causes(database))
        found = of_table(database, path, control, names)
        trials = database.rows("task_scores", most=_MOST_LISTED + 1)
    tasks = task_list.of_table(trials, [arm.arm for arm in found.arms])
    if tasks.rows[_MOST_LISTED:]:
        del tasks.rows[_MOST_LISTED:]
        cut = f"Only the first {_MOST_LISTED:,} tasks are listed. The figures are of all."
        found = found.replace(notes=(*found.notes, cut))
    return html.page(found, [path.name], tasks)
