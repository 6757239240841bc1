"""How a kind of task lies in history."""

from datetime import datetime

from outcome_bench.corpus.history.graph import Commit
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.corpus.sessions.unlanded import Unlanded
from outcome_bench.records import Task


class Chronology:
    """That of a question about the past. A task that has work ahead of it needs a subclass."""

    def checked_out(self, task: Task) -> str:
        """The commit that the task's workspace has."""
        return task.checkpoint

    def solved_by(self, task: Task) -> str:
        """The commit from which on the task's solution is in the past."""
        return task.checkpoint

    def unlanded(self, task: Task, repository: Repository) -> Unlanded | None:
        """The work that would give the task away."""
        return None

    def cut_at(self, checkpoint: Commit) -> datetime:
        """The last moment whose sessions belong to a checkpoint's past."""
        return checkpoint.time
