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
