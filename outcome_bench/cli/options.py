"""Makes a command's flags from the fields of `api.Options`, where each is declared once."""

import functools
import inspect
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from outcome_bench import api

GROUPS = {
    "Start here": "arms model tasks repo corpus max_cost config",
    "The agent, and what it is asked to do": "agent agent_version suite history tools sandbox",
    "Choosing tasks": "families limit fresh_from repeats checkpoints rev since seed",
    "Filling the memories": (
        "memory_from feedback revisit life_steps store transcripts transcripts_cwd"
    ),
    "The model": "base_url api_key_env price effort temperature context_tokens",
    "Before paying": "max_tokens pilot detect min_survival",
    "Making a claim": "plan primary predict margin looks ablate",
    "Where it runs": "out jobs scheduler",
    "Limits of one trial": (
        "max_turns trial_tokens trial_seconds call_tokens call_seconds command_seconds "
        "output_characters recall_characters"
    ),
    "Grading by a second model": "judge judge_rounds judge_base_url judge_api_key_env judge_price",
}
"""The order in which the help of `run` shows its flags."""
_THE_REST = "For one suite only"


def taking(*names: str) -> type[TyperCommand]:
    """A command with these options as flags, or else with all. `context.obj` gets what was given.

    They are made only when they are needed, because their declarations are slow to import.
    """

    class Command(TyperCommand):
        def get_params(self, ctx: Any) -> list[Any]:
            return [*_flags(names), *super().get_params(ctx)]

        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            from outcome_bench.suites.options import REMOVED

            for name, advice in REMOVED.items():
                if any(word.partition("=")[0] == f"--{name}" for word in args):
                    raise api.InputError(f"{advice}.")
            return super().parse_args(ctx, args)

        def format_options(self, ctx: Any, formatter: Any) -> None:
            if names:
                super().format_options(ctx, formatter)
                return
            left = {flag.name: flag.get_help_record(ctx) for flag in self.get_params(ctx)}
            asking = left.pop("help")
            groups = {
                title: [left.pop(name) for name in members.split()]
                for title, members in GROUPS.items()
            }
            for title, rows in (groups | {_THE_REST: [*left.values()], "Help": [asking]}).items():
                with formatter.section(title):
                    formatter.write_dl(rows)

        def invoke(self, ctx: Any) -> Any:
            ctx.obj = {flag.name: ctx.params.pop(flag.name) for flag in _flags(names)}
            return super().invoke(ctx)

    return Command


@functools.cache
def _flags(names: tuple[str, ...]) -> list[Any]:
    """Every value arrives as text, and is validated as that of a --config file is."""
    parameters = []
    for name, flag in api.Options.flags().items():
        if name in names or not names:
            kind = bool if not flag.metavar else list[str] | None if flag.repeats else str | None
            spelling = f"--{name.replace('_', '-')}"
            option = typer.Option(
                spelling, metavar=flag.metavar, help=flag.help, show_default=False
            )
            given = inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, annotation=Annotated[kind, option]
            )
            parameters.append(given.replace(default=False if kind is bool else None))

    def described() -> None: ...

    described.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    app = typer.Typer(add_completion=False)
    app.command()(described)
    return list(typer.main.get_command(app).params)
