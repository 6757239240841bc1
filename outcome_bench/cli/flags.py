"""Flags and arguments of the commands themselves, which are no options of a run."""

from pathlib import Path
from typing import Annotated, Any

import typer


def flag(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


def argument(metavar: str, text: str) -> Any:
    return typer.Argument(metavar=metavar, help=text, show_default=False)


Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
RunPath = Annotated[Path, argument("RUN_DIR", "A run directory.")]
RunOrTable = Annotated[Path, argument("RUN_DIR|TABLE", "A run, or a CSV, JSONL or Parquet table.")]
Control = Annotated[
    str | None, flag("ARM", "The arm to compare with. Default: none, or else the last arm.")
]
Columns = Annotated[
    list[str] | None,
    flag("OURS=THEIRS,...", "What a table calls our columns, as in correct=reward,cost=cost_usd."),
]
Markdown = Annotated[
    bool, typer.Option("--markdown", help="Print a summary in Markdown, as for a pull request.")
]
