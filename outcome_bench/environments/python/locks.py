"""The versions that a lock file pins."""

from collections.abc import Iterable, Iterator

from outcome_bench.environments.parsing import at, items, lines, of_json, table, text, toml, within
from outcome_bench.environments.python.interpreter import applies
from outcome_bench.environments.python.manifest import plain, requirements
from outcome_bench.environments.tree import Tree


def pins(tree: Tree, folder: str, wanted: Iterable[str], python: str) -> list[str]:
    """Only of the wanted packages and of what they need, so that a linter's pin changes nothing."""
    locked: dict[str, list[object]] = {}
    for package in _packages(tree, folder):
        forks = lines(package, "resolution-markers") or [text(package, "markers")]
        if any(applies(marker, python) for marker in forks):
            locked.setdefault(plain(text(package, "name")), []).append(package)
    found, seen, waiting = [], set(), list(wanted)
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        packages = locked.get(name, [])
        waiting += [plain(need) for package in packages for need in _needs(package, python)]
        versions = {text(package, "version") for package in packages if _is_published(package)}
        if len(versions) == 1:
            found.append(f"{name}=={versions.pop()}")
    return found + list(_pipenv(tree, folder))


def _packages(tree: Tree, folder: str) -> list[object]:
    """A workspace keeps one lock file, at its root."""
    for place in (folder, ""):
        for name in ("uv.lock", "poetry.lock", "pdm.lock"):
            if found := items(toml(tree, place, name), "package"):
                return found
    return []


def _is_published(package: object) -> bool:
    source = table(package, "source")
    return not source or "registry" in source or source.get("type") == "legacy"


def _needs(package: object, python: str) -> Iterator[str]:
    if isinstance(at(package, "dependencies"), dict):  # Poetry
        yield from table(package, "dependencies")
        return
    extras = table(package, "optional-dependencies")
    for need in items(package, "dependencies") + [n for e in extras for n in items(extras, e)]:
        yield from (requirement.name for requirement in requirements(lines(need)))  # PDM
        if applies(text(need, "marker"), python):  # uv
            yield text(need, "name")


def _pipenv(tree: Tree, folder: str) -> Iterator[str]:
    file = of_json(tree.text(within(folder, "Pipfile.lock")))
    for name, package in (table(file, "develop") | table(file, "default")).items():
        yield name + text(package, "version")
