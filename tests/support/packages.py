"""Installs a file like outside.py as another package, with a suite and an agent."""

import os
import shutil

from tests.support.provider import says

ENTRY_POINTS = """
[outcome_bench.suites]
lockers = gym:Lockers
[outcome_bench.agents]
last-word = gym:LastWord
"""


def outside_package(source, site):
    """The environment in which it is installed."""
    (info := site / "gym-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: gym\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    shutil.copy(source, site / "gym.py")
    return os.environ | {"PYTHONPATH": str(site)}


def echo(request):
    return says(request["messages"][-1]["content"])
