"""`outcome-bench run`."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from outcome_bench import api
from outcome_bench.cli import preflight
from outcome_bench.cli.flags import flag
from outcome_bench.cli.report import print_found

log = logging.getLogger(__name__)


def run(
    context: typer.Context,
    config: Annotated[Path | None, flag("FILE", "A TOML file of these flags.")] = None,
    plan: Annotated[
        bool, typer.Option("--plan", help="Freeze the design and tasks, and stop.")
    ] = False,
) -> None:
    """Give an agent the same tasks with and without a memory, and report what changed.

    Each way of running it is an arm: `none` has no memory. Repeat the command to resume.

    \b
    Try it in any repository, free and in seconds, with a script for a model:
      outcome-bench run --model script/reader --history none
    Does your memory help? The placebo shows unrelated text in its place:
      outcome-bench run --arms my.toml,placebo,none --tasks standard \\
        --model anthropic/claude-sonnet-5-5 --max-cost 100
    Does your CLAUDE.md help Claude Code to change code?
      outcome-bench run --arms CLAUDE.md,none --agent claude-code --suite changes \\
        --model anthropic/claude-sonnet-5-5 --max-cost 100
    """
    options = api.Options.gathered(context.obj, config)
    if context.info_name == "preflight":  # It takes the same flags, so they are declared once.
        preflight.check(options)
        return
    if plan:
        print(api.plan_run(options))
        return
    done = api.run(options, _ask if sys.stdin.isatty() else None)
    print_found(done.report, as_json=False, details=False)
    log.info("\nThe whole report: outcome-bench view %s", done.path)


def _ask(question: str) -> bool:
    return typer.confirm(question, default=False, err=True)
