"""A set-up: all that an arm's trials are run with."""

from collections.abc import Mapping, Sequence

from outcome_bench.base.processes import usable_cores
from outcome_bench.base.record import Record
from outcome_bench.records.design import Limits, ModelSpec, ToolSet
from outcome_bench.sandbox.allowance import Allowance
from outcome_bench.sandbox.packages import Packages, installers
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.setup.agent import AgentSpec
from outcome_bench.setup.arm import Arm

_MOST_USUAL_JOBS = 3
"""So many containers fit into an engine with 8 GB."""


class Setup(Record):
    arm: Arm
    """Its name and its attachments."""
    agent: AgentSpec
    model: ModelSpec
    context_tokens: int | None = None
    """Of the model, where the user gave it."""
    limits: Limits
    tools: ToolSet
    layers: tuple[Packages, ...] = ()
    """What the run's attachments add to the image, on top of the agent."""
    for_plugin: Allowance | None = None
    """What its plugin may use. Without this, a plugin shares the agent's allowance."""

    def workplace(self, asked: SandboxSpec | None) -> SandboxSpec | None:
        """The sandbox that a suite asks for, with what the agent and the attachments need."""
        place = self.agent.workplace(asked)
        return place and place.replace(
            layers=place.layers + self.layers, for_plugin=self.for_plugin
        )


def need_whole_machine(setups: Sequence[Setup]) -> bool:
    return any(setup.model.traits.needs_whole_machine for setup in setups)


def usual_jobs(setups: Sequence[Setup]) -> int:
    """A provider limits its rate, and a program takes gigabytes. A script by itself does neither."""
    is_light = all(setup.model.traits.is_script and not setup.agent.program for setup in setups)
    return min(usable_cores(), _MOST_USUAL_JOBS) if is_light else 1


def layers_by_arm(arms: Sequence[Arm]) -> dict[str, tuple[Packages, ...]]:
    own = {arm.name: list(filter(None, (each.layer for each in arm.attachments))) for arm in arms}
    return on_common_ground(own)


def on_common_ground(own: Mapping[str, Sequence[Packages]]) -> dict[str, tuple[Packages, ...]]:
    """Every arm gets what any attachment stands on, or only some agents would have a Python to use."""
    every = [layer for layers in own.values() for layer in layers]
    apt = sorted({name for layer in every for name in layer.apt})
    shared = (*installers(every), *([Packages(apt=tuple(apt))] if apt else []))
    return {name: (*shared, *layers) for name, layers in own.items()}
