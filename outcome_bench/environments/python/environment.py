"""The layers of a Python project's image: the tools, maybe another Python, and its packages."""

import json
import shlex
from collections.abc import Iterable
from datetime import date

from packaging.requirements import Requirement

from outcome_bench.environments.parsing import within
from outcome_bench.environments.programs import program
from outcome_bench.environments.protocol import Environment
from outcome_bench.environments.python import installed, locks
from outcome_bench.environments.python.interpreter import DEBIANS, minor_of
from outcome_bench.environments.python.manifest import requirements
from outcome_bench.environments.python.needs import Needs, is_tool
from outcome_bench.environments.tree import Tree
from outcome_bench.sandbox.mounts import WORKSPACE
from outcome_bench.sandbox.packages import Packages

VENV = "/opt/venv"

_TOOLS = "/opt/python-tools"
_PIP = f"{_TOOLS}/bin/pip install --quiet --no-cache-dir --disable-pip-version-check"
_EARLIEST = date(2020, 1, 1)
"""Packages from before this seldom install on the oldest Python that can be had."""
_PATH = f"{VENV}/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_SHARED = Packages(
    name="Python and uv",
    apt=("python3-venv", "less", "netbase", "tzdata"),  # Tests take the last three for granted.
    files={"/etc/profile.d/venv.sh": f"PATH={VENV}/bin:$PATH\n"},
    run=(f"/usr/bin/python3 -m venv {_TOOLS}", f"{_PIP} uv==0.13.15"),
)


def environment(tree: Tree, folder: str, needs: Needs, python: str, day: date) -> Environment:
    projects = needs.projects.values()
    own = {project.name for project in projects}
    old = minor_of(python) < 10
    required = [*needs.required, Requirement("pytest>=4.6" if old else "pytest>=6.2.5")]
    wanted = list(needs.wanted)
    if minor_of(python) < 12 and within(folder, "setup.py") in tree.paths:
        wanted.append(Requirement("setuptools"))  # Every environment had it, for pkg_resources.
    names = {each.name for each in required + wanted} - own
    locked = list(requirements(locks.pins(tree, folder, names, python)))
    pins = [each for each in locked + needs.pins if each.name in names or not is_tool(each)]
    is_locked = names <= {each.name for each in locked}
    plan = {
        "venv": VENV,
        "checkout": WORKSPACE,
        "python": "/usr/bin/python3" if python == DEBIANS else "/opt/python/bin/python3",
        "required": _texts(required),
        "wanted": _texts([*wanted, Requirement("pip")]),
        "pins": _texts(each for each in pins if each.specifier and not each.extras),
        "before": None if is_locked else _before(day),
        "projects": [installed.description(tree, project) for project in projects],
    }
    packages = Packages(
        name=f"the Python packages that {needs.projects[folder].name or 'the project'} needs",
        files={
            f"{_TOOLS}/install.py": program("python/inside/install.py"),
            f"{_TOOLS}/plan.json": json.dumps(plan, indent=1, sort_keys=True),
        },
        run=(f"{_TOOLS}/bin/python {_TOOLS}/install.py {_TOOLS}/plan.json",),
    )
    return Environment(
        layers=(_SHARED, *([] if python == DEBIANS else [_other_python(python)]), packages),
        env={"PATH": _PATH},
        on_start="\n".join(
            line for project in projects for line in installed.on_start(tree, project)
        ),
    )


def imports(tree: Tree, folder: str, needs: Needs, python: str, day: date) -> dict[str, Packages]:
    names = {each.name for each in needs.required}
    pins = [*requirements(locks.pins(tree, folder, names, python)), *needs.pins]
    layers = {}
    for name in sorted(names):
        wanted = _texts(each for each in needs.required if each.name == name)
        pinned = _texts(each for each in pins if each.name == name and not each.extras)
        plan = {"required": wanted, "pins": pinned, "before": _before(day)}
        layers[" ".join(wanted + pinned)] = Packages(
            name=wanted[0],
            files={f"{_TOOLS}/add.py": program("python/inside/add.py")},
            run=(f"{_TOOLS}/bin/python {_TOOLS}/add.py {shlex.quote(json.dumps(plan))}",),
        )
    return layers


def _other_python(version: str) -> Packages:
    return Packages(
        name=f"Python {version}",
        files={f"{_TOOLS}/conda.py": program("python/inside/conda.py")},
        run=(
            f'{_PIP} --target "$HOME/rattler" py-rattler==0.28.0',
            f'PYTHONPATH="$HOME/rattler" {_TOOLS}/bin/python {_TOOLS}/conda.py {version} /opt/python',
        ),
    )


def _texts(found: Iterable[Requirement]) -> list[str]:
    return sorted(set(map(str, found)))


def _before(day: date) -> str:
    """Late enough for what the commit asks for, and the same for three months of commits."""
    years, quarter = divmod((day.month + 2) // 3, 4)
    return str(max(date(day.year + years, 3 * quarter + 1, 1), _EARLIEST))
