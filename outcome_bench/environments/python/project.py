"""Recognises a Python project, and finds its tests."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from outcome_bench.environments.parsing import Table, holders, ini, lines, table, toml, within
from outcome_bench.environments.protocol import Project, Role
from outcome_bench.environments.python import installed, interpreter
from outcome_bench.environments.python.declared import PROJECT_FILES, manifest
from outcome_bench.environments.python.environment import environment, imports
from outcome_bench.environments.python.needs import Needs
from outcome_bench.environments.python.runner import Pytest, hides
from outcome_bench.environments.tree import Tree

_FEW = 5
_TEST_FOLDER = re.compile(r"(.*?(^|/)(test|testing|t|specs?|unittests?))/")
_NOT_A_PROJECT = re.compile(r"(^|/)(tests?|testing|docs?)(/|$)")


def python(tree: Tree, changed: Sequence[str]) -> Project | None:
    if not any(path.endswith(".py") for path in tree.paths):
        return None
    folder = _folder(tree, changed)
    project, settings = manifest(tree, folder), _pytest_settings(tree, folder)
    day = tree.last_changed(["."]).date()
    pinned = re.match(r"3\.(1[2-9])\b", tree.text(within(folder, ".python-version")))
    version = interpreter.chosen(project.python or (f">={pinned[0]}" if pinned else ""), day)
    said = "\n".join(f"{name} {' '.join(lines(settings, name))}" for name in settings)
    needs = Needs(tree, project, version, said)
    runner = _runner(tree, folder, needs, settings)
    if not project.name and Role.TEST not in map(runner.role, tree.paths):
        return None  # A script or two in a project of another language.
    given = tree, folder, needs, version, day
    return Project(environment(*given), runner, lambda: imports(*given))


def _folder(tree: Tree, changed: Sequence[str]) -> str:
    """Of the project that most of the changed tests belong to."""

    def home(path: str) -> str:
        folders = holders(tree, path, *PROJECT_FILES, "requirements.txt")
        return next((each for each in folders if not _NOT_A_PROJECT.search(each)), "")

    tests = [path for path in changed if Pytest().role(path) is Role.TEST]
    homes = Counter(map(home, tests))
    return max(homes, key=homes.__getitem__, default="")


def _pytest_settings(tree: Tree, folder: str) -> Table:
    """From the first file that has any, in pytest's own order."""
    native = table(toml(tree, folder, "pyproject.toml"), "tool", "pytest")
    return (
        table(toml(tree, folder, "pytest.toml"), "pytest")
        or table(ini(tree, folder, "pytest.ini"), "pytest")
        or table(native, "ini_options")
        or native
        or table(ini(tree, folder, "tox.ini"), "pytest")
        or table(ini(tree, folder, "setup.cfg"), "tool:pytest")
    )


def _runner(tree: Tree, folder: str, needs: Needs, settings: Table) -> Pytest:
    projects = needs.projects.values()
    modules = [path for project in projects for path in installed.modules(tree, project).values()]
    # A pattern that fits any name would make all code a test, so it counts only in test folders.
    patterns = " ".join(lines(settings, "python_files")).split()
    runner = Pytest(
        folder=folder,
        patterns=tuple(each if each.strip("*") != ".py" else f"test*/{each}" for each in patterns),
        generated=tuple(path for each in projects for path in installed.generated(tree, each)),
    )
    tests = [path for path in tree.paths if runner.role(path) is Role.TEST]
    named = [within(folder, each) for each in " ".join(lines(settings, "testpaths")).split()]
    folders = {found[1] for found in map(_TEST_FOLDER.match, tests) if found}
    folders |= {
        each
        for each in named
        if not any(f"{module}/".startswith(f"{each}/") for module in modules)
        and any(test.startswith(f"{each}/") for test in tests)
    }
    top = within(folder, "test")
    folders |= {top for path in tree.paths if path.startswith(f"{top}/")}
    unnamed = (each for each in folders if runner.role(f"{each}/other.py") is Role.SOURCE)
    runner = runner.replace(test_folders=tuple(sorted(unnamed)))
    return runner.replace(sources=tuple(sorted(_sources(tree, runner, modules, tests))))


def _sources(tree: Tree, runner: Pytest, modules: list[str], tests: list[str]) -> Iterator[str]:
    for module in modules:
        if hides(posixpath.basename(module)):
            yield from (p for p in (f"{module}.py", f"{module}/__init__.py") if p in tree.paths)
    # Such as a library's test_utils.py. Where there are many, tests are kept beside the code.
    beside_code = [
        test
        for test in tests
        if test.startswith(tuple(f"{module}/" for module in modules))
        and runner.role(posixpath.join(posixpath.dirname(test), "other.py")) is Role.SOURCE
    ]
    for test in beside_code if len(beside_code) <= _FEW else ():
        if not re.search(r"(?m)^(    )?(async )?def test", tree.text(test)):
            yield test
