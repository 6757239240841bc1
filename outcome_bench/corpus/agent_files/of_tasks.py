"""The agent files as each task finds them: what its checkpoint had, and its workspace lacks."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from outcome_bench.base.text import count, shorten
from outcome_bench.corpus.agent_files import committed
from outcome_bench.corpus.agent_files.instruction_file import InstructionFile
from outcome_bench.corpus.agent_files.instructions import AtCheckpoint, Hindsight
from outcome_bench.corpus.agent_files.withheld import Withheld
from outcome_bench.corpus.chronology import Chronology
from outcome_bench.corpus.history.workspace import Content, workspace
from outcome_bench.records import Task

log = logging.getLogger(__name__)


class Lacking(NamedTuple):
    """The agent files of a task's commit."""

    paths: tuple[str, ...]
    whole: Path
    """A checkout that has them, as for tests that read them. No agent works in it."""


@dataclass(frozen=True)
class AgentFiles:
    withheld: Mapping[str, Withheld]
    """By corpus."""
    chronology: Chronology

    def instruction_file(self, task: Task, first: str | None = None) -> InstructionFile | None:
        """The repository's own at the checkpoint. `first` is the name that the agent looks for."""
        return self.withheld[task.corpus].at(task.checkpoint).own_file(first)

    def committed(self, task: Task) -> tuple[AtCheckpoint, dict[str, Content]]:
        """The checkpoint, and all the agent files that it had."""
        withheld = self.withheld[task.corpus]
        return withheld.at(task.checkpoint), dict(withheld.committed_at(task.checkpoint))

    def folder(self, task: Task) -> Path:
        return self.withheld[task.corpus].root

    def had(self, task: Task, data: bytes) -> bool:
        return self.withheld[task.corpus].at(task.checkpoint).has_saved(data)

    def as_found(self, file: InstructionFile, task: Task) -> InstructionFile:
        """The user's own, with what it imports of the project as the task's workspace has that."""
        return self.withheld[task.corpus].as_found(file, self.chronology.checked_out(task))

    def hindsight(self, text: str, task: Task) -> Hindsight:
        withheld = self.withheld[task.corpus]
        return withheld.at(task.checkpoint).hindsight(text, withheld.files.versions)

    def paths(self, task: Task) -> Collection[str]:
        """What must be taken out of its solution, before an arm is shown that."""
        return self.withheld[task.corpus].paths

    def lacking(self, task: Task) -> Lacking | None:
        withheld, commit = self.withheld[task.corpus], self.chronology.checked_out(task)
        there = withheld.at(commit).paths if withheld.paths else ()
        if not (paths := tuple(path for path in there if path in withheld.paths)):
            return None
        return Lacking(paths, workspace(withheld.sources.repository, commit, full_history=False))

    def caveats(self, tasks: Sequence[Task]) -> Iterator[str]:
        """They are published, so they name only what agents' makers have named."""
        if paths := sorted(path for each in self.withheld.values() for path in each.files.versions):
            log.info("Hidden from every arm: %s.", shorten(", ".join(paths), 1000))
            kinds = Counter(map(committed.known_as, paths))
            others = kinds.pop(None, 0)
            names = [f"{name} ({n})" if n > 1 else str(name) for name, n in kinds.items()]
            names += [f"{count(others, 'file')} of instructions under other names"] * bool(others)
            yield (
                f"Every arm's workspace and episodes lacked {count(len(paths), 'file')} that the "
                f"repository has had for coding agents: {', '.join(names)}."
            )
        if pointing := sum(self.withheld[task.corpus].holds_evidence(task) for task in tasks):
            yield (
                f"The evidence of {pointing} of {count(len(tasks), 'task')} is in a hidden file or a "
                "change to one, which no memory or tool could show."
            )
