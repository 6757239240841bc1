"""The commands that show what a run found."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from outcome_bench import api
from outcome_bench.cli import flags
from outcome_bench.errors import BenchError, InputError

if TYPE_CHECKING:
    from outcome_bench.analysis.results import Report


def report(
    path: flags.RunOrTable,
    control: flags.Control = None,
    columns: flags.Columns = None,
    primary: Annotated[
        str | None, flags.flag("METRIC", "For a table: what the claim is about. Default: correct.")
    ] = None,
    looks: Annotated[
        int | None,
        flags.flag(
            "N", "Replay so many planned looks, and show what an early stop would have saved."
        ),
    ] = None,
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
    outcome-bench report trials.csv --looks 5
    """
    found = api.report(
        path, control, rescore=rescore, columns=columns, primary=primary, looks=looks
    )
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


def show(
    run: flags.RunPath,
    task: Annotated[
        str | None, flags.argument("TASK", "Its id, a part of that, or its subject.")
    ] = None,
    step: Annotated[
        int | None,
        flags.flag("N", "In a life: the task at this step, with what each memory was given."),
    ] = None,
) -> None:
    """Print one task's question, key and proof, and every arm's transcripts.

    \b
    outcome-bench show runs/3f9c2a71b0de introduced-5c1
    """
    from rich.console import Console

    from outcome_bench.report.detail import facts
    from outcome_bench.report.terminal import print_lines, print_parts

    found, console = api.show(run, task, step), Console()

    print_lines(console, [found.task.id], "bold")
    print_parts(console, facts(found.task))
    for trial in found.attempts:
        heading = f"{trial.arm}, repeat {trial.repeat}: {trial.outcome}"
        print_lines(console, ["", heading, trial.summary], "bold")
        drew_on = [("drew on steps", ", ".join(map(str, trial.drew_on)))] * bool(trial.drew_on)
        whys = (part for why in trial.whys for part in why.parts)
        print_parts(console, [*drew_on, *whys, *trial.findings, *trial.events])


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
            help="Exit 1 on harm to accuracy, conventions or --primary, and 2 with no verdict.",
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


def sql(
    run: flags.RunPath,
    query: Annotated[str, flags.argument("QUERY", "DuckDB SQL.")],
    as_json: flags.Json = False,
) -> None:
    """Query the views of a run: trials, pairs, task_means, measures, diagnosis and tasks.

    \b
    outcome-bench sql runs/3f9c2a71b0de 'SELECT cause, count(*) FROM diagnosis GROUP BY ALL'
    """
    columns, rows = api.sql(run, query)
    if as_json:
        named = [dict(zip(columns, row, strict=True)) for row in rows]
        print(json.dumps(named, indent=2, default=str))
        return
    from rich.console import Console

    from outcome_bench.records.section import Section
    from outcome_bench.report.terminal import print_sections

    cells = [["NULL" if cell is None else str(cell) for cell in row] for row in rows]
    print_sections(Console(), [Section("", columns, cells, len(columns))])
