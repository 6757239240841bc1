"""`outcome-bench mine`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from outcome_bench import api
from outcome_bench.base.text import count, printable
from outcome_bench.cli.flags import flag

OPTIONS = (
    *("repo", "corpus", "rev", "suite", "families", "checkpoints", "limit", "seed", "since"),
    *("statements", "hints"),
    *("jobs", "model", "base_url", "api_key_env", "price", "max_cost", "max_tokens"),
)


def mine(
    context: typer.Context,
    out: Annotated[Path, flag("FILE", "Where to write the tasks, as JSON Lines.")],
    tasks: Annotated[
        str | None, flag("NAME", "A task set. Default: standard, with --checkpoints 1.")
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
    print(
        printable(
            f"Wrote {count(len(mined.tasks), 'task')} in {count(clusters, 'cluster')} to {out}."
        )
    )
    within = {"family": "variant", "corpus": "family"}[mined.grouped_by]
    for group, skipped in mined.skipped.items():
        own = (task for task in mined.tasks if getattr(task, mined.grouped_by) == group)
        found = Counter(getattr(task, within) for task in own)
        classes = ", ".join(f"{n} {variant}" for variant, n in found.most_common() if variant)
        label = ". These are lookups: one search for a name answers each." * (
            group in mined.lookups
        )
        print(
            f"\n{printable(group)}: {found.total() or 'nothing eligible'}"
            + (f" ({classes})" if classes else "")
            + (label if found else "")
        )
        for cause, n in skipped.most_common():
            print(f"  {n:5} skipped: {cause}")
