"""Reads package.json files, and finds the packages that are installed together."""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

from outcome_bench.environments.parsing import Table, holders, lines, of_json, table
from outcome_bench.environments.tree import Tree

MANIFEST = "package.json"
_ASIDE = re.compile(
    r"(^|/)(node_modules|_*fixtures?_*|examples?|docs?|website|playgrounds?|bench(marks?)?)(/|$)"
)


class Manifest(NamedTuple):
    folder: str
    """Empty at the top of the repository."""
    fields: Table

    @property
    def name(self) -> str:
        return str(self.fields.get("name") or "")

    def path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, name))

    def texts(self, field: str) -> dict[str, str]:
        found = table(self.fields, field)
        return {name: value for name, value in found.items() if isinstance(value, str)}


def read(tree: Tree, folder: str) -> Manifest:
    return Manifest(folder, of_json(tree.text(posixpath.join(folder, MANIFEST))))


def above(tree: Tree, path: str) -> list[str]:
    """The folders of the packages that hold `path`, nearest first."""
    return [folder for folder in holders(tree, path, MANIFEST) if not _ASIDE.search(folder)]


def workspace(tree: Tree, package: Manifest) -> list[Manifest]:
    """The packages that are installed with this one. Their root comes first."""
    for folder in reversed(above(tree, package.path(MANIFEST))):
        root = read(tree, folder)
        members = _members(tree, root)
        if package.folder in (folder, *members):
            return [root, *(read(tree, member) for member in members)]
    return [package]


def matches(path: str, globs: Iterable[str]) -> bool:
    return any(re.fullmatch(_expression(glob), path) for glob in globs)


def _expression(glob: str) -> str:
    def part(found: re.Match[str]) -> str:
        if (choices := found[1] or found[2]) is not None:
            return f"(?:{'|'.join(map(re.escape, re.split('[,|]', choices)))})"
        return {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}.get(found[0], re.escape(found[0]))

    return re.sub(r"\{([^{}]*)\}|[@+]\(([^()]*)\)|\*\*/?|.", part, glob)


def _members(tree: Tree, root: Manifest) -> list[str]:
    globs = lines(root.fields, "workspaces") or lines(root.fields, "workspaces", "packages")
    pnpm = tree.text(root.path("pnpm-workspace.yaml"))
    for block in re.findall(r"(?ms)^packages:(.*?)(?=^\w|\Z)", re.sub("#.*", "", pnpm)):
        globs += re.findall(r"""[!\w.*][^\s'",\]]*""", block)
    wanted = [root.path(glob) for glob in globs if not glob.startswith("!")]
    unwanted = [root.path(glob[1:]) for glob in globs if glob.startswith("!")]
    folders = (posixpath.dirname(path) for path in tree.paths if path.endswith(f"/{MANIFEST}"))
    return sorted(
        folder
        for folder in folders
        if folder != root.folder
        and matches(folder, wanted)
        and not matches(folder, unwanted)
        and not _ASIDE.search(folder)
    )
