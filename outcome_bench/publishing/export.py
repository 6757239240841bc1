"""`export`: a run as a table, a picture, a page or a baseline."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import duckdb

from outcome_bench.analysis.columns import Renaming
from outcome_bench.analysis.database import Database, quoted
from outcome_bench.base.files import write_atomically
from outcome_bench.errors import InputError, unknown
from outcome_bench.experiment.options import Options
from outcome_bench.publishing.exchanging import export_as, suites_formats
from outcome_bench.report.atif import trajectory
from outcome_bench.report.provenance import setting
from outcome_bench.results.exploring import load_paired
from outcome_bench.results.reporting import columns_of, html_of, report
from outcome_bench.store.baseline import Baseline
from outcome_bench.store.run_dir import RunDir, file_stem


class Reading(NamedTuple):
    """How a source is to be read."""

    control: str | None
    columns: Renaming


class Writer(NamedTuple):
    write: Callable[[Path, Path, Reading], int]
    """From a source, to a place. It returns how many it wrote."""
    noun: str = "trial"
    is_folder: bool = False


def format_of(out: Path, format: str | None) -> str:
    name = (format or _BY_ENDING.get(out.suffix.lower(), out.suffix[1:])).lower()
    if name not in (known := [*WRITERS, *suites_formats()]):
        raise unknown("format", name, known)
    return name


def noun_of(format: str) -> str:
    return WRITERS[format].noun if format in WRITERS else suites_formats()[format][1].noun


def export(
    run: str | Path,
    out: str | Path,
    format: str | None = None,
    options: Options | None = None,
    *,
    control: str | None = None,
    columns: Renaming = None,
) -> int:
    """Write a run in a format, by default that of the ending of `out`. Returns how many were written.

    `options` say where the repository is, if a format needs it.
    """
    out, others = Path(out), suites_formats()
    format = format_of(out, format)
    is_folder = (others[format][1] if format in others else WRITERS[format]).is_folder
    if out.exists() and not (out.is_dir() and is_folder and not any(out.iterdir())):
        raise InputError(f"{out} exists. Remove it, or choose another --out.")
    columns_of(Path(run), columns)
    if format in others:
        return export_as(format, Path(run), out, options or Options())
    return WRITERS[format].write(Path(run), out, Reading(control, columns))


def _table(format: str, source: Path, out: Path, _: Reading) -> int:
    with Database.open() as database:
        load_paired(database, RunDir.existing(source))
        database.rows("export")
        # A spreadsheet would run a cell that starts like a formula.
        text = database.column(
            "SELECT column_name FROM (DESCRIBE exported) WHERE column_type = 'VARCHAR'"
        )
        safe = ", ".join(
            rf"regexp_replace({name}, '^[=+@\t\r-]', '''\0') AS {name}" for name in text
        )
        cells = f"* REPLACE ({safe})" if format == "csv" else "*"
        out.parent.mkdir(parents=True, exist_ok=True)
        try:
            (written,) = database.column(
                f"COPY (SELECT {cells} FROM exported) TO {quoted(out.absolute())} (FORMAT {format})"
            )
        except duckdb.IOException as error:
            raise InputError(f"Cannot write {out}: {error}") from None
        return int(written)


def _trajectories(source: Path, folder: Path, _: Reading) -> int:
    run = RunDir.existing(source)
    manifest, written = run.manifest(), 0
    for trial in run.trials():
        if transcript := run.transcript(trial):
            found = trajectory(trial, transcript.conversation, manifest)
            write_atomically(
                folder / f"{file_stem(trial)}.json", json.dumps(found, indent=1) + "\n"
            )
            written += 1
    if not written:
        raise InputError(f"{run.path} has no transcripts. Export it as csv or parquet.")
    return written


def _figure(format: str, source: Path, out: Path, reading: Reading) -> int:
    from outcome_bench.report.figure import as_figure  # Plotting is slow to import.

    found = report(source, reading.control, columns=reading.columns)
    about = setting(RunDir(source).manifest().design) if source.is_dir() else [source.name]
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(as_figure(found, about, format))
    return 1


def _page(source: Path, out: Path, reading: Reading) -> int:
    write_atomically(out, html_of(source, *reading))
    return 1


def _baseline(source: Path, out: Path, _: Reading) -> int:
    run = RunDir.existing(source)
    if not run.is_finished():
        raise InputError(f"{source} is unfinished. Repeat its command to finish it.")
    write_atomically(out, Baseline.of(run).as_text())
    return 1


WRITERS = {
    **{name: Writer(partial(_table, name)) for name in ("csv", "parquet")},
    "atif": Writer(_trajectories, is_folder=True),
    **{name: Writer(partial(_figure, name), "figure") for name in ("svg", "png", "pdf")},
    "html": Writer(_page, "page"),
    "baseline": Writer(_baseline, "baseline"),
}
FORMATS = tuple(WRITERS)
_BY_ENDING = {"": "atif", ".json": "baseline"}
