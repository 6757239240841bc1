"""Which of all that a project declares its tests need."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from packaging.requirements import Requirement

from outcome_bench.environments.parsing import lines, table, text, toml, within
from outcome_bench.environments.python.declared import PROJECT_FILES, manifest
from outcome_bench.environments.python.interpreter import applies
from outcome_bench.environments.python.manifest import Manifest, plain, requirements
from outcome_bench.environments.tree import Tree

_TOOLS = re.compile(
    r"(ruff|black|isort|flake8|pylint|mypy|sphinx\w*|mkdocs\w*|myst|tox|nox|pre-commit|types)(-.*)?"
    r"|.*-(stubs|sphinx-themes?)|trio-typing|(based)?pyright|pytype|ty|pyrefly|prek|pyflakes|bandit"
    r"|py(code|doc)style|pep8(-naming)?|auto(flake|pep8)|yapf|pyupgrade|codespell|seed-isort-config"
    r"|furo|mkautodoc|pdoc3?|towncrier|twine|build|wheel|pip-tools|pip-compile-multi|pip-audit|safety"
    r"|bump2?version|bump-my-version|commitizen|python-semantic-release|check-manifest|import-linter"
    r"|coverage|coveralls|codecov|ipdb|jupyter(lab)?|pytest-(sugar|watch|watcher|clarity|pretty)"
)
"""Linters, type checkers, and tools for docs and releases."""
_FOR_TESTS = re.compile(r"(unit-?|py)?test(s|ing)?")
_FOR_DEVELOPERS = re.compile(r"dev(el|elop|elopment)?|ci")
_REQUIREMENTS_FILE = re.compile(
    r"(?:(?P<folder>tests?)/)?(?:requirements?[-_./](?P<after>[\w-]+)"
    r"|(?:(?P<before>[\w-]+)[-_.])?requirements)\.(?:txt|pip|lock)"
)
_PLUGINS = {
    r"--(no-)?cov\b": "pytest-cov",
    r"(^|\s)-n ?(\d|auto|logical)|--numprocesses|--dist\b": "pytest-xdist",
    r"--timeout|^timeout ": "pytest-timeout",
    r"--asyncio-mode|^asyncio_mode ": "pytest-asyncio",
    r"--benchmark-": "pytest-benchmark",
    r"--reruns": "pytest-rerunfailures",
    r"--ds\b|^DJANGO_SETTINGS_MODULE ": "pytest-django",
}
"""By the settings that pytest would refuse without them."""


class Needs:
    """Follows requirements through files, extras and the repository's other projects."""

    def __init__(self, tree: Tree, project: Manifest, python: str, pytest_settings: str) -> None:
        self._tree, self._python = tree, python
        self._seen: set[tuple[str, ...]] = set()
        self._siblings = dict(_siblings(tree, project.folder))
        self.projects = {project.folder: project}
        """Those that are imported from the checkout."""
        self.pins: list[Requirement] = []
        self.required = list(self._of(project, []))
        """What the project itself cannot do without."""
        wanted = self._named(project, _FOR_TESTS)
        if not any(each.name.startswith("pytest") for each in wanted):
            wanted += self._named(project, _FOR_DEVELOPERS) + self._named(project, re.compile(""))
        elif not self.required:
            wanted += self._named(project, re.compile(""))
        plugins = [
            name for sign, name in _PLUGINS.items() if re.search(sign, pytest_settings, re.M)
        ]
        self.wanted = [each for each in wanted if not is_tool(each)] + list(requirements(plugins))
        self.pins += self._file(within(project.folder, "constraints.txt"), "-c", project.folder)

    def _named(self, project: Manifest, purpose: re.Pattern[str]) -> list[Requirement]:
        """The extras, groups and files whose names fit. That of requirements.txt is empty."""
        found = list(self._of(project, filter(purpose.fullmatch, project.extras)))
        for group in filter(purpose.fullmatch, project.groups):
            found += self._lines(project.groups[group], project.folder, project.folder)
        for path in sorted(path for path in self._tree.paths if "requirement" in path):
            inner = path.removeprefix(project.folder).lstrip("/")
            if path.startswith(project.folder) and (parts := _REQUIREMENTS_FILE.fullmatch(inner)):
                name = plain(parts["after"] or parts["before"] or parts["folder"] or "")
                if purpose.fullmatch("" if name in ("base", "common", "main") else name):
                    found += self._file(path, "-r", project.folder)
        return found

    def _is_new(self, *what: str) -> bool:
        known = what in self._seen
        self._seen.add(what)
        return not known

    def _of(self, project: Manifest, extras: Iterable[str]) -> Iterator[Requirement]:
        for extra in ["", *map(plain, extras)]:
            if self._is_new("extra", project.folder, extra):
                declared = project.extras.get(extra, []) if extra else project.dependencies
                yield from self._lines(declared, project.folder, project.folder)

    def _local(self, folder: str, extras: Iterable[str]) -> Iterator[Requirement]:
        if any(within(folder, name) in self._tree.paths for name in PROJECT_FILES):
            if folder not in self.projects:
                self.projects[folder] = manifest(self._tree, folder)
            yield from self._of(self.projects[folder], extras)

    def _file(self, path: str, flag: str, home: str) -> Iterator[Requirement]:
        if self._is_new(flag, path):
            joined = re.sub(r"\\\r?\n", " ", self._tree.text(path))
            yield from self._lines(lines(joined), posixpath.dirname(path), home)

    def _lines(self, declared: Iterable[str], folder: str, home: str) -> Iterator[Requirement]:
        """Other files are named from `folder`, and other projects from `home`, where pip is run."""
        for line in declared:
            line = re.sub(r"\s+(#|--hash).*|^(-e|--editable)[\s=]*", "", line)
            if other := re.fullmatch(r"(?:-(r|c)|--(r)equirement|--(c)onstraint)[\s=]*(\S+)", line):
                flag = "-" + (other[1] or other[2] or other[3])
                found = list(self._file(within(folder, other[4]), flag, home))
                if flag == "-c":
                    self.pins += found
                else:
                    yield from found
            elif local := re.fullmatch(r"(?:file:)?(\.[^\[]*|[\w-]+/[^\[]*)(?:\[(.*)\])?", line):
                yield from self._local(within(home, local[1]), (local[2] or "").split(","))
            else:
                yield from self._named_one(re.sub(r"^(\S+://\S+)#egg=([\w.-]+)$", r"\2 @ \1", line))

    def _named_one(self, line: str) -> Iterator[Requirement]:
        here = self._siblings | {each.name: folder for folder, each in self.projects.items()}
        for requirement in requirements([line]):
            if not applies(requirement.marker, self._python):
                continue
            if requirement.name in here:
                yield from self._local(here[requirement.name], sorted(requirement.extras))
            elif not (requirement.url or "").startswith("file:"):
                yield requirement


def is_tool(requirement: Requirement) -> bool:
    return bool(_TOOLS.fullmatch(requirement.name))


def _siblings(tree: Tree, folder: str) -> Iterator[tuple[str, str]]:
    """The names and folders of the projects that uv would take from this repository."""
    for place in dict.fromkeys(["", folder]):
        uv = table(toml(tree, place, "pyproject.toml"), "tool", "uv")
        members = [within(place, each) for each in lines(uv, "workspace", "members")]
        for path in tree.paths if members else ():
            member, name = posixpath.split(path)
            if name == "pyproject.toml" and (
                member == place or any(fnmatchcase(member, pattern) for pattern in members)
            ):
                yield plain(text(toml(tree, member, name), "project", "name")), member
        for name, source in table(uv, "sources").items():
            if path := text(source, "path"):
                yield plain(name), within(place, path)
