"""The manifest: what a run is, and what it ran on."""

from datetime import datetime
from typing import Annotated

from outcome_bench.base.record import FORMAT, ONLY_IF_SET, Format, Record
from outcome_bench.records import Design
from outcome_bench.store.looks import Looks


class Start(Record):
    """One invocation of the run: the first, or a resumption."""

    at: datetime
    versions: dict[str, str]
    """Of this package, Python, the model, the image and each memory."""
    max_cost: float | None = None
    max_tokens: int | None = None
    min_survival: float | None = None


class Typed(Record):
    """The command with its paths, addresses and caps, and the folder that it was given in."""

    command: tuple[str, ...]
    folder: str


class Manifest(Record):
    format: Format = FORMAT
    fingerprint: str
    created: datetime
    frozen: bool = False
    """Whether it was planned ahead, so that it cannot change even before its first trial."""
    design: Design
    checks: tuple[str, ...] | None = None
    """The arms that only check the instrument. None in a run from before they were set apart."""
    compares_cost: Annotated[bool | None, ONLY_IF_SET] = None
    """Whether dollars are among its metrics. Not if it is free, or from before they could be."""
    tasks: int
    tasks_sha256: str
    looks: Annotated[Looks | None, ONLY_IF_SET] = None
    hand_written: int = 0
    checkpoints: tuple[tuple[str, str], ...] = ()
    """Corpus and commit, oldest first."""
    caveats: tuple[str, ...] = ()
    """What a reader of the result must know about its arms and its suite."""
    command: tuple[str, ...]
    """Reproduces the run. It names files, but not the folders that they were in."""
    typed: Annotated[Typed | None, ONLY_IF_SET] = None
    """Never published."""
    starts: tuple[Start, ...] = ()
    identity: dict[str, dict[str, str]] = {}
    """For each memory, store and model file, hashes of what can change it. Never published."""
    rev: str | None = None
    """As it was typed: a branch may have moved since."""
    repositories: dict[str, str] = {}
    """Where each corpus was on this machine. Never published."""

    @property
    def trials(self) -> int:
        return self.tasks * len(self.design.arms) * self.design.task_set.repeats

    @property
    def spared(self) -> set[str]:
        """The tasks that are never run, because the run stopped at an early look."""
        later = self.looks.tasks[self.looks.last :] if self.looks else ()
        return {task for added in later for task in added}

    @property
    def due_trials(self) -> int:
        """Those that it takes to finish."""
        return self.trials // self.tasks * (self.tasks - len(self.spared))

    @property
    def versions(self) -> dict[str, list[str]]:
        """Every version that each part has had. More than one means a change in mid-run."""
        seen: dict[str, dict[str, None]] = {}
        for start in self.starts:
            for part, version in start.versions.items():
                seen.setdefault(part, {})[version] = None
        return {part: list(versions) for part, versions in seen.items()}
