"""The languages whose projects need no configuration, and the runners that a key can name."""

from collections.abc import Mapping, Sequence

from outcome_bench.base.record import validated
from outcome_bench.environments import own
from outcome_bench.environments.go.runner import GoTest
from outcome_bench.environments.go.toolchain import go
from outcome_bench.environments.javascript import runners
from outcome_bench.environments.javascript.inference import javascript
from outcome_bench.environments.protocol import Project, Role, Runner, Toolchain, Tree
from outcome_bench.environments.python.runner import Pytest
from outcome_bench.environments.python.toolchain import python
from outcome_bench.environments.swe_bench import SweBench
from outcome_bench.errors import unknown
from outcome_bench.records.design import Corpus

TOOLCHAINS: tuple[Toolchain, ...] = (python, go, javascript)
RUNNERS: dict[str, type[Runner]] = {
    "pytest": Pytest,
    "go": GoTest,
    **runners.RUNNERS,
    "own": own.Command,
    "swe-bench": SweBench,
}

LINES_TO_FILL_IN = """\
url = "~/src/project"  # or a URL
commit = "main"

[environment]
# image = "ruby:3.3"  # one that Docker has, or dockerfile = "Dockerfile". Default: Debian 12
apt = ["ruby-full", "bundler"]
files = ["Gemfile*", "*.gemspec"]  # the only files that setup sees
setup = "bundle install"  # runs once, with the network
# Leave out test to keep what is inferred, and only add to it.
test = "bundle exec rspec {files} --format RspecJunitFormatter --out {report}"  # writes JUnit XML
"""


def toolchain_for(corpus: Corpus) -> Toolchain:
    return own.toolchain(corpus.environment, inferred) if corpus.environment else inferred


def inferred(tree: Tree, changed: Sequence[str]) -> Project | None:
    """The project whose tests are among `changed`, or else any that is there."""
    projects = [project for toolchain in TOOLCHAINS if (project := toolchain(tree, changed))]
    return max(projects, key=lambda each: Role.TEST in map(each.runner.role, changed), default=None)


def runner_of(stored: Mapping[str, object]) -> Runner:
    name = str(stored.get("name"))
    if name not in RUNNERS:
        raise unknown("test runner", name, RUNNERS)
    return validated(RUNNERS[name], stored, "runner")
