"""The commands that take a result to other people, and check one."""

from pathlib import Path
from typing import Annotated

import typer

from outcome_bench import api
from outcome_bench.base.text import count, printable
from outcome_bench.cli import flags
from outcome_bench.errors import BenchError, InputError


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
    figure: Annotated[
        str | None,
        flags.flag(
            "NAME",
            "For a picture: deltas, share, conventions, lives, curves, sections or looks. "
            "Default: headline.",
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
    written = api.export(run, out, format, options, control=control, columns=columns, figure=figure)
    print(printable(f"Wrote {count(written, writer_of(out, format).noun)} to {out}."))
