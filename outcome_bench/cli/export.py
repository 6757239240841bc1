"""`outcome-bench export`."""

from pathlib import Path
from typing import Annotated

import typer

from outcome_bench import api
from outcome_bench.cli import flags
from outcome_bench.text import count, printable

OPTIONS = ("repo", "corpus")


def export(
    context: typer.Context,
    run: Annotated[Path, flags.argument("RUN_DIR|TASKS", "A run, or a file of changes tasks.")],
    out: Annotated[Path, flags.flag("PATH", "A file. For atif, harbor and predictions, a folder.")],
    format: Annotated[
        str | None,
        flags.flag(
            "NAME",
            "csv, parquet or atif. For changes, also harbor, swe-bench or predictions. "
            "Default: by the extension of --out.",
        ),
    ] = None,
) -> None:
    """Write a run's trials as a table or as ATIF v1.7 trajectories, or tasks for another harness.

    \b
    outcome-bench export runs/3f9c2a71b0de --out trials.parquet
    outcome-bench export changes.jsonl --format harbor --out harbor-tasks
    """
    from outcome_bench.experiment.exchanging import suites_formats

    written = api.export(run, out, format, api.Options.gathered(context.obj))
    own = suites_formats().get((format or "").lower())
    print(printable(f"Wrote {count(written, own[1].noun if own else 'trial')} to {out}."))
