"""Every kind of attachment."""

from pathlib import Path

from outcome_bench.setup.attachments.instructions import Instructions
from outcome_bench.setup.attachments.memory import MemoryAttachment
from outcome_bench.setup.attachments.project import Project
from outcome_bench.setup.attachments.protocol import Attachment
from outcome_bench.setup.attachments.servers import Servers
from outcome_bench.setup.attachments.skills import Skills

KINDS: list[type[Attachment]] = [Instructions, Servers, Project, MemoryAttachment, Skills]
"""They are asked in this order. Memory takes any arm file that is left, and skills any folder."""


def kind_of(spelling: str, folder: Path) -> type[Attachment] | None:
    return next((kind for kind in KINDS if kind.recognises(spelling, folder)), None)


def spellings() -> list[str]:
    """All the ways to write an arm that has no name of ours."""
    return ["a .toml file", *(kind.spelling for kind in KINDS if kind.spelling)]
