"""`outcome-bench clean`."""

from typing import Annotated

import typer

from outcome_bench import api


def clean(
    cache: Annotated[
        bool, typer.Option("--cache", help="Also snapshots, workspaces, indexes and validations.")
    ] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Also clones, models and installed memories.")
    ] = False,
) -> None:
    """Remove what killed runs left, and the images of projects' dependencies. Runs stay."""
    removed = api.clean(caches=cache, downloads=everything)
    print("\n".join(f"Removed {what}" for what in removed) or "Nothing to remove.")
