"""`outcome-bench show`."""

from typing import Annotated

from outcome_bench import api
from outcome_bench.cli import flags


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
        print_lines(
            console,
            ["", f"{trial.arm}, repeat {trial.repeat}: {trial.outcome}", trial.summary],
            "bold",
        )
        drew_on = [("drew on steps", ", ".join(map(str, trial.drew_on)))] * bool(trial.drew_on)
        print_parts(console, [*drew_on, *trial.findings, *trial.events])
