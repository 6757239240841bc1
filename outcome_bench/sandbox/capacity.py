"""How many trials an engine has room for, and what gives it more."""

import functools
import logging
import math

from outcome_bench.sandbox.allowance import AGENTS
from outcome_bench.sandbox.engine import Facts

log = logging.getLogger(__name__)

NO_LIMITS = "cannot limit a trial's memory"
FOR_LIMITS = "run it as root, or on a system with cgroup v2"

_GB = 1 << 30
_FOR_THE_ENGINE = _GB // 2
_MORE_MEMORY = {
    "docker-desktop": " in Docker Desktop's Settings, under Resources",
    "colima": " with `colima stop; colima start --memory {gigabytes}`",
    "orbstack": " with `orb config set memory_mib {megabytes}`",
}
"""By the name that a virtual machine gives itself."""


def room(engine: Facts) -> int:
    """The jobs that fit even if each uses all that it may."""
    return max(0, engine.memory - _FOR_THE_ENGINE) // AGENTS.memory


def to_fit(engine: Facts, jobs: int) -> str | None:
    """What to change, if so many jobs do not fit."""
    if jobs <= (fitting := room(engine)):
        return None
    size = math.ceil((jobs * AGENTS.memory + _FOR_THE_ENGINE) / _GB)
    how = _MORE_MEMORY.get(engine.machine, "").format(gigabytes=size, megabytes=size << 10)
    fewer = f"use --jobs {fitting}, or " if fitting else ""
    return f"{fewer}give the engine's machine {size} GB{how}"


@functools.cache  # One command starts sandboxes several times.
def warn_of_shortfalls(engine: Facts, jobs: int) -> None:
    """Most trials use far less than they may, so too little room is no reason to refuse."""
    if change := to_fit(engine, jobs):
        has = f"The engine has {engine.memory / _GB:.1f} GB of memory"
        each = f"each job may use {AGENTS.memory // _GB}"
        log.warning("%s, and %s. If trials are lost for lack of it, %s.", has, each, change)
    if not engine.limits_memory:
        log.warning("The engine %s, so one can take all. To mend that, %s.", NO_LIMITS, FOR_LIMITS)
