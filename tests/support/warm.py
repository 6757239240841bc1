"""Imported once, by the process that commands are forked from, so that each starts at once."""

import gc
import importlib

from outcome_bench.base.record import Record

SLOW = (
    "pytest",  # A fork runs the top of the test's own program again.
    "outcome_bench.cli.app",
    "outcome_bench.commands.run",
    "outcome_bench.agents.builtin.agent",
    "outcome_bench.memory.mcp",
    "outcome_bench.models.openai",
    "outcome_bench.report.html",
    "outcome_bench.suites.git.suite",
    "openai.resources.chat",
    "matplotlib.backends.backend_svg",
    "genai_prices.data",
)


def _build(kind):
    for each in kind.__subclasses__():
        each.model_rebuild(raise_errors=False)
        _build(each)


for module in SLOW:
    importlib.import_module(module)
_build(Record)
gc.freeze()
