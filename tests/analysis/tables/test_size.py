"""A table of 100 MB must take under 1 GB. These are smaller, and so are their bounds."""

import json
import subprocess
import sys

import duckdb
import pytest

from outcome_bench import api
from tests.support.platforms import linux_only

# VmHWM, because getrusage would include the process that started this one.
PEAK = """
import json, re
from outcome_bench import api
trials = api.report("trials.csv").trials
print(json.dumps([trials, int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])]))
"""
SHORT_ROWS = "n % 9 AS turns, n % 997 AS tokens, n // 2 % 3 AS family"


def write(rows, more):
    duckdb.execute(
        f"""COPY (SELECT n // 2 AS task, if(n % 2 = 0, 'a', 'none') AS arm,
            if(n = 0, NULL, hash(n) % 2) AS correct, {more} FROM range({rows}) AS t(n)) TO 'trials.csv'"""
    )


@pytest.mark.parametrize(
    ("rows", "more"),
    [(1_500_000, SHORT_ROWS), (40, "if(n = 9, repeat('x', 100_000_000), '') AS log")],
    ids=["many tasks", "one cell of 100 MB"],
)
@linux_only
def test_memory_is_bounded(rows, more):
    write(rows, more)
    done = subprocess.run([sys.executable, "-c", PEAK], capture_output=True, check=True)
    trials, kilobytes = json.loads(done.stdout)
    assert trials == rows
    assert kilobytes < 700_000


def test_a_group_for_each_task_is_left_out_with_a_note():
    write(20_100, "n // 2 AS family")
    found = api.report("trials.csv")
    assert found.slices == ()
    assert "The column family has over 10,000 values" in found.notes[0]
