"""Refuses what a program cannot do, before anything is installed or spent."""

from collections.abc import Iterator
from contextlib import suppress

from outcome_bench.agents.external.program import Program, read_program
from outcome_bench.base import catalog
from outcome_bench.errors import InputError
from outcome_bench.memory.arm import Arm
from outcome_bench.memory.plugins.settings import Plugin
from outcome_bench.records.design import ModelSpec
from outcome_bench.records.providers import PROVIDERS
from outcome_bench.suites.options import RunOptions

_OF_OUR_OWN_TOOLS = ("tools", "command_seconds", "output_characters")


def require_fit(name: str, program: Program, options: RunOptions, model: ModelSpec) -> None:
    if problem := next(_problems(program, options, model), None):
        raise InputError(f"{name} {problem}")


def _problems(program: Program, options: RunOptions, model: ModelSpec) -> Iterator[str]:
    if options.sandbox == "host":
        yield "runs commands of its own choice, so it runs only in a container. Leave out --sandbox."
    for option in (each for each in _OF_OUR_OWN_TOOLS if getattr(options, each) is not None):
        yield f"brings its own tools. Leave out --{option.replace('_', '-')}."
    for option in ("effort", "temperature"):
        if getattr(options, option) is not None and option not in program.features:
            yield f"has no setting for --{option}. Leave it out, or add [with.{option}] to its file."
    able = ", ".join(
        f"{name}/NAME"
        for name, provider in PROVIDERS.items()
        if set(provider.speaks) & set(program.protocol) and not provider.needs_small_limits
    )
    if model.traits.needs_small_limits:
        yield f"needs a larger model than {model.name}. Give --model, as one of {able}."
    if not program.protocol_for(model):
        yield f"cannot speak to {model.name}. Give --model, as one of {able}."


def as_taken(name: str, program: Program, arm: Arm) -> Arm:
    """An agent without MCP takes only the push of an arm that has both that and tools."""
    if "mcp" in program.features or not arm.has_memory or arm.settings.plugin:
        return arm
    if arm.settings.delivery == "tool":
        raise InputError(
            f"The arm {arm.name} has only tools, and {name} takes none over MCP. "
            'Give the arm delivery = "push", or use another agent.'
        )
    return arm.replace(settings=arm.settings.replace(delivery="push"))


def require_features(name: str, program: Program | None, arm: Arm) -> None:
    """A plugin runs inside a program, and needs what that program's file offers under [with]."""
    if not (plugin := arm.settings.plugin):
        return
    lacking = [each for each in plugin.features if not (program and each in program.features)]
    if program and not lacking:
        return
    able = list(able_to_run(plugin))
    why = f"has no [with.{lacking[0]}] in its file" if program else "has none"
    raise InputError(
        f"The arm {arm.name} runs inside the agent's own program, and {name} {why}. "
        + (f"Give --agent {' or '.join(able)}." if able else "Give an --agent file that has it.")
    )


def able_to_run(plugin: Plugin) -> Iterator[str]:
    """The agents with a name that have the features for it."""
    for name, path in catalog.entries("agents").items():
        with suppress(InputError):
            if set(plugin.features) <= read_program(path).features.keys():
                yield name


def caveats(name: str, program: Program) -> Iterator[str]:
    if "mcp" not in program.features:
        yield f"{name} takes no tools over MCP, so a memory reached it only as text in its task."
