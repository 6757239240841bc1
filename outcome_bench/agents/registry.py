"""The agents that `--agent` can name: classes, and files that describe a program."""

from pathlib import Path

from outcome_bench.agents.protocol import Agent
from outcome_bench.base import catalog
from outcome_bench.base.registry import Registry
from outcome_bench.errors import unknown

AGENTS: Registry[Agent] = Registry(
    "agent",
    "outcome_bench.agents",
    Agent,
    {"builtin": "outcome_bench.agents.builtin.agent:BuiltinAgent"},
)


def file_of(name: str) -> Path | None:
    """None for an agent that is a class, which is then known to load."""
    if name in AGENTS.names():
        AGENTS.load(name)
        return None
    if not (name.lower().endswith(".toml") or name in catalog.entries("agents")):
        raise unknown(
            "agent", name, [*AGENTS.names(), *catalog.entries("agents"), "or a .toml file"]
        )
    return catalog.find("agents", name)
