"""A server's command, for a container without a network: what it would fetch is installed first."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from outcome_bench.sandbox.packages import NODE, PYTHON, Packages

_OPTIONS = {
    **dict.fromkeys(("-y", "--yes", "-q", "--quiet", "--silent", "--refresh", "--no-cache")),
    **dict.fromkeys(("-p", "--package", "--from"), "package"),
    **dict.fromkeys(("-w", "--with"), "with"),
    "--python": "unused",
}
"""Those of npx and uv that can be followed, each with what its value is."""
# A module that is imported from the workspace is looked for in each folder above it.
_FOR_IMPORTS = 'mkdir -p /node_modules && cp -Rsn "$INSTALL"/lib/node_modules/. /node_modules'


class Unrunnable(Exception):
    """Why a command cannot run in a trial."""


class Runnable(NamedTuple):
    words: Sequence[str]
    layers: Sequence[Packages]


def runnable(words: Sequence[str], install: Packages) -> Runnable:
    """`install` is what the arm's file adds."""
    if [word.lower() for word in words[:2]] == ["cmd", "/c"] and words[2:]:
        words = words[2:]
    program, rest = posixpath.basename(words[0]), list(words[1:])
    fetched = Packages()
    if install.npm:
        install = install.replace(run=(*install.run, _FOR_IMPORTS))
    if program in ("docker", "podman"):
        raise Unrunnable(f"it runs {program}, which a trial's container has not")
    if program in ("npx", "bunx"):
        fetched, words = _npx(*_options(program, rest))
    elif program in ("uvx", "uv"):
        is_script = program == "uv" and rest[:1] == ["run"]
        given, (first, *rest) = _options(program, rest[is_script:])
        if program == "uv" and not is_script:
            raise Unrunnable(f"it runs uv {first}")
        own = [re.sub(r"@(?=\d)", "==", first.removesuffix("@latest"))] * (not is_script)
        install = install.replace(pip=(*(given["package"] or own), *given["with"], *install.pip))
        name = first if is_script else re.split(r"[@=<>~!\[]", first)[0]
        words = [*["python3"] * name.endswith(".py"), name, *rest]
        fetched = PYTHON
    elif re.fullmatch(r"python[\d.]*", program):
        fetched, words = PYTHON, ["python3", *rest]
    elif program == "node":
        fetched, words = NODE, [program, *rest]
    return Runnable(words, [layer for layer in (fetched, install) if layer != Packages()])


def _npx(given: Mapping[str, list[str]], words: Sequence[str]) -> tuple[Packages, list[str]]:
    if given["package"]:
        return Packages(npm=tuple(given["package"])), list(words)
    # As npx does, take the program that is named after the package, or else its only one.
    name = words[0].lstrip("@").partition("@")[0].rpartition("/")[2]
    link = f'cd "$INSTALL/bin"; test -e {shlex.quote(name)} || ln -s "$(ls | head -n 1)" {shlex.quote(name)}'
    return Packages(npm=(words[0],), run=(link,)), [name, *words[1:]]


def _options(program: str, words: list[str]) -> tuple[Mapping[str, list[str]], list[str]]:
    """To pass over one such as --registry would install another package of the same name."""
    given = defaultdict[str, list[str]](list)
    while words and words[0].startswith("-"):
        flag, has_value, value = words.pop(0).partition("=")
        if flag not in _OPTIONS:
            raise Unrunnable(f"it gives {program} the option {flag}")
        if meaning := _OPTIONS[flag]:
            given[meaning] += [value] if has_value else words[:1] and [words.pop(0)]
    if not words:
        raise Unrunnable(f"it gives {program} nothing to run")
    return given, words
