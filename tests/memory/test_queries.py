"""What a memory is asked, and the warning when it finds little."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from outcome_bench.memory.protocol import Opening
from outcome_bench.memory.session import open_memory
from outcome_bench.setup.loading import load_arm
from tests.support.arms import bare_arm
from tests.support.command import run

ECHO = """
class Echo:
    def __init__(self, state): pass
    def ingest(self, episode): return True
    def recall(self, query): return f"asked: {query}"
"""
TWO_NAMES = "What is the default of `wait` in `Till.open`? Give the commit."


@pytest.mark.parametrize(
    ("setting", "question", "asked"),
    [
        ("", TWO_NAMES, TWO_NAMES),
        ('query = "{quoted}"', TWO_NAMES, "wait Till.open"),
        ('query = "{quoted}"', "Where did Ann go in May?", "Where did Ann go in May?"),
        ('query = "{topic}"', TWO_NAMES, "wait"),
    ],
)
def test_a_class_is_pushed_the_form_of_the_question_that_it_asks_for(setting, question, asked):
    Path("echo.py").write_text(ECHO)
    Path("echo.toml").write_text(f'[python]\nclass = "echo.py:Echo"\n{setting}')
    opening = Opening(Path("nothing"), datetime.now(UTC))
    with open_memory(load_arm("echo.toml").memory, opening) as memory:
        assert memory.push(question) == f"asked: {asked}"


@pytest.mark.parametrize("name", ["cortex", "cortex-postgres", "mem0", "cognitive-memory"])
def test_a_shipped_search_by_meaning_gets_what_the_baseline_searches_for(name):
    arm = load_arm(name).memory.settings
    assert (arm.mcp.search.arguments["query"] if arm.mcp else arm.python.query) == "{quoted}"


def test_a_memory_that_finds_little_of_what_it_stored_gets_a_warning(sample, caplog):
    usual = {"families": "introduced", "limit": 1, "repeats": 1}
    run(sample, arms=bare_arm(), **usual)
    assert "gave back" not in caplog.text
    run(sample, arms=bare_arm("stuck"), out="stuck", **usual)
    assert "10 episodes by their subject lines, bare gave back 1 " in caplog.text
