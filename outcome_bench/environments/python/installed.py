"""Makes a checkout look installed, with no copy of it: its path, version, entry points and programs."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from pydantic import JsonValue

from outcome_bench.environments.parsing import within
from outcome_bench.environments.python.declared import PROJECT_FILES
from outcome_bench.environments.python.manifest import Manifest
from outcome_bench.environments.tree import Tree

_METADATA = "/tmp/.metadata"
_NO_VERSION = "999.0.0"
"""For one that comes from a git tag. It is high, to pass any check for a minimum."""
_VERSION = r"""^ *(__version__|version|VERSION)( *: *str)? *= *["']?([0-9]+\.[0-9][0-9a-z.+-]*)"""
"""For both Python and sed."""
_VERSION_MODULES = ("__version__.py", "_version.py", "version.py", "__about__.py", "__init__.py")
_NOT_PACKAGES = re.compile(
    r"tests?|testing|docs?|examples?|benchmarks?|scripts|setup|conftest|noxfile|test_.*|.*_tests?"
)
_GENERATED = """__version__ = version = "%s"
__version_tuple__ = version_tuple = tuple(int(n) for n in version.split(".") if n.isdigit())
__commit_id__ = commit_id = None
"""


def roots(tree: Tree, project: Manifest) -> list[str]:
    """The folders from which its code is imported."""
    named = [within(project.folder, root) for root in (*project.roots, "src")]
    if within(project.folder, "src/__init__.py") in tree.paths and "src" not in project.roots:
        named.pop()
    code = [path for path in tree.paths if path.endswith(".py")]
    found = [root for root in named if any(path.startswith(f"{root}/") for path in code)]
    return list(dict.fromkeys([*found, project.folder]))


def modules(tree: Tree, project: Manifest) -> dict[str, str]:
    """The path of each top-level package and module, by name."""
    found: dict[str, str] = {}
    for root in reversed(roots(tree, project)):
        top = re.compile(re.escape(root and f"{root}/") + r"(\w+)(?=(/__init__)?\.py$)")
        found |= {each[1]: each[0] for each in map(top.match, tree.paths) if each}
    return {name: found[name] for name in sorted(found) if not _NOT_PACKAGES.fullmatch(name)}


def generated(tree: Tree, project: Manifest) -> list[str]:
    paths = (within(project.folder, path) for path in project.generated)
    folders = set(map(posixpath.dirname, tree.paths)) if project.generated else set()
    return [
        path
        for path in paths
        if path.endswith(".py") and path not in tree.paths and posixpath.dirname(path) in folders
    ]


def description(tree: Tree, project: Manifest) -> dict[str, JsonValue]:
    """For inside/install.py. It holds only what seldom changes, since it is part of an image."""
    own = project.name.replace("-", "_")
    names = [name for name in modules(tree, project) if project.name]
    return {
        "name": project.name,
        "roots": list(roots(tree, project)),
        "modules": [name for name in names if name.lower() == own] or list(names),
        "entry_points": {group: dict(found) for group, found in project.entry_points.items()},
        "metadata": f"{_METADATA}/{project.name}",
    }


def on_start(tree: Tree, project: Manifest) -> Iterator[str]:
    """Each container reads the version from its checkout, so that a release needs no new image."""
    yield "version="
    if file := _version_file(tree, project):
        script = shlex.quote(f"s/{_VERSION}.*/\\3/p")
        yield f"version=$(sed -nE {script} {shlex.quote(f'./{file}')} | head -n 1)"
    yield f": ${{version:={_NO_VERSION}}}"
    if project.name:
        metadata = rf"Metadata-Version: 2.1\nName: {project.name}\nVersion: %s\n"
        yield f"mkdir -p {_METADATA}"
        yield f"printf '{metadata}' \"$version\" > {_METADATA}/{project.name}"
    for path in generated(tree, project):
        yield f"mkdir -p {shlex.quote(f'./{posixpath.dirname(path)}')}"
        target = shlex.quote(f"./{path}")
        yield f'[ -e {target} ] || printf {shlex.quote(_GENERATED)} "$version" > {target}'


def _version_file(tree: Tree, project: Manifest) -> str | None:
    paths = [within(project.folder, path) for path in (*project.version_files, *PROJECT_FILES)]
    for module in list(modules(tree, project).values())[:5] if project.name else ():
        paths += [f"{module}.py", *(f"{module}/{name}" for name in _VERSION_MODULES)]
    return next((path for path in paths if re.search(_VERSION, tree.text(path), re.M)), None)
