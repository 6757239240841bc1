"""The sources, by the label that a run's design gives an arm."""

from outcome_bench.memory.sources.contained import ContainedGenuine, ContainedReplay
from outcome_bench.memory.sources.experience import ContainedExperience, Experience
from outcome_bench.memory.sources.genuine import Genuine
from outcome_bench.memory.sources.protocol import MemorySource
from outcome_bench.memory.sources.replay import Replay
from outcome_bench.records import SourceLabel

SOURCES: dict[SourceLabel, type[MemorySource]] = {
    Replay.label: Replay,
    Genuine.label: Genuine,
    Experience.label: Experience,
}
CONTAINED: dict[SourceLabel, type[MemorySource]] = {
    Replay.label: ContainedReplay,
    Genuine.label: ContainedGenuine,
    Experience.label: ContainedExperience,
}
"""The same, for a plugin."""


def source_for(*, has_store: bool, lives: bool = False) -> type[MemorySource]:
    """The one that the options ask for."""
    return Experience if lives else Genuine if has_store else Replay
