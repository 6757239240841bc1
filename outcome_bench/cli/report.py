"""`outcome-bench report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from outcome_bench import api
from outcome_bench.cli import flags

if TYPE_CHECKING:
    from outcome_bench.analysis.results import Report


def report(
    path: Annotated[
        Path, flags.argument("RUN_DIR|TABLE", "A run, or a CSV, JSONL or Parquet table.")
    ],
    control: Annotated[
        str | None, flags.flag("ARM", "Default: none, in any letter case, or else the last arm.")
    ] = None,
    rescore: Annotated[
        bool, typer.Option("--rescore", help="Grade the stored answers again first.")
    ] = False,
    as_json: flags.Json = False,
) -> None:
    """Print the whole report of a run, or of another harness's trials.

    \b
    outcome-bench report runs/3f9c2a71b0de
    outcome-bench report trials.csv --control baseline --json
    """
    print_found(api.report(path, control, rescore=rescore), as_json, details=True)


def print_found(found: "Report", as_json: bool, *, details: bool) -> None:
    if as_json:
        print(found.model_dump_json(indent=2, ensure_ascii=True))
        return
    from rich.console import Console

    from outcome_bench.report.terminal import print_report

    print_report(Console(), found, details=details)
