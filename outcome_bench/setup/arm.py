"""An arm: a name, what it gives the agent, and perhaps an agent and a model of its own."""

import hashlib
from collections.abc import Sequence
from typing import Any, Self

from outcome_bench.base.record import Record, digest
from outcome_bench.corpus.agent_files.instruction_file import InstructionFile
from outcome_bench.memory.plugins.settings import Plugin
from outcome_bench.memory.system import Traits
from outcome_bench.records import ABLATED, ArmSpec
from outcome_bench.setup.attachments.memory import MemoryAttachment
from outcome_bench.setup.attachments.protocol import Attachment
from outcome_bench.setup.overrides import Overrides

NOTHING: dict[str, Any] = {"builtin": "none"}
"""The settings of an arm file that has no attachment of its own."""


class Arm(Record):
    name: str
    attachments: tuple[Attachment, ...] = ()
    overrides: Overrides = Overrides()
    omits: str | None = None
    """A field that is left out of its handoff packs."""

    @property
    def base(self) -> str:
        """The arm whose memory and packs this one uses."""
        return self.name.removesuffix(f"{ABLATED}{self.omits}")

    @property
    def memory(self) -> MemoryAttachment | None:
        """The attachment that keeps state. There is at most one."""
        return next((each for each in self.attachments if isinstance(each, MemoryAttachment)), None)

    @property
    def plugin(self) -> Plugin | None:
        """The settings of that, if it runs inside the agent."""
        return self.memory.settings.plugin if self.memory else None

    @property
    def traits(self) -> Traits:
        return self.memory.traits if self.memory else Traits()

    @property
    def files(self) -> list[InstructionFile]:
        return [file for each in self.attachments for file in each.files]

    @property
    def text(self) -> str:
        """Of the user's own instruction files."""
        return "\n\n".join(file.text for file in self.files)

    @property
    def needs_hiding(self) -> bool:
        return any(each.needs_hiding for each in self.attachments)

    @property
    def sha256(self) -> str:
        """Of its attachments, but for `text`."""
        match self.attachments:
            case ():
                return digest(NOTHING)
            case (only,):
                return only.sha256
        return digest(
            *(f"{each.kind} {each.sha256} {len(each.files)}" for each in self.attachments)
        )

    @property
    def spec(self) -> ArmSpec:
        return ArmSpec(
            name=self.name,
            sha256=self.sha256,
            file_sha256=hashlib.sha256(self.text.encode()).hexdigest() if self.files else None,
            attachments=tuple(each.spec for each in self.attachments),
        )

    def swapping(self, old: Attachment, new: Attachment) -> Self:
        return self.replace(attachments=tuple(new if a is old else a for a in self.attachments))


def with_the_control_last(arms: Sequence[Arm]) -> list[Arm]:
    """Without `none`, the last arm is the control. That must not be another arm with more added."""

    def held(arm: Arm) -> set[object]:
        return {*(each.spec.sha256 for each in arm.attachments), *arm.overrides.given.items()}

    control = arms[-1]
    for arm in reversed(arms) if all(map(held, arms)) else ():
        if held(arm) < held(control):
            control = arm
    return [*(arm for arm in arms if arm is not control), control]
