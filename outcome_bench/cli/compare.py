"""`outcome-bench compare`."""

from pathlib import Path
from typing import Annotated

import typer

from outcome_bench import api
from outcome_bench.cli import flags
from outcome_bench.cli.report import print_found
from outcome_bench.errors import BenchError, InputError


def compare(
    old: Annotated[Path, flags.argument("RUN_A", "The earlier run, or a baseline file.")],
    new: Annotated[Path, flags.argument("RUN_B", "The later run.")],
    arm: Annotated[
        str | None, flags.flag("A[,B]", "The arm of each run. Default: its first but the control.")
    ] = None,
    fail_if_worse: Annotated[
        bool,
        typer.Option(
            "--fail-if-worse",
            help="Exit 1 on harm to accuracy or the primary metric, and 2 with no verdict.",
        ),
    ] = False,
    as_json: flags.Json = False,
    markdown: flags.Markdown = False,
) -> None:
    """Pair two runs over the same tasks, and list how they were set up differently.

    \b
    outcome-bench compare runs/released runs/candidate
    outcome-bench compare baseline.json runs/candidate --fail-if-worse --markdown
    """
    old_arm, _, new_arm = (arm or "").partition(",")
    found = api.compare(old, new, old_arm or None, new_arm or old_arm or None)
    print_found(found, as_json, details=False, markdown=markdown)
    if fail_if_worse and api.is_worse(found):
        raise BenchError(f"{new} is worse than {old}.")
    if fail_if_worse and not (accuracy := found.comparisons[0]).is_decidable:
        raise InputError(
            f"These runs could not have shown harm, so they do not pass: {accuracy.reason}."
        )
