"""The check that a filled memory gives something back."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from outcome_bench.memory.probe import NothingKept
from outcome_bench.memory.sources.replay import replay
from outcome_bench.records import Episode, Stage
from outcome_bench.setup.loading import load_arm

NOW = datetime(2020, 1, 1, tzinfo=UTC)
OLDEST_FIRST = """
class Memory:
    def __init__(self, state):
        self.file = state / "notes"

    def ingest(self, episode):
        with self.file.open("a") as file:
            print(episode.id, file=file)
        return True

    def recall(self, query):
        return "".join(self.file.read_text().splitlines(keepends=True)[:{shown}])
"""


def episode(name):
    return Episode(id=name, kind="commit", time=NOW, message=f"Add {name}")


def probed(sizes, shown):
    """How many episodes were asked for at each stage, of a memory that shows its oldest."""
    Path("oldest.py").write_text(OLDEST_FIRST.format(shown=shown))
    timeline = [
        Stage("shop", f"at{at}", NOW, [f"{at}-{n:03}" for n in range(size)], episode)
        for at, size in enumerate(sizes)
    ]
    snapshots = replay(load_arm("oldest:Memory").memory, "key", timeline)
    return [snapshot.ingestion.probed for snapshot in snapshots]


def test_missing_a_few_new_episodes_among_old_ones_is_poor_retrieval_and_stops_nothing():
    assert probed([3, 1, 9], shown=3) == [3, 0, 0]


def test_a_memory_that_keeps_nothing_after_its_first_checkpoint_stops_the_run():
    with pytest.raises(NothingKept, match="claimed to store 10 episodes"):
        probed([3, 10], shown=3)


def test_of_many_checkpoints_the_first_and_the_three_largest_are_probed():
    assert probed([2, 14, 11, 13, 10, 12], shown=99) == [2, 10, 0, 10, 0, 10]
