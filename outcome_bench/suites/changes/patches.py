"""Patches as text: between two commits, or out of an agent's container."""

import re
from collections.abc import Callable, Sequence

from outcome_bench.history.git import DIFF, Git
from outcome_bench.history.patch import path_of, sections
from outcome_bench.sandbox.mounts import ORIGINAL
from outcome_bench.sandbox.protocol import FileRefused, Sandbox, TooLarge

MAX_BYTES = 5 << 20
_FORM = ("--binary", "--ignore-submodules", *DIFF)
_SECONDS = 300

# The agent could change its own .git and home folder, so git reads neither.
_TAKE = f"""set -e
mine=$(mktemp -d)
mkdir "$mine/objects"
printf '%s\\n' "$@" > "$mine/litter"
export GIT_DIR={ORIGINAL}/.git GIT_WORK_TREE="$PWD" GIT_INDEX_FILE="$mine/index" HOME="$mine"
export GIT_OBJECT_DIRECTORY="$mine/objects" GIT_ALTERNATE_OBJECT_DIRECTORIES="$GIT_DIR/objects"
git read-tree HEAD
git -c core.excludesFile="$mine/litter" add --all --ignore-errors || true
rm -rf /tmp/patch
git diff --cached {" ".join(_FORM)} HEAD > /tmp/patch
"""


class NoPatch(Exception):
    """The agent left its container so that its work cannot be taken out. The argument says how."""


def as_text(patch: bytes) -> str:
    """A source file may be in any encoding, and JSON holds only Unicode.

    So a byte that is no UTF-8 is written as a null character and two hex digits. git calls any
    file with a null binary, and so never writes one into a patch.
    """
    text = patch.decode(errors="surrogateescape")
    return re.sub("[\0\udc80-\udcff]", lambda found: f"\0{ord(found[0]) & 0xFF:02x}", text)


def as_bytes(patch: str) -> bytes:
    return re.sub(b"\0([0-9a-f]{2})", lambda found: bytes([int(found[1], 16)]), patch.encode())


def between(git: Git, base: str, tip: str) -> str:
    return as_text(git("diff", *_FORM, base, tip))


def only(patch: str, keep: Callable[[str], bool]) -> str:
    """The part of a patch about the paths that `keep` takes."""
    return "".join(section for section in sections(patch) if section and keep(path_of(section)))


def paths(patch: str) -> list[str]:
    return list(dict.fromkeys(path_of(section) for section in sections(patch) if section))


def taken_from(box: Sandbox, litter: Sequence[str]) -> str:
    """All that differs from the checkpoint, committed or not, but for files that git ignores."""
    made = box.run(["sh", "-c", _TAKE, "sh", *litter], {}, _SECONDS, 10_000)
    if made.status:
        raise NoPatch(f"git could not read the checkout: {made.text.strip()[-300:]}")
    try:
        return as_text(box.get("/tmp/patch", MAX_BYTES) or b"")
    except TooLarge:
        raise NoPatch(f"the patch is over the limit of {MAX_BYTES >> 20} MB") from None
    except FileRefused as refused:
        raise NoPatch(str(refused)) from None
