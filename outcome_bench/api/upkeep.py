"""`doctor`, `clean` and `list`: what this machine has, and tidying what we left on it."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from outcome_bench import catalog
from outcome_bench.api.options import Options
from outcome_bench.errors import InputError, unknown
from outcome_bench.files import cache, remove_abandoned_scratch
from outcome_bench.memory.arm import load_arm
from outcome_bench.memory.install import is_installed
from outcome_bench.models import weights
from outcome_bench.sandbox.engine import Engine, image_tag
from outcome_bench.store.run_dir import RunDir

OLDEST_GIT = (2, 32)
SHELVES = ("arms", "corpora", "tasks", "families", "runs")
_REBUILT = ("history", "workspaces", "snapshots", "parcels", "views")
_DOWNLOADED = ("corpora", "models", "installs")


class Finding(NamedTuple):
    part: str
    state: str
    remedy: str | None = None
    """What mends it, if it is missing."""


def doctor() -> list[Finding]:
    model = Options().model
    ready = weights.is_ready(model.partition("/")[2])
    return [
        _git(),
        *_docker(),
        Finding("model", model)
        if ready
        else Finding("model", "not downloaded (3.4 GB)", "outcome-bench run"),
        *map(_memory, catalog.entries("arms")),
        Finding("cache", str(cache())),
    ]


def _git() -> Finding:
    said = (
        subprocess.run(["git", "--version"], capture_output=True, text=True).stdout
        if shutil.which("git")
        else ""
    )
    if tuple(map(int, re.findall(r"\d+", said)[:2])) >= OLDEST_GIT:
        return Finding("git", said.strip())
    return Finding(
        "git",
        said.strip() or "missing",
        "apt-get install git, version {}.{} or later".format(*OLDEST_GIT),
    )


def _docker() -> Iterator[Finding]:
    if not (engine := Engine.find()):
        yield Finding(
            "engine",
            "none answers, so runs use the host",
            "apt-get install docker.io, or set DOCKER_HOST",
        )
        return
    with closing(engine):
        yield Finding("engine", f"Docker {engine.api.version()['Version']}")
        if engine.built_image():
            yield Finding("image", image_tag())
        else:
            yield Finding("image", "not built", "outcome-bench preflight --sandbox docker")


def _memory(name: str) -> Finding:
    part = f"arm {name}"
    try:
        arm = load_arm(name)
    except InputError as error:
        return Finding(part, "unreadable", str(error))
    if is_installed(arm):
        return Finding(part, "ready")
    if arm.settings.install and arm.settings.install.npm and not shutil.which("npm"):
        return Finding(part, "needs Node.js", "apt-get install npm")
    return Finding(part, "installs on first use", f"outcome-bench preflight --arms {name},none")


def clean(*, caches: bool = False, downloads: bool = False) -> list[str]:
    """Remove what killed runs left, and on request what can be rebuilt. Runs are never removed."""
    removed = [f"folder {folder}" for folder in remove_abandoned_scratch()]
    if engine := Engine.find():
        with closing(engine):
            removed += [f"container {name[:12]}" for name in engine.remove_orphans()]
    names = (_REBUILT if caches or downloads else ()) + (_DOWNLOADED if downloads else ())
    if names and any(cache("scratch").iterdir()):
        raise InputError("Another outcome-bench command is using the cache. Wait for it to end.")
    for folder in (cache() / name for name in names):
        if folder.is_dir() and not folder.is_symlink():
            shutil.rmtree(folder)
            removed.append(f"folder {folder}")
    return removed


def available(shelf: str) -> dict[str, str]:
    """The names on a shelf, each with a line about it."""
    match shelf:
        case "arms" | "corpora" | "tasks":
            found = catalog.entries(shelf)
            return {
                name: str(catalog.read_toml(path).get("description", ""))
                for name, path in found.items()
            }
        case "families":
            from outcome_bench.suites.git.families import family_named, family_names

            return {
                name: (type(family_named(name)).__doc__ or "").partition("\n")[0]
                for name in family_names()
            }
        case "runs":
            runs = (RunDir(path) for path in sorted(Path("runs").glob("*")))
            return {str(run.path): _state(run) for run in runs if run.exists()}
    raise unknown("list", shelf, SHELVES)


def _state(run: RunDir) -> str:
    try:
        manifest, done = run.manifest(), sum(trial.correct is not None for trial in run.trials())
    except InputError as error:
        return str(error)
    arms = ",".join(arm.name for arm in manifest.design.arms)
    model = manifest.design.model.name
    return f"{manifest.created:%Y-%m-%d}, {arms} with {model}, {done} of {manifest.trials} trials"
