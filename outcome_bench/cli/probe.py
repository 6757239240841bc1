"""`outcome-bench probe`."""

import json
from typing import Annotated

import typer

from outcome_bench import api
from outcome_bench.base.text import clip, count
from outcome_bench.cli import flags

OPTIONS = ("repo", "corpus", "rev", "recall_characters")
_MOST_OF_A_REPLY = 20_000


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
