"""`outcome-bench doctor`."""

from outcome_bench import api
from outcome_bench.base.text import printable
from outcome_bench.errors import BenchError


def doctor() -> None:
    """Say what this machine has, and the command that mends each gap."""
    findings = api.doctor()
    width = max(len(finding.part) for finding in findings)
    for part, state, remedy in findings:
        print(printable(f"{part:{width}}  {state}" + (f": {remedy}" if remedy else "")))
    if findings[0].remedy:
        raise BenchError("Nothing works without git.")
