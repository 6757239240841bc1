"""What the options resolve to. All that follows works from this, and never sees them."""

import functools
import shlex
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from outcome_bench.base import spelling
from outcome_bench.corpus.agent_files.of_tasks import AgentFiles
from outcome_bench.errors import InputError
from outcome_bench.experiment.fresh import Used
from outcome_bench.memory.install import install
from outcome_bench.memory.version import Version, version_of
from outcome_bench.records.design import Design
from outcome_bench.records.tasks import Task
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.setup.arm import Arm
from outcome_bench.setup.attachments.protocol import Placed, Site
from outcome_bench.setup.placing import Placement, placements
from outcome_bench.setup.setup import Setup, on_common_ground, usual_jobs
from outcome_bench.store.run_dir import RUNS, RunDir
from outcome_bench.suites.protocol import Stores, Suite
from outcome_bench.suites.repositories.suite import OnRepositories


class ThisStart(NamedTuple):
    """What the next start of the same run may do otherwise. Each is the option of that name."""

    max_cost: float | None
    max_tokens: int | None
    jobs: int | None
    scheduler: str | None
    min_survival: float
    pilot: Path | None
    detect: float
    out: Path | None
    rev: str | None


class Command(NamedTuple):
    """The run's command, without --out."""

    asked: tuple[str, ...]
    pinned: tuple[str, ...]
    """With what could resolve differently next time written out."""
    kept: tuple[str, ...]
    """The same, for the manifest: without credentials or a pilot."""
    public: tuple[str, ...]


@dataclass(frozen=True)
class Experiment:
    design: Design
    setups: list[Setup]
    stores: Stores
    suite: Suite
    repositories: dict[str, str]
    start: ThisStart
    command: Command
    has_open_repeats: bool
    """Whether it has lives, and the user left their number to us."""
    has_open_looks: bool
    """Whether the user left the number of looks to us."""
    used: Used | None = None
    """The tasks that it must not take."""
    _placements: dict[tuple[str, str], list[Placement]] = field(default_factory=dict)

    @property
    def jobs(self) -> int:
        """How many groups this machine runs at once."""
        return self.start.jobs or usual_jobs(self.setups)

    @property
    def arms(self) -> list[Arm]:
        return [setup.arm for setup in self.setups]

    @property
    def checks(self) -> tuple[str, ...]:
        return tuple(arm.name for arm in self.arms if arm.traits.is_check)

    @property
    def agent_files(self) -> AgentFiles | None:
        """None if the suite has no repository."""
        suite = self.suite
        return suite.repositories.agent_files if isinstance(suite, OnRepositories) else None

    @property
    def run_dir(self) -> RunDir:
        return RunDir(self.start.out or RUNS / self.design.fingerprint)

    @property
    def resume_command(self) -> str:
        return _into(self.run_dir.path, self.command.pinned)

    @functools.cached_property
    def versions(self) -> dict[str, Version]:
        """Of each arm's own memory, which is installed first."""
        memories = {arm.name: arm.memory for arm in self.arms if arm.memory and not arm.omits}
        for memory in memories.values():
            install(memory)
        return {arm: version_of(memory) for arm, memory in memories.items()}

    def site(self, setup: Setup, task: Task) -> Site:
        def has(path: str) -> bool:
            sandbox = self.suite.sandbox(task)
            return bool(sandbox and spelling.has(sandbox.workspace, path))

        return Site(task, setup.agent, self.design.suite, self.agent_files, has, added={})

    def placements(self, setup: Setup, task: Task) -> list[Placement]:
        if (key := (setup.arm.name, task.id)) not in self._placements:
            self._placements[key] = list(placements(setup.arm, self.site(setup, task)))
        return self._placements[key]

    def placed(self, setup: Setup, task: Task) -> list[Placed]:
        return [each.placed for each in self.placements(setup, task)]

    def sandbox(self, setup: Setup, task: Task, asked: SandboxSpec | None) -> SandboxSpec | None:
        """What the suite `asked` for, with what the parts placed for this task need installed."""
        own = {
            each.arm.name: [
                layer for p in self.placed(each, task) for part in p.parts for layer in part.layers
            ]
            for each in self.setups
        }
        for layer in on_common_ground(own)[setup.arm.name] if setup.workplace(asked) else ():
            asked = (asked or SandboxSpec.empty()).with_last(layer)
        return asked

    def refusal(self, reason: str) -> InputError:
        """Why its run cannot be continued, with the commands that the user may want instead."""
        old = self.run_dir.path
        names = (Path(f"{old.absolute() if old.name in ('', '..') else old}-{n}") for n in count(2))
        return InputError(
            f"{reason}\n"
            f"To read its result: {shlex.join(['outcome-bench', 'report', str(old)])}\n"
            f"For a new run: {_into(next(p for p in names if not p.exists()), self.command.asked)}"
        )


def _into(out: Path, command: tuple[str, ...]) -> str:
    flag = [f"--out={out}"] if str(out).startswith("-") else ["--out", str(out)]
    return shlex.join([*command, *flag])
