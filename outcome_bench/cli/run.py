"""`outcome-bench run`."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from outcome_bench import api
from outcome_bench.cli import flags, preflight
from outcome_bench.cli.flags import flag
from outcome_bench.cli.report import print_found

log = logging.getLogger(__name__)


def run(
    context: typer.Context,
    repo: flags.Repo = None,
    corpus: flags.Corpus = None,
    rev: flags.Rev = None,
    arms: Annotated[
        str | None, flag("A,B", "Names, TOML files or import paths. Default: recall,none.")
    ] = None,
    suite: Annotated[str | None, flag("git|continuity|locomo", "Default: git.")] = None,
    tasks: Annotated[
        str | None, flag("NAME|FILE", "A task set or a task file. Default: smoke.")
    ] = None,
    families: flags.Families = None,
    limit: flags.Limit = None,
    repeats: Annotated[int | None, flag("R", "Trials of each task in each arm.")] = None,
    checkpoints: flags.Checkpoints = None,
    seed: flags.Seed = None,
    history: Annotated[
        str | None, flag("full|none", "Whether the workspace has its git log. Default: full.")
    ] = None,
    store: Annotated[
        list[str] | None,
        flag("ARM=PATH@COMMIT", "Start an arm from a copy of a real store. Repeatable."),
    ] = None,
    transcripts: Annotated[
        Path | None, flag("DIR", "Ingest Claude Code and Codex sessions too.")
    ] = None,
    transcripts_cwd: Annotated[
        Path | None, flag("PATH", "Where the repository was in those sessions.")
    ] = None,
    since: flags.Since = None,
    packs: Annotated[Path | None, flag("DIR", "Continuity: your own handoff packs.")] = None,
    ablate: Annotated[
        bool, typer.Option("--ablate", help="Continuity: also leave out each field of the pack.")
    ] = False,
    data: Annotated[Path | None, flag("FILE", "LoCoMo's file. Default: download it.")] = None,
    context_tokens: Annotated[
        int | None, flag("N", "The model's context, for the full-context arm.")
    ] = None,
    judge: Annotated[
        str | None, flag("MODEL[,MODEL]", "Also have a model grade free answers and reasons.")
    ] = None,
    judge_rounds: Annotated[int | None, flag("N", "Verdicts on each answer. Default: 3.")] = None,
    judge_base_url: Annotated[str | None, flag("URL", "As --base-url, for the judge.")] = None,
    judge_api_key_env: Annotated[
        str | None, flag("NAME", "As --api-key-env, for the judge.")
    ] = None,
    judge_price: Annotated[str | None, flag("IN,OUT", "As --price, for the judge.")] = None,
    model: Annotated[
        str | None, flag("PROVIDER/NAME", "Default: local/SmolLM2-1.7B-Instruct.")
    ] = None,
    base_url: Annotated[str | None, flag("URL", "Another address for the provider.")] = None,
    api_key_env: Annotated[str | None, flag("NAME", "The variable that holds the key.")] = None,
    effort: Annotated[str | None, flag("E", "Reasoning effort, as the provider names it.")] = None,
    temperature: Annotated[
        float | None, flag("T", "Default: the provider's; 0.3 for local models.")
    ] = None,
    price: Annotated[str | None, flag("IN,OUT", "US dollars per million tokens.")] = None,
    sandbox: Annotated[
        str | None, flag("auto|docker|host", "Default: docker if an engine answers.")
    ] = None,
    tools: Annotated[
        str | None, flag("guided|shell", "Default: shell for a hosted model in Docker.")
    ] = None,
    max_turns: Annotated[int | None, flag("N", "Model calls in one trial.")] = None,
    trial_tokens: Annotated[int | None, flag("N", "Tokens in one trial.")] = None,
    trial_seconds: Annotated[float | None, flag("S", "Time of one trial.")] = None,
    call_tokens: Annotated[int | None, flag("N", "Output tokens of one model call.")] = None,
    call_seconds: Annotated[float | None, flag("S", "Time of one model call.")] = None,
    command_seconds: Annotated[float | None, flag("S", "Time of one repository tool.")] = None,
    output_characters: Annotated[int | None, flag("N", "Text from one repository tool.")] = None,
    recall_characters: Annotated[int | None, flag("N", "Text from one lookup in a memory.")] = None,
    primary: Annotated[
        str | None, flag("METRIC", "What the claim is about: correct, turns or tokens.")
    ] = None,
    predict: Annotated[
        str | None, flag("LOW..HIGH", "Your prediction of the first arm's primary delta.")
    ] = None,
    margin: Annotated[
        float | None, flag("M", "A primary delta within this counts as equivalent.")
    ] = None,
    jobs: Annotated[
        int | None, flag("N", "Pairs to run at once. Default: 1, or a cluster's threads.")
    ] = None,
    scheduler: Annotated[
        str | None, flag("ADDRESS|FILE", "Run the trials on this Dask cluster.")
    ] = None,
    max_cost: Annotated[float | None, flag("USD", "A cap on the whole run.")] = None,
    max_tokens: Annotated[int | None, flag("N", "A cap on the whole run.")] = None,
    min_survival: Annotated[
        float | None, flag("SHARE", "Refuse to pay if less evidence was stored. Default: 0.8.")
    ] = None,
    pilot: Annotated[
        Path | None, flag("RUN_DIR", "Project cost and power from this earlier run.")
    ] = None,
    out: Annotated[
        Path | None, flag("DIR", "The run directory. Default: runs/FINGERPRINT.")
    ] = None,
    config: Annotated[Path | None, flag("FILE", "A TOML file of these flags.")] = None,
    plan: Annotated[
        bool, typer.Option("--plan", help="Freeze the design and tasks, and stop.")
    ] = False,
) -> None:
    """Run each task in each arm, and print the paired deltas. Repeat the command to resume.

    \b
    outcome-bench run
    outcome-bench run --corpus cobra --tasks standard --arms my.toml,placebo,none
    outcome-bench run --model anthropic/claude-sonnet-5-5 --max-cost 10
    """
    given = {
        name: value for name, value in context.params.items() if name not in ("config", "plan")
    }
    options = api.Options.gathered(given, config)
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
