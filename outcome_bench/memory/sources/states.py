"""The folder in which a life keeps its memory's state from one step to the next."""

import os
import re
import uuid
from pathlib import Path
from typing import NamedTuple

from outcome_bench.base.seals import discard

FINAL = "final"
"""The state after a life's last step."""


class States(NamedTuple):
    folder: Path
    steps: int

    def after(self, step: int) -> Path:
        return self.folder / (FINAL if step == self.steps - 1 else f"after-{step}")

    def before(self, step: int) -> Path:
        """The state after the step before, with the history that has landed since."""
        return self.folder / f"before-{step}"

    def draft(self) -> Path:
        return self.folder / f"draft-{uuid.uuid4().hex}"

    def keep(self, draft: Path, step: int) -> None:
        """It is on the disk afterwards, so that a power cut cannot leave only its name."""
        for path in draft.rglob("*"):
            if not path.is_symlink() and (path.is_file() or path.is_dir()):
                _sync(path)
        _sync(draft.rename(self.after(step)))
        _sync(self.folder)

    def from_step(self, step: int) -> list[Path]:
        """The states that are there, of this step and later ones."""
        return [path for path in map(self.after, range(step, self.steps)) if path.exists()]

    def tidy(self, step: int) -> None:
        """Remove what the state before `step` has replaced. Nothing later goes, nor a user's file."""
        for path in self.folder.iterdir():
            name = re.sub(r"^\.(.+)\.\d+\.draft$", r"\1", path.name)  # If a kill cut its writing.
            made = re.fullmatch(r"(after|before)-(\d+)(\.parts|\.seal)?", name)
            is_replaced = made and int(made[2]) < step - (made[1] == "after")
            if is_replaced or re.fullmatch(r"draft-[0-9a-f]{32}", path.name):
                discard(path)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
