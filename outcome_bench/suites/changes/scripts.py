"""`script/reader` applies a patch that its memory shows, and otherwise changes nothing."""

import base64
import re

from outcome_bench.chat import Conversation
from outcome_bench.models.scripted import Play

_PATCH = re.compile(r"<patch>\n(.*\n)</patch>", re.DOTALL)
_PIECE = 30_000


def apply_what_is_shown(conversation: Conversation) -> Play:
    yield "shell", {"command": "git status --short"}
    if shown := _PATCH.search(f"{conversation.opening}\n{conversation.system}"):
        coded = base64.b64encode(shown[1].encode()).decode()
        for at in range(0, len(coded), _PIECE):
            yield "shell", {"command": f"echo {coded[at : at + _PIECE]} >> /tmp/shown"}
        yield "shell", {"command": "base64 -d /tmp/shown | git apply --ignore-whitespace --reject"}
    return {}
