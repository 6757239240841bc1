"""The languages whose projects need no configuration, and the runners that a key can name."""

from collections.abc import Mapping, Sequence

from outcome_bench.base.record import validated
from outcome_bench.environments import own
from outcome_bench.environments.go.project import go
from outcome_bench.environments.go.runner import GoTest
from outcome_bench.environments.javascript.project import javascript
from outcome_bench.environments.javascript.runners import TOOLS, JavaScriptRunner
from outcome_bench.environments.protocol import Environment, Project, Role, Runner
from outcome_bench.environments.python.project import python
from outcome_bench.environments.python.runner import Pytest
from outcome_bench.environments.swe_bench import SweBench
from outcome_bench.environments.tree import Tree
from outcome_bench.errors import unknown
from outcome_bench.records import Recipe

LANGUAGES = (python, go, javascript)
"""Each makes a Project of a commit's files and changed paths, if they are of its language."""
RUNNERS: dict[str, type[Runner]] = {
    "pytest": Pytest,
    "go": GoTest,
    **dict.fromkeys(TOOLS, JavaScriptRunner),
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


def project_of(tree: Tree, changed: Sequence[str], recipe: Recipe | None = None) -> Project | None:
    """The one whose tests are among `changed`, or else any. A corpus file's `recipe` comes first."""
    if recipe and recipe.test:
        return Project(own.extended(Environment(), recipe, tree), own.runner(recipe))
    projects = [project for language in LANGUAGES if (project := language(tree, changed))]
    tested = [each for each in projects if Role.TEST in map(each.runner.role, changed)]
    found = next(iter(tested or projects), None)
    if found and recipe:
        return found._replace(environment=own.extended(found.environment, recipe, tree))
    return found


def runner_of(stored: Mapping[str, object]) -> Runner:
    name = str(stored.get("name"))
    if name not in RUNNERS:
        raise unknown("test runner", name, RUNNERS)
    return validated(RUNNERS[name], stored, "runner")
