"""What a run says and checks because an arm is a plugin."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from outcome_bench.errors import InputError
from outcome_bench.experiment.resolve import Setup
from outcome_bench.models.meter import Account
from outcome_bench.records import Task
from outcome_bench.text import count

if TYPE_CHECKING:
    from outcome_bench.runner.workshop import ContainerWorkshop


def workshop(
    setup: Setup, tasks: Sequence[Task], account: Account | None
) -> "ContainerWorkshop | None":
    if not (plugins := [arm.name for arm in setup.arms if arm.settings.plugin]):
        return None
    if any(map(setup.suite.handoff, tasks)):
        raise InputError(
            f"{plugins[0]} is a plugin, which cannot be asked for a handoff pack. "
            "Leave it out of --arms, or use another suite."
        )
    from outcome_bench.runner.workshop import on_this_machine  # It loads the gateway.

    return on_this_machine(setup.design, setup.arms, account)


def caveats(setup: Setup) -> Iterator[str]:
    for arm in setup.arms:
        if not (plugin := arm.settings.plugin):
            continue
        part = "the episodes' messages" if arm.settings.episodes == "message" else "the episodes"
        if arm.name in setup.stores:
            yield f"{arm.name} started from a copy of a real store."
        elif setup.design.life and not setup.design.life.with_history:
            continue
        elif plugin.ingest:
            yield f"{arm.name} was given {part} by its `ingest` command, and not through its hooks."
        else:
            yield f"{arm.name} was filled by sessions in which the agent read {part}, to remember them."


def warnings(unfilled: Mapping[str, tuple[int, int]]) -> Iterator[str]:
    for name, (characters, sessions) in unfilled.items():
        yield (
            f"{name} is still empty. Before any trial, the model is paid to read {characters:,} "
            f"characters for it, in {count(sessions, 'session')}."
        )
