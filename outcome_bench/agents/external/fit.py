"""Refuses what a program cannot do, before anything is installed or spent."""

from collections.abc import Iterator
from contextlib import suppress

from outcome_bench.agents.external.program import Program, read_program
from outcome_bench.base import catalog
from outcome_bench.errors import InputError
from outcome_bench.records import ModelSpec
from outcome_bench.records.providers import PROVIDERS


def require_fit(name: str, program: Program, model: ModelSpec) -> None:
    if problem := next(_problems(program, model), None):
        raise InputError(f"{name} {problem}")


def _problems(program: Program, model: ModelSpec) -> Iterator[str]:
    able = ", ".join(
        f"{name}/NAME"
        for name, provider in PROVIDERS.items()
        if set(provider.speaks) & set(program.protocol) and not provider.needs_small_limits
    )
    if model.traits.needs_small_limits:
        yield f"needs a larger model than {model.name}. Give --model, as one of {able}."
    if not program.protocol_for(model):
        yield f"cannot speak to {model.name}. Give --model, as one of {able}."
    for setting in ("effort", "temperature"):
        if getattr(model, setting) is not None and setting not in program.features:
            yield f"has no setting for --{setting}. Leave it out, or add [with.{setting}] to its file."


def agents_with(*tables: str) -> Iterator[str]:
    """Those with a name whose files have each of these tables, such as `with.server`."""
    for name, path in catalog.entries("agents").items():
        with suppress(InputError):
            if set(tables) <= read_program(path).tables:
                yield name
