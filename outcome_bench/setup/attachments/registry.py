"""Every kind of attachment."""

from outcome_bench.setup.attachments.instructions import Instructions
from outcome_bench.setup.attachments.memory import MemoryAttachment
from outcome_bench.setup.attachments.protocol import Attachment

KINDS: list[type[Attachment]] = [Instructions, MemoryAttachment]
"""They are asked in this order. Memory stays last, as it takes any arm file that is left."""


def kind_of(spelling: str) -> type[Attachment] | None:
    return next((kind for kind in KINDS if kind.recognises(spelling)), None)
