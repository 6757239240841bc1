"""The commands that make tasks, fill memories and run trials."""

import json
import logging
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from outcome_bench import api
from outcome_bench.base.text import clip, count, printable
from outcome_bench.cli import flags
from outcome_bench.cli.results import print_found
from outcome_bench.errors import BenchError

log = logging.getLogger(__name__)
_MOST_OF_A_REPLY = 20_000


def run(
    context: typer.Context,
    config: Annotated[Path | None, flags.flag("FILE", "A TOML file of these flags.")] = None,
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
        _preflight(options)
        return
    if plan:
        print(api.plan_run(options))
        return
    try:
        done = api.run(options, _ask if sys.stdin.isatty() else None)
    except api.StoppedAfterALook as stop:
        print_found(stop.run.report, as_json=False, details=False)
        raise
    print_found(done.report, as_json=False, details=False)
    log.info("\n%s\nThe whole report: outcome-bench view %s", done.report.summary, done.path)


def _ask(question: str) -> bool:
    return typer.confirm(question, default=False, err=True)


def _preflight(options: "api.Options") -> None:
    found = api.preflight(options)
    for line in (*found.lines(), *(f"Problem    {problem}" for problem in found.problems)):
        print(printable(line))
    if found.problems:
        raise BenchError("Preflight failed: a paid run would be refused.")


def probe(
    context: typer.Context,
    arm: Annotated[str, flags.argument("ARM", "A name, an arm file, or file.py:Class.")],
    query: Annotated[str, flags.argument("QUERY", "A question. Put names in `backticks`.")],
    tool: Annotated[
        str | None, flags.flag("NAME", "Call this tool. QUERY is then its arguments, as JSON.")
    ] = None,
    refill: Annotated[
        bool, typer.Option("--refill", help="Fill it again, even if nothing seems to have changed.")
    ] = False,
) -> None:
    """Fill a memory with a repository's commits, ask it, and show what the agent would see.

    \b
    outcome-bench probe notes.toml 'Who added `parse_args`?' --corpus click
    outcome-bench probe notes.toml '{"words": "timeout"}' --tool find_notes
    """
    from rich.console import Console

    from outcome_bench.report.terminal import print_parts

    found = api.probe(arm, query, api.Options.gathered(context.obj), tool=tool, refill=refill)
    filled = found.ingestion
    tools = (
        f"{each.name}: {each.description}\n  {json.dumps(each.parameters, ensure_ascii=False)}"
        for each in found.tools
    )
    parts = {
        "Filled": f"It stored {filled.stored:,} of {count(filled.offered, 'commit')} of "
        f"{filled.corpus}, up to {filled.checkpoint[:7]}, in {filled.seconds:.1f} seconds.",
        "Tools that the agent gets": "\n".join(tools) or "None.",
        "Instructions that the agent gets": found.instructions or None,
        "Asked": found.request,
        f"Its raw reply ({found.seconds:.2f} seconds)": None
        if found.raw is None
        else clip(found.raw, _MOST_OF_A_REPLY).text or "Nothing.",
        f"What the agent would see ({len(found.shown):,} of at most {found.room:,} characters)": (
            "The same." if found.shown and found.shown == found.raw else found.shown or "Nothing."
        ),
    }
    print_parts(Console(), [(name, text) for name, text in parts.items() if text is not None])


def mine(
    context: typer.Context,
    out: Annotated[Path, flags.flag("FILE", "Where to write the tasks, as JSON Lines.")],
    tasks: Annotated[
        str | None, flags.flag("NAME", "A task set. Default: standard, with --checkpoints 1.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Every task that can be proven, in every family.")
    ] = False,
    rewrite: Annotated[
        bool, typer.Option("--rewrite", help="Changes: have --model rewrite each statement.")
    ] = False,
) -> None:
    """Write tasks with proven keys, and say what was skipped and why.

    \b
    outcome-bench mine --corpus httpx --tasks standard --out tasks.jsonl
    outcome-bench mine --suite changes --limit 20 --out changes.jsonl
    """
    given = context.obj | {"tasks": tasks, "out": out}
    mined = api.mine(api.Options.gathered(given), everything=everything, rewrite=rewrite)
    clusters = len({task.cluster for task in mined.tasks})
    wrote = f"Wrote {count(len(mined.tasks), 'task')} in {count(clusters, 'cluster')} to {out}."
    print(printable(wrote))
    within = {"family": "variant", "corpus": "family"}[mined.grouped_by]
    for group, skipped in mined.skipped.items():
        own = (task for task in mined.tasks if getattr(task, mined.grouped_by) == group)
        found = Counter(getattr(task, within) for task in own)
        classes = ", ".join(f"{n} {variant}" for variant, n in found.most_common() if variant)
        line = f"{printable(group)}: {found.total() or 'nothing eligible'}"
        if classes:
            line += f" ({classes})"
        if found and group in mined.lookups:
            line += ". These are lookups: one search for a name answers each."
        print(f"\n{line}")
        for cause, n in skipped.most_common():
            print(f"  {n:5} skipped: {cause}")


def conventions(
    context: typer.Context,
    sets: Annotated[
        str, flags.argument("[SETS]", "As for `run --conventions`. Default: observed.")
    ] = "",
    out: Annotated[Path | None, flags.flag("FILE.toml", "Write them to a file to edit.")] = None,
    instructions: Annotated[
        Path | None, flags.flag("FILE.md", "Write their words to a file that can be an arm.")
    ] = None,
) -> None:
    """List the habits that a repository's history keeps, with how often, and write them down.

    \b
    outcome-bench conventions --out conventions.toml
    outcome-bench conventions conventions.toml,team --instructions RULES.md
    """
    options = api.Options.gathered(context.obj | {"conventions": sets or None, "out": out})
    for line in api.conventions(options, instructions=instructions).lines():
        print(printable(line))
    if out:
        log.info("\nWrote %s. Edit it, and give it to `run --suite changes --conventions`.", out)
    if instructions:
        log.info("\nWrote %s. Name it in --arms, beside your memory.", instructions)
