"""`script/reader` applies a patch that its memory shows, and otherwise changes nothing."""

import base64
import re
from collections.abc import Iterator

from outcome_bench.models.scripted import Play
from outcome_bench.records import Conversation
from outcome_bench.suites.scripts import layouts

_TOLD = re.compile(r"<patch>\n(diff --git .*\n)</patch>", re.DOTALL)
_START = re.compile(r"( *)diff --git ")
_OF_A_DIFF = re.compile(
    r"[-+ \\]|$|diff --git |@@ |index |(?:old|new|deleted)(?: file)? mode |rename |similarity "
)
APPLY = "git apply --ignore-whitespace"
_PIECE = 30_000


def apply_what_is_shown(conversation: Conversation) -> Play:
    """The oracle's patch is applied as far as it fits. Of others, the first that fits whole."""
    yield "shell", {"command": "git status --short"}
    if told := _TOLD.search(f"{conversation.opening}\n{conversation.system}"):
        patches, command = [told[1]], f"{APPLY} --reject"
    else:
        shown = (conversation.pushed, conversation.system)
        patches, command = [patch for text in shown for patch in patches_in(text)], APPLY
    for piece in writing("".join(f"{encoded(patch.encode())}," for patch in patches), "/tmp/shown"):
        yield "shell", {"command": piece}
    if patches:
        each = f'while read -r one; do echo "$one" | base64 -d | {command} && break; done'
        yield "shell", {"command": f"tr , '\\n' < /tmp/shown | {each}"}
    return {}


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def writing(coded: str, path: str) -> list[str]:
    """Commands that put it into a file, each short enough for any agent's shell."""
    return [f"printf %s {coded[at : at + _PIECE]} >> {path}" for at in range(0, len(coded), _PIECE)]


def patches_in(shown: str) -> Iterator[str]:
    """Each run of lines in git's format, however it was quoted, escaped or indented."""
    text = layouts.unwrapped(shown).replace(layouts.BREAK, "\n")
    lines = re.sub(r"(?m)^(?=[^-+\s])(.+?)(?=diff --git a/)", "\\1\n", text).split("\n")
    patch: list[str] = []
    margin = ""
    for line in (*lines, "end"):
        is_within = line.startswith(margin) or not line.strip()
        if patch and not (is_within and _OF_A_DIFF.match(line[len(margin) :])):
            yield "\n".join(patch) + "\n"
            patch = []
        if not patch and (start := _START.match(line)):
            margin, patch = start[1], [line.lstrip()]
        elif patch:
            patch.append(line[len(margin) :])
