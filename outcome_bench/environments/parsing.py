"""Finds and reads a project's settings, of any shape. What is malformed counts as absent."""

import configparser
import functools
import json
import posixpath
import tomllib
from pathlib import PurePosixPath
from typing import Any

from outcome_bench.environments.tree import Tree

Table = dict[str, Any]


def within(folder: str, *names: str) -> str:
    """A path from the repository's root, which itself is the empty path."""
    path = posixpath.normpath(posixpath.join(folder, *names))
    return "" if path == "." else path


def holders(tree: Tree, path: str, *names: str) -> list[str]:
    """The folders above `path` that have a file with one of `names`, the nearest first."""
    folders = (within(str(folder)) for folder in PurePosixPath(path).parents)
    return [each for each in folders if any(within(each, name) in tree.paths for name in names)]


def of_json(text: str) -> Table:
    try:
        return table(json.loads(text))
    except (ValueError, RecursionError):
        return {}


@functools.lru_cache(32)
def _toml(text: str) -> Table:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        return {}


def toml(tree: Tree, folder: str, name: str) -> Table:
    """Shared between callers, so it must not be changed."""
    return _toml(tree.text(within(folder, name)))


def ini(tree: Tree, folder: str, name: str) -> Table:
    parser = configparser.RawConfigParser(strict=False)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_string(tree.text(within(folder, name)))
    except (configparser.Error, AttributeError):  # The latter for an indented line after a bad one.
        return {}
    return {section: dict(parser[section]) for section in parser.sections()}


def at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def table(value: object, *keys: str) -> Table:
    found = at(value, *keys)
    return {k: v for k, v in found.items() if isinstance(k, str)} if isinstance(found, dict) else {}


def items(value: object, *keys: str) -> list[object]:
    found = at(value, *keys)
    return list(found) if isinstance(found, list | tuple) else [] if found is None else [found]


def text(value: object, *keys: str) -> str:
    found = at(value, *keys)
    return found.strip() if isinstance(found, str) else ""


def lines(value: object, *keys: str) -> list[str]:
    """Of a text, or of a list of texts."""
    every = (line.strip() for item in items(value, *keys) for line in text(item).splitlines())
    return [line for line in every if line and not line.startswith("#")]
