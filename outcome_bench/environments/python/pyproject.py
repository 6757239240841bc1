"""Reads pyproject.toml: the standard tables, and those of the usual build tools."""

import posixpath
from collections.abc import Iterator

from outcome_bench.environments.parsing import Table, items, lines, table, text
from outcome_bench.environments.python.manifest import Manifest


def read(into: Manifest, file: Table) -> None:
    project, tool = table(file, "project"), table(file, "tool")
    flit = table(tool, "flit", "metadata")
    into.name = text(project, "name") or text(flit, "dist-name") or text(flit, "module")
    into.python = text(project, "requires-python") or text(flit, "requires-python")
    into.dependencies += lines(project, "dependencies") + lines(flit, "requires")
    into.add_extras(table(project, "optional-dependencies") | table(flit, "requires-extra"))
    into.add_entry_points(table(project, "entry-points"))
    into.add_entry_points(
        {"console_scripts": table(project, "scripts") | table(tool, "flit", "scripts")}
    )
    groups = table(file, "dependency-groups")
    for name in groups:
        into.add_group(name, list(_group(groups, name, set())))
    for name, group in table(tool, "pdm", "dev-dependencies").items():
        into.add_group(name, lines(group))
    for manager in ("uv", "rye"):
        into.add_group("dev", lines(tool, manager, "dev-dependencies"))
    into.roots += lines(tool, "pdm", "build", "package-dir")
    into.version_files += lines(tool, "pdm", "version", "path")
    _setuptools(into, tool)
    _hatch(into, table(tool, "hatch"))


def _group(groups: Table, name: str, seen: set[str]) -> Iterator[str]:
    if name not in seen:
        seen.add(name)
        for item in items(groups, name):
            yield from lines(item) or _group(groups, text(item, "include-group"), seen)


def _setuptools(into: Manifest, tool: Table) -> None:
    own, dynamic = table(tool, "setuptools"), table(tool, "setuptools", "dynamic")
    into.roots += lines(own, "package-dir", "") + lines(own, "packages", "find", "where")
    into.dependencies += [f"-r {file}" for file in lines(dynamic, "dependencies", "file")]
    for name, extra in table(dynamic, "optional-dependencies").items():
        into.add_extras({name: [f"-r {file}" for file in lines(extra, "file")]})
    for setting in ("write_to", "version_file"):
        into.generated += lines(tool, "setuptools_scm", setting)
    into.generated += lines(tool, "versioningit", "write", "file")


def _hatch(into: Manifest, hatch: Table) -> None:
    packages = lines(hatch, "build", "targets", "wheel", "packages")
    into.roots += [posixpath.dirname(package.rstrip("/")) for package in packages]
    into.version_files += lines(hatch, "version", "path")
    into.generated += lines(hatch, "build", "hooks", "vcs", "version-file")
    files = lines(hatch, "metadata", "hooks", "requirements_txt", "files")
    into.dependencies += [f"-r {file}" for file in files]
    for name, env in table(hatch, "envs").items():
        found = lines(env, "dependencies") + lines(env, "extra-dependencies")
        found += [f".[{extra}]" for extra in lines(env, "features")]
        into.add_group("dev" if name == "default" else name.removeprefix("hatch-"), found)
