"""`outcome-bench publish`."""

from pathlib import Path
from typing import Annotated

import typer

from outcome_bench import api
from outcome_bench.base.text import printable
from outcome_bench.cli import flags
from outcome_bench.errors import InputError


def publish(
    run: flags.RunPath,
    ledger: Annotated[Path, typer.Option(metavar="DIR", help="The ledger's folder.")] = Path(
        "analysis/results"
    ),
    register: Annotated[
        bool, typer.Option("--register", help="List a planned run before it starts.")
    ] = False,
    with_text: Annotated[
        bool, typer.Option("--with-text", help="Include questions and transcripts.")
    ] = False,
    supersedes: Annotated[
        str | None, flags.flag("ENTRY", "An earlier entry, which stays and is marked.")
    ] = None,
    defect: Annotated[
        str | None, flags.flag("TEXT", "What was wrong with the harness in that one.")
    ] = None,
    notes: Annotated[
        Path | None, flags.flag("FILE", "What you saw, in Markdown. RUN may then be an entry.")
    ] = None,
) -> None:
    """Add a run to a ledger, whole and for good.

    \b
    outcome-bench run --rev v2.0 --tasks standard --predict 0..0.1 --out runs/claim --plan
    outcome-bench publish runs/claim --register
    outcome-bench run --rev v2.0 --tasks standard --predict 0..0.1 --out runs/claim
    outcome-bench publish runs/claim
    """
    if register and notes:
        raise InputError("--notes is for a finished run. Register first, and add them afterwards.")
    if register:
        print(printable(f"Registered {api.register(run, ledger)} in {ledger}."))
    else:
        entry = api.publish(
            run, ledger, with_text=with_text, supersedes=supersedes, defect=defect, notes=notes
        )
        print(printable(f"Published {entry}."))
