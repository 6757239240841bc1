"""Work of unknown size erases nothing that a memory declared, and makes the sum a lower bound."""

from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.records.filling import Intake, Spent
from tests.support.arms import bare_arm, opened
from tests.support.command import run
from tests.support.lives import LIFE, trials_of

CLASS = """
class Mine:
    def __init__(self, state):
        self.file = state / "notes"
    def ingest(self, episode):
        if {skips}:
            return False
        with self.file.open("a") as file:
            print(episode.text, file=file)
        return {{"stored": True, "tokens": 120}}
    def consolidate(self):
        return {consolidated}
    def recall(self, query):
        return self.file.read_text() if self.file.exists() else ""
"""


def arms(skips="False", consolidated="{'tokens': 7}"):
    Path("mine.py").write_text(CLASS.format(skips=skips, consolidated=consolidated))
    return "mine.py:Mine,none"


@pytest.mark.parametrize(
    ("parts", "total"),
    [
        ([], (0, 0, None)),
        ([(0, None), (5, 0.5)], (5, 0.5, None)),
        ([(5, None), (7, None)], (12, None, None)),
        ([(0, None), (None, None)], (None, None, None)),
        ([(5, 0.5), (None, None), (7, 0.25)], (12, 0.75, True)),
        ([(5, 0.5), (7, None)], (12, 0.5, True)),
        ([(5, 0.5, True), (7, 0.25)], (12, 0.75, True)),
    ],
)
def test_known_parts_add_up_in_any_order_and_grouping(parts, total):
    for ordered in (parts, parts[::-1]):
        assert Spent.sum(Spent(*part) for part in ordered) == total
        so_far = Intake()
        for part in ordered:
            so_far = so_far.plus(Intake(**Spent(*part)._asdict()))
        assert (so_far.tokens, so_far.cost, so_far.incomplete) == total


@pytest.mark.parametrize(
    ("skips", "tokens", "is_metered"),
    [("False", 15 * 120 + 7, True), ("episode.message.startswith('Hurry')", 14 * 120 + 7, False)],
)
def test_a_filling_counts_all_that_was_declared(sample, skips, tokens, is_metered):
    report = run(sample, arms=arms(skips), families="introduced", limit=1, repeats=1).report
    arm = report.arm("Mine")
    assert report.memories[0].ingestion_tokens == arm.intake_tokens == tokens
    assert arm.is_metered == is_metered


def test_a_step_of_a_life_counts_all_that_was_declared(sample):
    report = run(
        sample, **LIFE, arms=arms(consolidated=None), families="introduced", limit=2
    ).report
    intakes = [trial["life"]["intake"] for trial in trials_of("Mine")]
    assert [(each["tokens"], each["incomplete"]) for each in intakes] == [(120, True)] * 2
    api.export("run", "trials.csv")
    for arm in (report.arm("Mine"), api.report("trials.csv").arm("Mine")):
        assert (arm.intake_tokens, arm.is_metered) == (120, False)
    assert report.arm("none").is_metered


@pytest.mark.parametrize(
    ("said", "tokens"),
    [("{'tokens': 7, 'merged': object()}", 7), ("3", None), ("{'tokens': ['a']}", None)],
)
def test_consolidate_may_declare_tokens_and_return_anything_else(said, tokens):
    with opened(arms(consolidated=said)) as memory:
        assert memory.consolidate() == tokens


def test_a_server_declares_the_tokens_of_consolidating_by_a_pattern():
    names, file = bare_arm(), Path("bare.toml")
    file.write_text(file.read_text() + "\nconsolidate.tokens = '(\\d+) tokens'")
    with opened(names) as memory:
        assert memory.consolidate() == 70
