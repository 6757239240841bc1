"""Finds the module that a commit is about, and the others in the repository that it builds with."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from outcome_bench.environments.go.manifests import Manifest
from outcome_bench.environments.parsing import holders, within
from outcome_bench.environments.tree import Tree

UNSEEN = re.compile(r"(^|/)(vendor|testdata|[._][^/]*)/")
"""Folders in which `go test ./...` does not look."""

_FILES_READ = 80
_IMPORTS = re.compile(r'(?m)^import\s*(\([^)]*\)|.*")')
_FOREIGN = re.compile(r'(?m)^[\s(]*(?:[\w.]+\s+)?"([\w-]+\.[\w.-]+/[\w./~-]+)"')


class Layout(NamedTuple):
    main: Manifest
    workspace: Manifest | None = None
    others: tuple[Manifest, ...] = ()
    is_outsider: bool = False
    """Whether a go.work above it must be ignored."""
    imports: tuple[str, ...] | None = None
    """Of a project that has no go.mod, and so gets one made up."""

    @property
    def modules(self) -> tuple[Manifest, ...]:
        return self.main, *self.others

    @property
    def manifests(self) -> tuple[Manifest, ...]:
        return (*self.modules, self.workspace) if self.workspace else self.modules


def layout_of(tree: Tree, changed: Sequence[str]) -> Layout | None:
    """The module with the most changed tests, or else the topmost."""
    code = [path for path in tree.paths if path.endswith(".go") and not UNSEEN.search(path)]
    if not (tests := [path for path in code if path.endswith("_test.go")]):
        return None
    touched = sorted(set(tests).intersection(changed))
    homes = Counter(_above(tree, path, "go.mod") for path in touched)
    homes = homes or Counter(
        {_above(tree, min(tests, key=lambda p: (p.count("/"), p)), "go.mod"): 1}
    )
    if not (home := homes.most_common(1)[0][0]):
        return _before_modules(tree, code)
    main, workspace, is_outsider = _read(tree, home), None, False
    if path := _above(tree, home, "go.work"):
        workspace = _read(tree, path)
    folders = set(main.replaced.values())
    if workspace and main.folder in workspace.used:
        folders |= {*workspace.used, *workspace.replaced.values()}
        for folder in workspace.used:
            folders |= set(_read(tree, within(folder, "go.mod")).replaced.values())
    elif workspace:  # Go refuses a module that the workspace above it leaves out.
        workspace, is_outsider = None, True
    paths = sorted({within(folder, "go.mod") for folder in folders} - {home})
    others = tuple(_read(tree, path) for path in paths if path in tree.paths)
    return Layout(main, workspace, others, is_outsider)


def _read(tree: Tree, path: str) -> Manifest:
    return Manifest.parse(path, tree.text(path))


def _above(tree: Tree, path: str, name: str) -> str | None:
    return next((within(folder, name) for folder in holders(tree, path, name)), None)


def _before_modules(tree: Tree, code: Sequence[str]) -> Layout:
    imports: Counter[str] = Counter()
    for path in sorted(code, key=lambda path: (path.count("/"), path))[:_FILES_READ]:
        for block in _IMPORTS.findall(tree.text(path)):
            imports.update(_FOREIGN.findall(block))
    name = _own_name(tree, code, imports)
    foreign = sorted(path for path in imports if not f"{path}/".startswith(f"{name}/"))
    return Layout(Manifest.parse("go.mod", f"module {name}\ngo 1.13"), imports=tuple(foreign))


def _own_name(tree: Tree, code: Sequence[str], imports: Counter[str]) -> str:
    """What is left of an import without one of the project's folders, or one of its root package."""
    folders = {posixpath.dirname(path) for path in code} - {""}
    at_root = sorted(path for path in code if "/" not in path and not path.endswith("_test.go"))
    package = at_root and re.search(r"(?m)^package (\w+)", tree.text(at_root[0]))
    votes: Counter[str] = Counter()
    for path in imports:
        votes.update(path.removesuffix(f"/{f}") for f in sorted(folders) if path.endswith(f"/{f}"))
        if package and re.search(rf"[/.-]{package[1]}([.-]go|\.v\d+)?$", path):
            votes[path] += 2
    names = (name for name, _ in votes.most_common() if re.search(r"/.*[/.]", name))
    return next(names, "example.com/project")
