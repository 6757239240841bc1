"""`outcome-bench verify`."""

from pathlib import Path
from typing import Annotated

import typer

from outcome_bench import api
from outcome_bench.base.text import count, printable
from outcome_bench.cli import flags
from outcome_bench.errors import BenchError

OPTIONS = ("repo", "corpus", "jobs")


def verify(
    context: typer.Context,
    path: Annotated[
        Path, flags.argument("TASKS|RUN_DIR", "A task file, a run, or an entry of a ledger.")
    ],
) -> None:
    """Derive every key again from the repository, and name any that differs.

    \b
    outcome-bench verify tasks.jsonl --repo ~/src/project
    """
    found = api.verify(path, api.Options.gathered(context.obj))
    for problem in found.problems:
        print(printable(problem))
    if found.problems:
        raise BenchError(f"Verification failed: {count(len(found.problems), 'problem')}.")
    if found.is_entry:
        print("The entry matches its checksums, and its scores and figures follow from its trials.")
    if found.rereading:
        print("Its report is by an earlier method, which no longer stands. Today its trials show:")
        print(printable(found.rereading))
    if found.unchecked:
        print(f"The keys were not checked: {found.unchecked}.")
    else:
        print(f"Verified {count(found.checked, 'key')} against git.")
    for gap in found.gaps:
        print(gap)
    if found.unproven:
        print(f"Not proven from git, and so not checked: {count(found.unproven, 'task')}.")
