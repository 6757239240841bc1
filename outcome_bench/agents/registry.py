"""The agents that `--agent` can name."""

from outcome_bench.agents.protocol import Agent
from outcome_bench.registry import Registry

AGENTS: Registry[Agent] = Registry(
    "agent",
    "outcome_bench.agents",
    Agent,
    {"builtin": "outcome_bench.agents.builtin.agent:BuiltinAgent"},
)
