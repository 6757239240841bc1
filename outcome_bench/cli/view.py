"""`outcome-bench view`."""

from typing import Annotated

import typer

from outcome_bench import api
from outcome_bench.cli import flags


def view(
    run: flags.RunOrTable,
    browser: Annotated[bool, typer.Option(help="Open it, as well as print its path.")] = True,
    control: flags.Control = None,
    columns: flags.Columns = None,
) -> None:
    """Open the HTML report of a run, or of another harness's trials."""
    import webbrowser

    path = api.page(run, control, columns=columns)
    print(path)
    if browser:
        webbrowser.open(path.as_uri())
