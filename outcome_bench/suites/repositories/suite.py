"""The part of a suite whose tasks are set in git repositories, with commits as the episodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from outcome_bench.records import Stage, Task
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.suites.protocol import Needs, Suite
from outcome_bench.suites.repositories.opening import Inputs
from outcome_bench.suites.repositories.repositories import Repositories


@dataclass(frozen=True)
class OnRepositories(Suite):
    inputs: Inputs

    takes = frozenset({"repo", "corpus", "rev", "store", "transcripts", "since", "history"})
    needs = Needs(has_sandboxes=True)

    @property
    def repositories(self) -> Repositories:
        return self.inputs.repositories

    def timelines(self, tasks: Sequence[Task]) -> Iterator[list[Stage]]:
        return self.repositories.timelines.of(tasks)

    def sandbox(self, task: Task) -> SandboxSpec:
        return SandboxSpec(workspace=self.repositories.workspaces.of(task))

    def task_caveats(self, tasks: Sequence[Task]) -> Iterator[str]:
        return self.repositories.timelines.caveats(tasks)
