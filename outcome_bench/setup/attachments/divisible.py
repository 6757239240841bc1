"""What --ablate needs from an attachment: its sections, and itself with only some of them."""

import math
from abc import abstractmethod
from pathlib import Path
from typing import Self

from outcome_bench.records.ablation import Ablation, Numbers
from outcome_bench.setup.agent import AgentSpec
from outcome_bench.setup.attachments.protocol import Attachment

_BYTES_A_TOKEN = 4


class Divisible(Attachment):
    @abstractmethod
    def divided(self, agent: AgentSpec) -> Ablation:
        """Raises InputError unless there are two or more sections, and all reach that agent."""

    @abstractmethod
    def only(self, numbers: Numbers, agent: AgentSpec) -> Self:
        """With those sections, and all that is in none."""

    @abstractmethod
    def path_under(self, folder: Path) -> Path:
        """Where `save` puts it."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write it into a folder that is new, ready to take the place of the user's own."""

    def arm_under(self, folder: Path) -> Path:
        """What --arms takes for the saved one."""
        return self.path_under(folder)


def tokens_in(text: str) -> int:
    """A rough count, which is the same for every model."""
    return math.ceil(len(text.encode()) / _BYTES_A_TOKEN)
