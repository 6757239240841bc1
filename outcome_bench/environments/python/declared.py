"""Gathers a folder's manifest from all the files that may hold a part of it."""

import re

from outcome_bench.environments.parsing import ini, table, toml, within
from outcome_bench.environments.python import poetry, pyproject, setup_files, tox
from outcome_bench.environments.python.manifest import Manifest, plain
from outcome_bench.environments.tree import Tree

PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


def manifest(tree: Tree, folder: str) -> Manifest:
    found, file = Manifest(folder), toml(tree, folder, "pyproject.toml")
    pyproject.read(found, file)
    poetry.read(found, table(file, "tool", "poetry"))
    setup_files.read_cfg(found, ini(tree, folder, "setup.cfg"))
    setup_files.read_py(found, tree.text(within(folder, "setup.py")))
    poetry.read_pipfile(found, toml(tree, folder, "Pipfile"))
    tox_toml = toml(tree, folder, "tox.toml") or table(file, "tool", "tox")
    tox.read(found, ini(tree, folder, "tox.ini"), tox_toml)
    found.name = plain(found.name) if re.fullmatch(r"\w[\w.-]*", found.name, re.ASCII) else ""
    return found
