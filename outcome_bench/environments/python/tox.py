"""Reads what tox would install to run the tests."""

import re

from outcome_bench.environments.parsing import Table, lines, table
from outcome_bench.environments.python.manifest import Manifest, plain

_CONDITION = re.compile(r"([\w{}!,.\s-]+):\s+(.*)")


def read(into: Manifest, ini: Table, toml: Table) -> None:
    for env in (table(ini, "testenv"), table(toml, "env_run_base")):
        found = [line.replace("{toxinidir}", ".") for line in _always(env, "deps")]
        found += [f".[{extras}]" for extras in _always(env, "extras")]
        for group in re.findall(r"[\w.-]+", " ".join(_always(env, "dependency_groups"))):
            found += into.groups.get(plain(group), [])
        into.add_group("test", found)


def _always(env: Table, setting: str) -> list[str]:
    """The lines for an environment with no factor but that of the tests themselves."""
    found = []
    for line in lines(env, setting):
        if not (conditional := _CONDITION.fullmatch(line)):
            found.append(line)
        elif any(map(_holds, conditional[1].split(","))):
            found.append(conditional[2])
    return found


def _holds(condition: str) -> bool:
    factors = condition.strip().split("-")
    return all(factor in ("test", "tests") or factor.startswith("!") for factor in factors)
