"""The versions that a lock file of npm, yarn or pnpm gives to a package's own dependencies."""

import functools
import posixpath
import re
from collections.abc import Callable

from outcome_bench.environments.javascript.manifests import Manifest
from outcome_bench.environments.parsing import at, of_json, table
from outcome_bench.environments.tree import Tree

Lock = Callable[[str, str, str], object]
"""From a package's folder below the lock file, a dependency's name and its range, to a version."""


def _npm(text: str) -> Lock:
    lock = of_json(text)
    packages, oldest_form = table(lock, "packages"), table(lock, "dependencies")

    def version(folder: str, name: str, _: str) -> object:
        places = (posixpath.join(each, "node_modules", name) for each in (folder, ""))
        entry = next(filter(None, map(packages.get, places)), oldest_form.get(name))
        return at(entry, "version")

    return version


def _yarn(text: str) -> Lock:
    versions = {
        wish.strip('" ').replace("@npm:", "@", 1): version
        for wishes, version in re.findall(r'(?m)^(\S.*):\r?\n +version:? "?([^"\s]+)', text)
        for wish in wishes.split(",")
    }
    return lambda _, name, wanted: versions.get(f"{name}@{wanted}")


def _pnpm(text: str) -> Lock:
    """Its YAML is written by a program, so indentation alone gives each value's place."""
    values: dict[tuple[str, ...], str] = {}
    keys: list[str] = []
    head = text.rpartition("\n---\n")[2].partition("\npackages:")[0]
    for indent, key, value in re.findall(r"(?m)^( *)'?([^\s':]+)'?:[ ]*'?([^\s'(_]*)", head):
        keys[len(indent) // 2 :] = [key]
        values[tuple(keys)] = value

    def version(folder: str, name: str, _: str) -> object:
        places = (
            (*importer, kind, name, *last)
            for importer in (("importers", folder or "."), ())
            for kind in ("dependencies", "devDependencies", "optionalDependencies")
            for last in (("version",), ())
        )
        return next(filter(None, map(values.get, places)), None)

    return version


READERS = {
    "pnpm-lock.yaml": _pnpm,
    "yarn.lock": _yarn,
    "npm-shrinkwrap.json": _npm,
    "package-lock.json": _npm,
}


@functools.lru_cache(16)
def _read(file: str, text: str) -> Lock:
    return READERS[file](text)


def locked(tree: Tree, root: Manifest, package: Manifest, wanted: dict[str, str]) -> dict[str, str]:
    """`wanted`, with an exact version in place of each range that a lock file settles."""
    locks = [_read(file, text) for file in READERS if (text := tree.text(root.path(file)))]
    folder = package.folder.removeprefix(root.folder).lstrip("/")

    def settled(name: str, wish: str) -> str:
        if not re.search("[:/]", wish.removeprefix("catalog:")):
            for lock in locks:
                version = str(lock(folder, name, wish))
                if re.fullmatch(r"\d+\.\d+\.\d+[\w.+-]*", version) and _fits(version, wish):
                    return version
        return "*" if wish.startswith("catalog:") else wish

    return {name: settled(name, wish) for name, wish in wanted.items()}


def _fits(version: str, wish: str) -> bool:
    """A lock file may have been left behind. Only the usual forms of a range are checked."""
    if not (found := re.fullmatch(r"([~^]?)(\d+)\.(\d+)\.(\d+)", wish)):
        return True
    least = [int(number) for number in found.groups()[1:]]
    given = [int(number) for number in re.findall(r"\d+", version)[:3]]
    fixed = {"": 3, "~": 2, "^": 1 if least[0] else 2}[found[1]]
    return given >= least and given[:fixed] == least[:fixed]
