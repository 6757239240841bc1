"""The commands that say what this machine has, and tidy it."""

import logging
from typing import Annotated

import typer

from outcome_bench import api
from outcome_bench.base.text import printable
from outcome_bench.cli import flags
from outcome_bench.errors import BenchError

log = logging.getLogger(__name__)


def doctor(
    jobs: Annotated[
        int, flags.flag("N", "Check that the engine has room for so many jobs. Default: 1.")
    ] = 1,
) -> None:
    """Say what this machine has, and the command that mends each gap."""
    findings = api.doctor(jobs)
    width = max(len(finding.part) for finding in findings)
    for part, state, remedy in findings:
        print(printable(f"{part:{width}}  {state}" + (f": {remedy}" if remedy else "")))
    if findings[0].remedy:
        raise BenchError("Nothing works without git.")
    if any(part == "engine" and remedy for part, _, remedy in findings):
        log.info("\nQuestions can be asked here. Changes and real agents need an engine.")
    else:
        log.info("\nThis machine is ready. A run builds, downloads or installs what it needs.")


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


def listing(
    shelf: Annotated[
        str | None,
        flags.argument("[WHAT]", "arms, corpora, tasks, families, suites, agents or runs."),
    ] = None,
) -> None:
    """List what can be named on the command line, and the runs in ./runs."""
    from outcome_bench.commands.listing import SHELVES

    for each in [shelf] if shelf else SHELVES:
        found = api.available(each)
        width = max(map(len, found), default=0)
        print(f"{each}:" if found else f"{each}: none")
        for name, about in found.items():
            print(printable(f"  {name:{width}}  {about}"))
