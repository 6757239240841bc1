"""`doctor`: what this machine has, and what mends each gap."""

import platform
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from outcome_bench.agents.external.fit import agents_with
from outcome_bench.agents.external.program import read_program
from outcome_bench.base import catalog
from outcome_bench.base.files import cache
from outcome_bench.base.text import count
from outcome_bench.errors import BenchError, InputError
from outcome_bench.memory.install import is_installed
from outcome_bench.memory.plugins.settings import Plugin
from outcome_bench.models import weights
from outcome_bench.records.providers import DEFAULT_MODEL
from outcome_bench.sandbox import capacity, images
from outcome_bench.sandbox.allowance import AGENTS
from outcome_bench.sandbox.engine import Engine, Facts, NoEngine, image_tag
from outcome_bench.setup.arm import Arm
from outcome_bench.setup.loading import load_arm
from outcome_bench.setup.setup import layers_by_arm

OLDEST_GIT = (2, 32)


class Finding(NamedTuple):
    part: str
    state: str
    remedy: str | None = None
    """What mends it, if it is missing."""


def doctor(jobs: int = 1) -> list[Finding]:
    """`jobs` is how many trials the engine should have room for."""
    ready = weights.is_ready(DEFAULT_MODEL.partition("/")[2])
    return [
        _git(),
        *_docker(jobs),
        Finding("model", DEFAULT_MODEL)
        if ready
        else Finding("model", "not downloaded (3.4 GB)", "outcome-bench run"),
        *map(_arm, catalog.entries("arms")),
        Finding("cache", str(cache())),
    ]


def _git() -> Finding:
    said = ""
    if shutil.which("git"):
        said = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout
    if tuple(map(int, re.findall(r"\d+", said)[:2])) >= OLDEST_GIT:
        return Finding("git", said.strip())
    remedy = "{}, version {}.{} or later".format(_install("git", "git"), *OLDEST_GIT)
    return Finding("git", said.strip() or "missing", remedy)


def _docker(jobs: int) -> Iterator[Finding]:
    try:
        with closing(Engine()) as engine:
            facts, built = engine.facts, engine.built_image()
            agents = [_agent(name, engine, built) for name in catalog.entries("agents")]
    except NoEngine as absent:
        state = f"none answers, so runs use the host. {absent.args[0]}"
        remedy = _install("docker.io", "colima docker && colima start")
        yield Finding("engine", state.rstrip("."), f"{remedy}, or set DOCKER_HOST")
        yield from (Finding(f"agent {name}", "needs Docker") for name in catalog.entries("agents"))
    except BenchError as error:
        yield Finding("engine", "unusable", str(error))
    else:
        size = f"{count(facts.cores, 'core')}, {facts.memory / (1 << 30):.1f} GB"
        yield Finding("engine", f"{facts.product} ({facts.architecture}, {size}) at {engine.place}")
        yield from _room(facts, jobs)
        if built:
            yield Finding("image", image_tag())
        else:
            yield Finding("image", "not built", "outcome-bench preflight --sandbox docker")
        yield from agents


def _room(engine: Facts, jobs: int) -> Iterator[Finding]:
    room = f"room for {capacity.room(engine)} at once, at {AGENTS.memory >> 30} GB each"
    yield Finding("jobs", room, capacity.to_fit(engine, jobs))
    if not engine.limits_memory:
        yield Finding("limits", f"the engine {capacity.NO_LIMITS}", capacity.FOR_LIMITS)


def _install(debian: str, homebrew: str) -> str:
    return (
        f"brew install {homebrew}" if platform.system() == "Darwin" else f"apt-get install {debian}"
    )


def _agent(name: str, engine: Engine, image: str | None) -> Finding:
    part = f"agent {name}"
    try:
        program = read_program(catalog.find("agents", name))
    except InputError as error:
        return Finding(part, "unreadable", str(error))
    if image and images.built(engine, image, program.layers):
        return Finding(part, f"ready {program.version}".strip())
    remedy = f"outcome-bench preflight --agent {name} --model script/git"
    return Finding(part, "installs on first use", remedy)


def _plugin(arm: Arm, plugin: Plugin) -> Finding:
    part, agent = f"arm {arm.name}", next(agents_with(*plugin.tables), None)
    if not agent:
        return Finding(part, "needs an agent file of your own")
    try:
        layers = read_program(catalog.find("agents", agent)).layers + layers_by_arm([arm])[arm.name]
        with closing(Engine()) as engine:
            if (image := engine.built_image()) and images.built(engine, image, layers):
                return Finding(part, f"ready for {agent}")
    except NoEngine:
        return Finding(part, "needs Docker")
    except BenchError as error:
        return Finding(part, "unusable", str(error))
    remedy = f"outcome-bench preflight --agent {agent} --model script/git --arms {arm.name},none"
    return Finding(part, "installs on first use", remedy)


def _arm(name: str) -> Finding:
    part = f"arm {name}"
    try:
        arm = load_arm(name)
    except InputError as error:
        return Finding(part, "unreadable", str(error))
    if arm.plugin:
        return _plugin(arm, arm.plugin)
    if not arm.memory or is_installed(arm.memory):
        return Finding(part, "ready")
    if (install := arm.memory.settings.install) and install.npm and not shutil.which("npm"):
        return Finding(part, "needs Node.js", _install("npm", "node"))
    return Finding(part, "installs on first use", f"outcome-bench preflight --arms {name},none")
