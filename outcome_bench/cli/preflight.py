"""`outcome-bench preflight`. Its flags are those of `run`."""

from outcome_bench import api
from outcome_bench.base.text import printable
from outcome_bench.errors import BenchError

HELP = """Check the harness and project the cost of a run, free of charge. Takes the flags of run.

\b
outcome-bench preflight --tasks standard --model openai/gpt-6.2-sol --pilot runs/3f9c2a71b0de
"""


def check(options: "api.Options") -> None:
    found = api.preflight(options)
    for line in (*found.lines(), *(f"Problem    {problem}" for problem in found.problems)):
        print(printable(line))
    if found.problems:
        raise BenchError("Preflight failed: a paid run would be refused.")
