"""The workspace of each task: its commit and that commit's past, without the agent files."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from outcome_bench.corpus.agent_files.withheld import Withheld
from outcome_bench.corpus.chronology import Chronology
from outcome_bench.corpus.history.workspace import objects_outside, workspace
from outcome_bench.records import Task


class Workspaces:
    def __init__(
        self, withheld: Mapping[str, Withheld], chronology: Chronology, *, full_history: bool
    ) -> None:
        @cache  # Checking its seal reads all of it.
        def at(corpus: str, commit: str) -> Path:
            repository, hidden = withheld[corpus].sources.repository, withheld[corpus].files
            return workspace(repository, commit, full_history=full_history, hidden=hidden)

        self._at, self._checked_out = at, chronology.checked_out

    def of(self, task: Task) -> Path:
        return self._at(task.corpus, self._checked_out(task))

    def leaks(self, tasks: Sequence[Task]) -> Iterator[str]:
        for folder, commit in {self.of(task): self._checked_out(task) for task in tasks}.items():
            if later := objects_outside(folder, commit):
                yield (
                    f"The workspace of {commit[:7]} has {len(later)} objects from outside its "
                    "past. Rebuild it with `outcome-bench clean --cache`."
                )
