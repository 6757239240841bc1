"""Has a set-up's attachments place themselves for a task, one after another."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.errors import InputError
from outcome_bench.setup.arm import Arm
from outcome_bench.setup.attachments.protocol import Attachment, Placed, Site


class Placement(NamedTuple):
    attachment: Attachment
    site: Site
    placed: Placed


def placements(arm: Arm, site: Site) -> Iterator[Placement]:
    for attachment in arm.attachments:
        placed = attachment.place(site)
        for path, text in placed.files.items():
            if not f"{text}\n\n".startswith(f"{site.added.get(path, text)}\n\n"):
                raise InputError(
                    f"In the arm {arm.name}, {attachment.name} and an attachment before it each "
                    f"have their own {path}. Rename one."
                )
        yield Placement(attachment, site, placed)
        site = site._replace(added={**site.added, **placed.files})


def instructions_in(placed: Sequence[Placed]) -> str:
    return "\n\n".join(each.instructions for each in placed if each.instructions)


def handed(
    arm: str, placed: Sequence[Placed], memory: AttachedMemory | None
) -> AttachedMemory | None:
    """The arm's memory, with what its other attachments need of the agent. None if that is nothing."""
    text, additions = instructions_in(placed), [each.addition for each in placed if each.addition]
    if not (text or additions):
        return memory
    return (memory or AttachedMemory(arm))._replace(instruction_file=text, additions=additions)
