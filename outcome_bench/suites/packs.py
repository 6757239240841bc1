"""The option of the suites in which a memory hands work over."""

from typing import Annotated

from outcome_bench.base.files import tree_sha256
from outcome_bench.errors import InputError
from outcome_bench.suites.options import Flag, RunOptions, UserPath


class PackOptions(RunOptions):
    packs: Annotated[
        UserPath | None,
        Flag("DIR", "Continuity and takeover: your own handoff packs.", published="PACKS"),
    ] = None

    @property
    def packs_sha256(self) -> str | None:
        if self.packs and not self.packs.is_dir():
            raise InputError(f"--packs needs a folder, and {self.packs} is not one.")
        return tree_sha256(self.packs) if self.packs else None
