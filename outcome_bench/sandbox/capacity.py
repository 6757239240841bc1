"""How many trials an engine has room for, and what gives it more."""

from outcome_bench.sandbox.allowance import AGENTS
from outcome_bench.sandbox.engine import Facts

_GB = 1 << 30
_FOR_THE_ENGINE = _GB // 2
_MORE_MEMORY = {
    "docker-desktop": "in Docker Desktop's Settings, under Resources",
    "colima": "with `colima stop; colima start --memory {gigabytes}`",
    "orbstack": "with `orb config set memory_mib {megabytes}`",
}
"""By the name that a virtual machine gives itself."""


def room(engine: Facts) -> int:
    """The jobs that fit even if each uses all that it may."""
    return max(0, engine.memory - _FOR_THE_ENGINE) // AGENTS.memory


def more_memory(engine: Facts, jobs: int) -> str:
    gigabytes = -(-(jobs * AGENTS.memory + _FOR_THE_ENGINE) // _GB)
    how = _MORE_MEMORY.get(engine.machine, "").format(
        gigabytes=gigabytes, megabytes=gigabytes << 10
    )
    return f"give the engine's machine {gigabytes} GB {how}".strip()
