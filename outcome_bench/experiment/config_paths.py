"""Makes the relative paths of a --config file start from that file's folder."""

import logging
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from outcome_bench.base import catalog
from outcome_bench.corpus.history.locate import locate
from outcome_bench.corpus.pinned import is_url
from outcome_bench.errors import InputError
from outcome_bench.records.providers import traits_of
from outcome_bench.setup.spelling import with_paths

log = logging.getLogger(__name__)


def following(config: Path, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the file's validated settings that may hold paths. Names stay as they are."""
    out = settings.get("out")
    resumed = out is not None and not out.is_absolute() and _holds_a_run(out)
    base = _Base(config, config.parent.resolve(), resumed)
    rules: dict[str, Callable[[str], str]] = {
        **{name: base.path for name, value in settings.items() if isinstance(value, Path)},
        "out": lambda text: base.path(text, _holds_a_run),
        "repo": lambda text: text if is_url(text) else base.path(text, _is_repository),
        "scheduler": lambda text: text if ":" in text else base.path(text),
        "tasks": base.tasks,
        "agent": base.named_file,
        "conventions": base.named_file,
        "arms": base.arm,
        "corpus": base.corpus,
        "store": base.store,
        "fresh_from": base.path,
        "model": base.model,
        "judge": base.model,
    }
    return {
        name: tuple(map(rules[name], value))
        if isinstance(value, tuple)
        else type(value)(rules[name](str(value)))
        for name, value in settings.items()
        if name in rules and value
    }


def _holds_a_run(path: Path) -> bool:
    return any((path / name).exists() for name in ("manifest.json", "trials.jsonl"))


def _is_repository(path: Path) -> bool:
    try:
        locate(path)
    except InputError:
        return False
    return True


@dataclass(frozen=True)
class _Base:
    config: Path
    folder: Path
    resumed: bool
    """Whether `out` is a run in the working directory, which then had its inputs from there."""

    def path(self, text: str, found: Callable[[Path], bool] = Path.exists) -> str:
        beside = Path(os.path.normpath(self.folder / text))
        # The same file keeps its spelling, which may be part of the run's fingerprint.
        if text.startswith("~") or os.path.realpath(beside) == os.path.realpath(text):
            return text
        if (self.resumed or not found(beside)) and found(Path(text)):
            log.warning("%s: taking %s from the working directory.", self.config, text)
            return text
        return str(beside)

    def named_file(self, name: str) -> str:
        return self.path(name) if name.lower().endswith(".toml") else name

    def tasks(self, name: str) -> str:
        is_file = (self.folder / name).is_file() and name not in catalog.entries("tasks")
        return self.path(name) if Path(name).suffix or is_file else name

    def arm(self, name: str) -> str:
        return with_paths(name, self.folder, self.path)

    def corpus(self, entry: str) -> str:
        name, equals, clone = entry.partition("=")
        return self.named_file(name) + equals + (clone and self.path(clone, _is_repository))

    def store(self, entry: str) -> str:
        arm, _, place = entry.partition("=")
        if not place or "://" in place:
            return entry
        source, at, rev = place.rpartition("@")
        if not at or Path(place).exists() or (self.folder / place).exists():
            return f"{arm}={self.path(place)}"
        return f"{arm}={self.path(source)}@{rev}"

    def model(self, name: str) -> str:
        provider, _, file = name.partition("/")
        is_file = traits_of(name).runs_weights and (self.folder / file).is_file()
        return f"{provider}/{self.path(file)}" if is_file else name
