"""Refuses what a program cannot do, before anything is installed or spent."""

from collections.abc import Iterator
from contextlib import suppress

from outcome_bench.agents.external.program import Program, read_program
from outcome_bench.base import catalog
from outcome_bench.errors import InputError
from outcome_bench.models.weights import CONVERTED, checkpoint
from outcome_bench.records import ModelSpec
from outcome_bench.records.providers import PROVIDERS

_TOKENS_OF_WORK = 8000
"""For the task, and a few turns with their results."""


def require_fit(name: str, program: Program, model: ModelSpec) -> None:
    if problem := next(_problems(program, model), None):
        raise InputError(f"{name} {problem}")


def _problems(program: Program, model: ModelSpec) -> Iterator[str]:
    able = ", ".join(
        f"{name}/NAME"
        for name, provider in PROVIDERS.items()
        if set(provider.speaks) & set(program.protocol)
    )
    needed = program.prompt_tokens + _TOKENS_OF_WORK + model.max_output_tokens
    if model.context_tokens and model.context_tokens < needed:
        yield (
            f"needs a context of {needed:,} tokens: about {program.prompt_tokens:,} for its own "
            f"prompt, {_TOKENS_OF_WORK:,} for its work and {model.max_output_tokens:,} for a reply. "
            f"{model.name} has {model.context_tokens:,}. {_way_to_more(model, needed)}"
        )
    if not program.protocol_for(model):
        yield f"cannot speak to {model.name}. Give --model, as one of {able}."
    for setting in ("effort", "temperature"):
        if getattr(model, setting) is not None and setting not in program.features:
            yield f"has no setting for --{setting}. Leave it out, or add [with.{setting}] to its file."


def _way_to_more(model: ModelSpec, needed: int) -> str:
    known = checkpoint(model.name.partition("/")[2])
    if known and known.context_tokens < needed:
        larger = (f"local/{name}" for name, c in CONVERTED.items() if c.context_tokens >= needed)
        return f"Give --model {next(larger, 'a larger one')}."
    return "Raise --context-tokens."


def agents_with(*tables: str) -> Iterator[str]:
    """Those with a name whose files have each of these tables, such as `with.server`."""
    for name, path in catalog.entries("agents").items():
        with suppress(InputError):
            if set(tables) <= read_program(path).tables:
                yield name
