"""Where an agent makes a change: in the checkpoint's environment, and not in the commit's.

The commit's own has its entry points, its lists of dependencies and the tools of its tests. Only
the container that scores a patch gets those.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from outcome_bench.corpus.history.repository import Repository
from outcome_bench.environments.protocol import Environment
from outcome_bench.environments.registry import project_of
from outcome_bench.environments.tree import Tree
from outcome_bench.records import Recipe
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.commits.candidates import Candidate


@dataclass(frozen=True)
class _Checkpoint(Tree):
    """With an empty file for each new test, since a project is recognised by its tests."""

    tests: Sequence[str]

    @cached_property
    def paths(self) -> Collection[str]:
        return dict.fromkeys([*super().paths, *self.tests]).keys()


def workplace(
    repository: Repository, found: Candidate, recipe: Recipe | None, workspace: Path
) -> SandboxSpec:
    """Its `for_scoring` is the place in which the commit was validated."""
    working = working_environment(repository, found, recipe).around(workspace)
    scoring = found.project.environment.around(workspace)
    return working if working == scoring else working.replace(scored_in=scoring)


def working_environment(
    repository: Repository, found: Candidate, recipe: Recipe | None
) -> Environment:
    """With the packages that the commit's code newly needs, since an agent can install none."""
    after, changed = found.project, [*found.test_files, *patches.paths(found.patch)]
    before = project_of(
        _Checkpoint(repository, found.checkpoint, found.test_files), changed, recipe
    )
    if not before or before.runner.name != after.runner.name:
        return after.environment  # Or the agent could not run the tests as it is told to.
    had = before.imports()
    new = [layer for name, layer in after.imports().items() if name not in had]
    if None in new:
        return after.environment
    return before.environment.replace(layers=(*before.environment.layers, *filter(None, new)))
