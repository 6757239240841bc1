"""`outcome-bench report`."""

from typing import TYPE_CHECKING, Annotated

import typer

from outcome_bench import api
from outcome_bench.cli import flags

if TYPE_CHECKING:
    from outcome_bench.analysis.results import Report


def report(
    path: flags.RunOrTable,
    control: flags.Control = None,
    columns: flags.Columns = None,
    rescore: Annotated[
        bool, typer.Option("--rescore", help="Grade the stored answers again first.")
    ] = False,
    as_json: flags.Json = False,
    markdown: flags.Markdown = False,
) -> None:
    """Print the whole report of a run, or of another harness's trials.

    \b
    outcome-bench report runs/3f9c2a71b0de
    outcome-bench report trials.csv --control baseline --json
    outcome-bench report trials.csv --columns correct=reward,cost=cost_usd
    """
    found = api.report(path, control, rescore=rescore, columns=columns)
    print_found(found, as_json, details=True, markdown=markdown)


def print_found(found: "Report", as_json: bool, *, details: bool, markdown: bool = False) -> None:
    if as_json:
        print(found.model_dump_json(indent=2, ensure_ascii=True))
        return
    if markdown:
        from outcome_bench.report.markdown import as_summary

        print(as_summary(found), end="")
        return
    from rich.console import Console

    from outcome_bench.report.terminal import print_report

    print_report(Console(), found, details=details)
