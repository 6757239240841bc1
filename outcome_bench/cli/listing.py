"""`outcome-bench list`."""

from typing import Annotated

from outcome_bench import api
from outcome_bench.base.text import printable
from outcome_bench.cli import flags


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
