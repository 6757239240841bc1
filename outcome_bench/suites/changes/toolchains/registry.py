"""The languages whose projects need no configuration, and the runners that a key can name."""

from collections.abc import Mapping, Sequence

from outcome_bench.errors import unknown
from outcome_bench.records import validated
from outcome_bench.suites.changes.toolchains.protocol import Project, Role, Runner, Toolchain, Tree

TOOLCHAINS: tuple[Toolchain, ...] = ()
RUNNERS: dict[str, type[Runner]] = {}


def inferred(tree: Tree, changed: Sequence[str]) -> Project | None:
    """The project whose tests are among `changed`, or else any that is there."""
    projects = [project for toolchain in TOOLCHAINS if (project := toolchain(tree, changed))]
    return max(projects, key=lambda each: Role.TEST in map(each.runner.role, changed), default=None)


def runner_of(stored: Mapping[str, object]) -> Runner:
    name = str(stored.get("name"))
    if name not in RUNNERS:
        raise unknown("test runner", name, RUNNERS)
    return validated(RUNNERS[name], stored, "runner")
