"""Finds agents, arms, corpora and task sets by name: the user's file first, then the shipped one."""

import filecmp
import logging
import os
from pathlib import Path
from typing import Any, Literal

from outcome_bench.base.parsing import read_toml
from outcome_bench.errors import InputError, unknown

log = logging.getLogger(__name__)

Shelf = Literal["agents", "arms", "corpora", "tasks"]
_NOUNS = {"agents": "agent", "arms": "arm", "corpora": "corpus", "tasks": "task set"}


def with_home(path: str) -> str:
    """With `~` expanded, unless only a folder that is really named so has the file."""
    if not path.startswith("~"):
        return path
    try:
        expanded = Path(path).expanduser()
    except RuntimeError:  # No such user.
        return path
    return str(Path(path).absolute() if Path(path).exists() and not expanded.exists() else expanded)


def named(entry: str) -> tuple[str | None, str]:
    """The two sides of `NAME=WHAT`. A file may have such a name itself."""
    name, _, what = entry.partition("=")
    is_plain = not what or "/" in name or os.path.exists(entry)  # noqa: PTH110  It never raises.
    return (None, entry) if is_plain else (name.strip(), what.strip())


def shipped(folder: str) -> Path:
    """A top-level data folder: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return (
        package / "shipped" / folder if (package / "shipped").is_dir() else package.parent / folder
    )


def entries(shelf: Shelf) -> dict[str, Path]:
    folders = (shipped(shelf), Path(shelf).absolute())
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def find(shelf: Shelf, name: str) -> Path:
    if name.lower().endswith(".toml"):
        return Path(with_home(name)).absolute()
    known = entries(shelf)
    if name not in known:
        raise unknown(_NOUNS[shelf], name, [*known, "or a .toml file"])
    ours = shipped(shelf) / f"{name}.toml"
    if ours.exists() and not filecmp.cmp(known[name], ours):
        log.warning("Using your %s/%s.toml in place of the shipped one.", shelf, name)
    return known[name]


def read_extending(shelf: Shelf, path: Path) -> tuple[dict[str, Any], Path]:
    """A file's settings over those of the shipped one that it `extends`, and that one's folder."""
    data = read_toml(path)
    if "extends" not in data:
        return data, path.parent
    bases = {each.stem: read_toml(each) for each in sorted(shipped(shelf).glob("*.toml"))}
    bases = {name: base for name, base in bases.items() if "extends" not in base}
    if (name := str(data.pop("extends"))) not in bases:
        raise InputError(
            f"{path}: extends must name a shipped {_NOUNS[shelf]} that extends no other: "
            f"{', '.join(bases)}."
        )
    return _merged(bases[name], data), shipped(shelf)


def _merged(base: Any, own: Any) -> Any:
    if isinstance(base, dict) and isinstance(own, dict):
        return base | {key: _merged(base.get(key), value) for key, value in own.items()}
    return own
