"""A small Python project whose history has tasks of every family of the changes suite."""

import json
import os

import pytest

from tests.support.command import bench, lines
from tests.support.histories import History
from tests.support.sharing import link_downloads, shared

TASKS = 8
RECENTLY = 1_760_000_000
"""An older commit would get an older Python or Node.js, which is one more download."""
WORDS = ("double", "triple", "halve", "negate", "square")


def _total(signature, line):
    return {"till/price.py": f"def total({signature}):\n    return {line}\n"}


def till(path):
    """`marks` has each commit by a word."""
    history = History(path)
    history.clock = RECENTLY
    marks, tests = history.marks, "from till.price import total\n"

    def price(mark, message, code, test):
        nonlocal tests
        tests += f"\n\ndef test_{mark}():\n    assert {test}\n"
        marks[mark] = history.commit(message, code | {"tests/test_price.py": tests})

    project = {
        "pyproject.toml": '[project]\nname = "till"\nversion = "1"\n',
        "till/__init__.py": "",
    }
    price("sum", "Start", project | _total("prices", "sum(map(int, prices))"), "total([1, 2]) == 3")
    price(
        "refunds",
        "Leave refunds out of the total",
        _total("prices", "sum(p for p in prices if p > 0)"),
        "total([5, -2]) == 5",
    )
    price(
        "texts",
        "Accept prices as texts again\n\nIt is now\n\n    return sum(int(p) for p in prices if int(p) > 0)",
        _total("prices", "sum(int(p) for p in prices if int(p) > 0)"),
        'total(["3"]) == 3',
    )
    price(
        "floor",
        "Allow a floor",
        _total("prices, *, floor: int = 0", "sum(int(p) for p in prices if int(p) > floor)"),
        "total([1, 5], floor=2) == 5",
    )
    for factor, word in enumerate(WORDS, 2):
        marks[word] = history.commit(
            f"Add a way to {word}",
            {
                f"till/{word}.py": f"def {word}_it(amount):\n    return amount * {factor} + 0\n",
                f"tests/test_{word}.py": (
                    f"from till.{word} import {word}_it\n\n\n"
                    f"def test_{word}():\n    assert {word}_it(1) == {factor}\n"
                    f"    assert {word}_it(2) == {2 * factor}\n"
                ),
            },
        )
    price("empty", "Tidy", {"till/__init__.py": "# A till.\n"}, "total([]) == 0")
    history.commit("Describe it", {"README.md": "A till.\n"})
    return history


class Till:
    def __init__(self, folder):
        self.path, self.file, self.cache = folder / "till", folder / "tasks.jsonl", folder / "cache"
        self.marks, self.said = json.loads((folder / "mined.json").read_text())
        by_commit = {task["key"]["commit"]: task for task in lines(self.file)}
        self.tasks = {word: by_commit[c] for word, c in self.marks.items() if c in by_commit}


def _mine(folder):
    history = till(folder / "till")
    link_downloads(folder / "cache/outcome-bench")
    done = bench(
        *("mine", "--suite", "changes", "--repo", history.path, "--all"),
        *("--out", folder / "tasks.jsonl"),
        env=os.environ | {"OUTCOME_BENCH_CACHE": str(folder / "cache")},
    )
    (folder / "mined.json").write_text(json.dumps([history.marks, done.stdout]))


@pytest.fixture(scope="session")
def mined(engine, tmp_path_factory, scrubbed_environment):
    """Tests must not change it."""
    return Till(shared(tmp_path_factory, "mined", _mine))
