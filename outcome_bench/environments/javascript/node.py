"""Chooses a release of Node.js, and installs it from conda-forge."""

import re
from collections.abc import Sequence
from datetime import date

from outcome_bench.environments.javascript.manifests import Manifest
from outcome_bench.environments.parsing import text
from outcome_bench.environments.programs import program
from outcome_bench.environments.tree import Tree
from outcome_bench.sandbox.packages import Packages

NODE_BIN = "/opt/node/bin"

_RELEASES = {
    "14.20.1": date(2021, 7, 1),
    "18.20.5": date(2024, 1, 1),
    "20.20.2": date(2025, 7, 1),
    "24.16.0": date.max,
    "26.10.0": date.max,
}
"""Each serves commits until its day. They are few, so that many commits share a layer."""
_CLIENT = Packages(pip=("py-rattler==0.28.0",), name="a client for conda-forge")


def release(tree: Tree, packages: Sequence[Manifest], oldest: int) -> str:
    """The one of the commit's time, unless the project or its runner needs a later one."""
    wishes = [tree.text(packages[0].path(name)) for name in (".nvmrc", ".node-version")]
    wishes += [text(p.fields, each, "node") for p in packages for each in ("engines", "volta")]
    least = max(oldest, *map(_least, wishes))
    day = tree.last_changed(["."]).date()
    fitting = (v for v, until in _RELEASES.items() if day < until and _least(v) >= least)
    return next(fitting, max(_RELEASES))


def layers(version: str) -> tuple[Packages, ...]:
    installer = "/opt/node/install"
    return _CLIENT, Packages(
        name=f"Node.js {version}",
        files={installer: program("javascript/scripts/install-node.sh")},
        run=(f"{installer} {_CLIENT.folder}/bin/python {version}",),
    )


def _least(wish: str) -> int:
    """The oldest major version that a range such as `^18.2 || >=20` allows."""
    starts = (re.match(r"[\s>=^~v]*(\d{1,3})", choice) for choice in wish.split("||"))
    return min((int(start[1]) if start else 0) for start in starts)
