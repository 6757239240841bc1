"""The package managers in an image. They bring copies of other projects, and need a network."""

import re
import shlex
from collections.abc import Iterable

from outcome_bench.sandbox.packages import Packages

_FOLDER = re.compile(
    r"""(/opt/python-tools | /usr/share/python-wheels | .*/ensurepip/_bundled
        | .*/(site|dist)-packages/pip | .*/lib/node_modules/(npm|corepack)
        # Debian keeps what npm needs here, and also three parts of Node.js itself.
        | /usr/share/nodejs/(?!acorn|cjs-module-lexer|undici)(@[^/]+/)?[^/]+
    )(?=/)""",
    re.VERBOSE,
)


def folder_of(path: str) -> str | None:
    """The part of a package manager that holds this file, if one does. No trial can use it."""
    found = _FOLDER.match(path)
    return found[0] if found else None


def without(folders: Iterable[str]) -> Packages:
    return Packages(
        name="an image without later copies of the project",
        run=(f"rm -rf -- {shlex.join(sorted(set(folders)))}",),
    )
