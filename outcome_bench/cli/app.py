"""Each command, with the options of a run that it takes as flags."""

import typer

from outcome_bench.cli import machine, publishing, results, running
from outcome_bench.cli.main import main
from outcome_bench.cli.options import taking

__all__ = ["app", "main"]

_PREFLIGHT = """Check the harness and project the cost of a run, free of charge. Takes the flags of run.

With --max-cost and no size, it plans the run that finds the most for that money.

\b
outcome-bench preflight --arms my.toml,none --model openai/gpt-6.2-sol --max-cost 30
outcome-bench preflight --tasks standard --model openai/gpt-6.2-sol --pilot runs/3f9c2a71b0de
"""
_OF_MINE = (
    *("repo", "corpus", "rev", "suite", "families", "checkpoints", "limit", "seed", "since"),
    *("statements", "hints", "decisions"),
    *("jobs", "model", "base_url", "api_key_env", "price", "max_cost", "max_tokens"),
)

app = typer.Typer(
    help="Measure whether an agent's memory improves its outcomes on a real repository.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(cls=taking())(running.run)
app.command("preflight", cls=taking(), help=_PREFLIGHT)(running.run)
app.command(cls=taking("repo", "corpus", "rev", "recall_characters"))(running.probe)
app.command(cls=taking(*_OF_MINE))(running.mine)
app.command(cls=taking("repo", "corpus", "rev", "seed"))(running.conventions)
app.command(cls=taking("repo", "corpus", "jobs"))(publishing.verify)
app.command(cls=taking("repo", "corpus"))(publishing.export)
for command in (
    results.report,
    results.view,
    results.show,
    results.compare,
    results.sql,
    publishing.publish,
    machine.doctor,
    machine.clean,
):
    app.command()(command)
app.command("list")(machine.listing)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("outcome-bench"))
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Show the version."
    ),
) -> None:
    from outcome_bench.cli.display import install

    install()
