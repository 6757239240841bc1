"""`outcome-bench export`."""

from pathlib import Path
from typing import Annotated

import typer

from outcome_bench import api
from outcome_bench.base.text import count, printable
from outcome_bench.cli import flags

OPTIONS = ("repo", "corpus")


def export(
    context: typer.Context,
    run: Annotated[
        Path, flags.argument("RUN_DIR|FILE", "A run, another harness's table, or changes tasks.")
    ],
    out: Annotated[Path, flags.flag("PATH", "A file. For atif, harbor and predictions, a folder.")],
    format: Annotated[
        str | None,
        flags.flag(
            "NAME",
            "svg, png, pdf, html, baseline (.json), csv, parquet or atif. For changes, also "
            "harbor, swe-bench or predictions. Default: by the extension of --out.",
        ),
    ] = None,
    control: flags.Control = None,
    columns: flags.Columns = None,
) -> None:
    """Write a run as a figure, a page, a baseline for `compare`, or data for another tool.

    \b
    outcome-bench export runs/3f9c2a71b0de --out effect.svg
    outcome-bench export runs/3f9c2a71b0de --out trials.parquet
    outcome-bench export changes.jsonl --format harbor --out harbor-tasks
    """
    from outcome_bench.publishing.export import writer_of

    options = api.Options.gathered(context.obj)
    written = api.export(run, out, format, options, control=control, columns=columns)
    print(printable(f"Wrote {count(written, writer_of(out, format).noun)} to {out}."))
