"""Has a set-up's attachments place themselves for a task, one after another."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.corpus.history.workspace import Content
from outcome_bench.errors import InputError
from outcome_bench.models.meter import Meter
from outcome_bench.sandbox.protocol import Sandbox, Sandboxes, SandboxSpec
from outcome_bench.setup.arm import Arm
from outcome_bench.setup.attachments.protocol import Attachment, Placed, Scene, Site


class Placement(NamedTuple):
    attachment: Attachment
    site: Site
    placed: Placed


def placements(arm: Arm, site: Site) -> Iterator[Placement]:
    labels = set[str]()
    site = site._replace(reserved=arm.memory.server_names if arm.memory else ())
    for attachment in arm.attachments:
        placed = attachment.place(site)
        clashes = [p for p, now in placed.files.items() if not _goes_on(site.added.get(p), now)]
        for clash in (*(part.label for part in placed.parts if part.label in labels), *clashes):
            raise InputError(
                f"In the arm {arm.name}, {attachment.name} and an attachment before it each "
                f"have their own {clash}. Rename one."
            )
        yield Placement(attachment, site, placed)
        labels |= {part.label for part in placed.parts}
        site = site._replace(added={**site.added, **placed.files})


def _goes_on(before: Content | None, now: Content) -> bool:
    return before in (None, now) or (isinstance(now, str) and now.startswith(f"{before}\n\n"))


@contextmanager
def furnished(
    spec: SandboxSpec, placed: Sequence[Placed], sandboxes: Sandboxes, meter: Meter
) -> Iterator[Sandbox]:
    """A trial's sandbox, with each part of its attachments running."""
    parts = [part for each in placed for part in each.parts]
    sockets = (*spec.sockets, *(path for part in parts for path in part.sockets))
    with sandboxes.open(spec.replace(sockets=sockets)) as sandbox, ExitStack() as stack:
        for part in parts:
            stack.enter_context(part.running(Scene(sandbox, spec, sandboxes, meter)))
        yield sandbox


def instructions_in(placed: Sequence[Placed]) -> str:
    return "\n\n".join(each.instructions for each in placed if each.instructions)


def handed(
    arm: str, placed: Sequence[Placed], memory: AttachedMemory | None
) -> AttachedMemory | None:
    """The arm's memory, with what its other attachments need of the agent. None if that is nothing."""
    text, additions = instructions_in(placed), [a for each in placed for a in each.additions]
    if not (text or additions):
        return memory
    return (memory or AttachedMemory(arm))._replace(instruction_file=text, additions=additions)
