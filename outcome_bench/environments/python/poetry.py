"""Reads Poetry's tables and a Pipfile, which both give a requirement as a name and a value."""

import re
from collections.abc import Iterator

from outcome_bench.environments.parsing import Table, at, items, lines, table, text
from outcome_bench.environments.python.manifest import Manifest, plain

_CLAUSE = re.compile(r"(\^|~=|~|[<>!=]=|[<>=])?\s*(\d{1,9}(?:\.\d{1,9})*)([\w.*+]*)")


def read(into: Manifest, poetry: Table) -> None:
    declared = table(poetry, "dependencies")
    into.name = into.name or text(poetry, "name")
    into.python = into.python or specifier(text(declared.pop("python", "")))
    into.dependencies += _all({k: v for k, v in declared.items() if not at(v, "optional")})
    for extra, names in table(poetry, "extras").items():
        wanted = set(map(plain, lines(names)))
        into.add_extras({extra: _all({k: v for k, v in declared.items() if plain(k) in wanted})})
    into.add_group("dev", _all(table(poetry, "dev-dependencies")))
    for name, group in table(poetry, "group").items():
        into.add_group(name, _all(table(group, "dependencies")))
    into.add_entry_points(table(poetry, "plugins") | {"console_scripts": table(poetry, "scripts")})
    into.roots += [text(package, "from") for package in items(poetry, "packages")]


def read_pipfile(into: Manifest, pipfile: Table) -> None:
    into.dependencies += _all(table(pipfile, "packages"))
    into.add_group("dev", _all(table(pipfile, "dev-packages")))


def specifier(constraint: str) -> str:
    """In the standard form. That has no "or", so the last alternative stands for all."""
    return ",".join(map(_clause, _CLAUSE.finditer(constraint.rpartition("|")[2])))


def _clause(found: re.Match[str]) -> str:
    operator, version = found[1], found[2] + found[3]
    if operator not in ("^", "~"):
        return ("==" if operator in (None, "=") else operator) + version
    numbers = [int(number) for number in found[2].split(".")]
    first = next((place for place, number in enumerate(numbers) if number), len(numbers) - 1)
    *kept, raised = numbers[: first + 1 if operator == "^" else 2]
    return f">={version.removesuffix('.*')},<{'.'.join(map(str, [*kept, raised + 1]))}"


def _all(declared: Table) -> list[str]:
    return [_line(name, choice) for name in declared for choice in items(declared, name)]


def _line(name: str, choice: object) -> str:
    extras = f"[{','.join(lines(choice, 'extras'))}]".removesuffix("[]")
    if path := text(choice, "path"):
        return f"./{path}{extras}"
    if url := text(choice, "git"):
        revision = next(
            filter(None, (text(choice, k) for k in ("rev", "tag", "branch", "ref"))), ""
        )
        return f"{name}{extras} @ git+{url}@{revision}".removesuffix("@")
    if url := text(choice, "url"):
        return f"{name}{extras} @ {url}"
    versions = specifier(text(choice) or text(choice, "version"))
    return f"{name}{extras}{versions};{' and '.join(_markers(choice))}".removesuffix(";")


def _markers(choice: object) -> Iterator[str]:
    for operator, version in re.findall(r"([<>!=~]+)([^,]+)", specifier(text(choice, "python"))):
        name = "python_full_version" if version.count(".") > 1 else "python_version"
        yield f'{name} {operator} "{version}"'
    if platform := text(choice, "platform"):
        yield f'sys_platform == "{platform}"'
    if markers := text(choice, "markers"):
        yield f"({markers})"
