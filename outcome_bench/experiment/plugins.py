"""What a run says and checks because an arm is a plugin."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from outcome_bench.base.text import count
from outcome_bench.errors import InputError
from outcome_bench.experiment.resolve import Experiment
from outcome_bench.models.meter import Account
from outcome_bench.suites.parts import HandsOver

if TYPE_CHECKING:
    from outcome_bench.runner.workshop import ContainerWorkshop


def workshop(experiment: Experiment, account: Account | None) -> "ContainerWorkshop | None":
    if not (plugins := [arm.name for arm in experiment.arms if arm.settings.plugin]):
        return None
    if isinstance(experiment.suite, HandsOver):
        raise InputError(
            f"{plugins[0]} is a plugin, which cannot be asked for a handoff pack. "
            "Leave it out of --arms, or use another suite."
        )
    from outcome_bench.runner.workshop import on_this_machine  # It loads the gateway.

    return on_this_machine(experiment.design, experiment.arms, account)


def caveats(experiment: Experiment) -> Iterator[str]:
    for arm in experiment.arms:
        if not (plugin := arm.settings.plugin):
            continue
        part = "the episodes' messages" if arm.settings.episodes == "message" else "the episodes"
        if arm.name in experiment.stores:
            yield f"{arm.name} started from a copy of a real store."
        elif experiment.design.life and not experiment.design.life.with_history:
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
