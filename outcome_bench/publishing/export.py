"""`export`: a run as a table, a picture, a page or a baseline."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import duckdb

from outcome_bench.analysis.database import Database, quoted
from outcome_bench.analysis.tables.columns import Renaming
from outcome_bench.analysis.tables.plans import RunPlan
from outcome_bench.base.files import write_atomically
from outcome_bench.corpus.corpora import CorpusChoice, find_places
from outcome_bench.errors import InputError, unknown
from outcome_bench.experiment.options import Options
from outcome_bench.publishing.verify import places_of
from outcome_bench.report.atif import trajectory
from outcome_bench.report.provenance import setting
from outcome_bench.results.exploring import load_paired
from outcome_bench.results.pages import html_of
from outcome_bench.results.reporting import columns_of, report, require_ordinary, terms_of
from outcome_bench.store.baseline import Baseline
from outcome_bench.store.run_dir import RunDir, file_stem
from outcome_bench.suites.parts import Export, Exported, ExportsTasks
from outcome_bench.suites.registry import SUITES, owner_of, tasks_in


class _Order(NamedTuple):
    """The arguments of `export`."""

    source: Path
    out: Path
    corpora: CorpusChoice
    control: str | None
    columns: Renaming
    figure: str | None


class Writer(NamedTuple):
    write: Callable[[_Order], int]
    """It returns how many it wrote."""
    noun: str = "trial"
    is_folder: bool = False


def writer_of(out: Path, format: str | None) -> Writer:
    name = (format or _BY_ENDING.get(out.suffix.lower(), out.suffix[1:])).lower()
    if name in _WRITERS:
        return _WRITERS[name]
    others = {
        format: Writer(partial(_of_a_suite, format, owner, own), own.noun, own.is_folder)
        for owner in SUITES.shipped
        if issubclass(suite := SUITES.load(owner), ExportsTasks)
        for format, own in suite.exports.items()
    }
    if name not in others:
        raise unknown("format", name, [*_WRITERS, *others])
    return others[name]


def export(
    run: str | Path,
    out: str | Path,
    format: str | None = None,
    options: Options | None = None,
    *,
    control: str | None = None,
    columns: Renaming = None,
    figure: str | None = None,
) -> int:
    """Write a run in a format, by default that of the ending of `out`. Returns how many were written.

    `options` say where the repository is, if a format needs it. `figure` names a picture other than
    the headline, such as "share".
    """
    run, out = Path(run), Path(out)
    writer = writer_of(out, format)
    if out.exists() and not (out.is_dir() and writer.is_folder and not any(out.iterdir())):
        raise InputError(f"{out} exists. Remove it, or choose another --out.")
    if figure and writer.noun != "figure":
        raise InputError("--figure is for svg, png and pdf. Give --out one of those endings.")
    columns_of(run, columns)
    corpora = (options or Options()).corpus_choice
    return writer.write(_Order(run, out, corpora, control, columns, figure))


def _table(format: str, order: _Order) -> int:
    with Database.open() as database:
        load_paired(database, run := RunDir.existing(order.source))
        database.rows("export")
        plan = RunPlan.of_run(database, terms_of(run), run.manifest().looks)
        # A spreadsheet would run a cell that starts like a formula.
        text = database.column(
            "SELECT column_name FROM (DESCRIBE exported) WHERE column_type = 'VARCHAR'"
        )
        safe = ", ".join(
            rf"regexp_replace({name}, '^[=+@\t\r-]', '''\0') AS {name}" for name in text
        )
        cells = f"* REPLACE ({safe})" if format == "csv" else "*"
        # That column marks a table as an ablation's.
        kept = "*" if run.manifest().design.ablation else "* EXCLUDE sections_given"
        if plan != RunPlan():
            kept += f", {quoted(plan.model_dump_json(exclude_defaults=True))} AS run_plan"
        if plan.looks:
            cells += ", (SELECT look FROM looks WHERE task = exported.task) AS run_look"
        order.out.parent.mkdir(parents=True, exist_ok=True)
        try:
            (written,) = database.column(
                f"COPY (SELECT {kept} FROM (SELECT {cells} FROM exported) "
                f"ORDER BY task, repeat, arm) TO {quoted(order.out.absolute())} (FORMAT {format})"
            )
        except duckdb.IOException as error:
            raise InputError(f"Cannot write {order.out}: {error}") from None
        return int(written)


def _trajectories(order: _Order) -> int:
    run = RunDir.existing(order.source)
    manifest, written = run.manifest(), 0
    for trial in run.trials():
        if transcript := run.transcript(trial):
            found = trajectory(trial, transcript.conversation, manifest)
            write_atomically(
                order.out / f"{file_stem(trial)}.json", json.dumps(found, indent=1) + "\n"
            )
            written += 1
    if not written:
        raise InputError(f"{run.path} has no transcripts. Export it as csv or parquet.")
    return written


def _picture(format: str, order: _Order) -> int:
    from outcome_bench.report.picture import as_picture  # Plotting is slow to import.

    source = order.source
    found = report(source, order.control, columns=order.columns)
    about = setting(RunDir(source).manifest().design) if source.is_dir() else [source.name]
    picture = as_picture(found, about, format, order.figure)
    order.out.parent.mkdir(parents=True, exist_ok=True)
    order.out.write_bytes(picture)
    return 1


def _page(order: _Order) -> int:
    write_atomically(order.out, html_of(order.source, order.control, order.columns))
    return 1


def _baseline(order: _Order) -> int:
    run = RunDir.existing(order.source)
    require_ordinary(run.manifest().design, run.path)
    if not run.is_finished():
        raise InputError(f"{order.source} is unfinished. Repeat its command to finish it.")
    write_atomically(order.out, Baseline.of(run).as_text())
    return 1


def _of_a_suite(format: str, suite: str, own: Export, order: _Order) -> int:
    source = order.source
    if source.is_file() and owner_of(source) == suite:
        tasks = tasks_in(source)
        return own.write(
            Exported(tasks, None, lambda: find_places(order.corpora, tasks)), order.out
        )
    run = None if source.is_file() else RunDir.existing(source)
    if not run or (manifest := run.manifest()).design.suite != suite:
        raise InputError(
            f"The format {format} is for the {suite} suite, and {source} is not of it."
        )
    if not all(task.key for task in run.tasks()):
        raise InputError(f"{source} was published without its tasks. Export the run itself.")
    places = partial(places_of, manifest, order.corpora)
    return own.write(Exported(run.tasks(), run, places), order.out)


_WRITERS = {
    **{name: Writer(partial(_table, name)) for name in ("csv", "parquet")},
    "atif": Writer(_trajectories, is_folder=True),
    **{name: Writer(partial(_picture, name), "figure") for name in ("svg", "png", "pdf")},
    "html": Writer(_page, "page"),
    "baseline": Writer(_baseline, "baseline"),
}
_BY_ENDING = {"": "atif", ".json": "baseline"}
