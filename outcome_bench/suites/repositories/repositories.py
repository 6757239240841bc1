"""A run's repositories, as its agents and its memories get to see them."""

from collections.abc import Iterator, Mapping, Sequence

from outcome_bench.corpus.agent_files.of_tasks import AgentFiles
from outcome_bench.corpus.agent_files.withheld import Withheld
from outcome_bench.corpus.chronology import Chronology
from outcome_bench.corpus.sessions.episodes import Sessions
from outcome_bench.corpus.timeline import Timelines
from outcome_bench.corpus.workspaces import Workspaces
from outcome_bench.memory.sources.protocol import Course
from outcome_bench.memory.sources.stretches import stretches
from outcome_bench.records import Life, Task
from outcome_bench.suites.repositories.courses import course
from outcome_bench.suites.repositories.holdings import Holdings


class Repositories:
    def __init__(
        self,
        withheld: Mapping[str, Withheld],
        chronology: Chronology,
        sessions: Sessions,
        holdings: Holdings,
        life: Life | None,
        *,
        full_history: bool,
    ) -> None:
        self.corpora = {name: each.sources for name, each in withheld.items()}
        self.chronology, self.holdings, self.life = chronology, holdings, life
        self.agent_files = AgentFiles(withheld, chronology)
        self.workspaces = Workspaces(withheld, chronology, full_history=full_history)
        self.timelines = Timelines(withheld, sessions, chronology)

    def courses(self, tasks: Sequence[Task]) -> Iterator[Course]:
        assert self.life
        store_at = next(iter(self.holdings.commits), None)
        for stretch in stretches(tasks, self.life.steps):
            timeline = self.timelines.in_corpus(stretch.corpus, tasks)
            yield course(timeline, stretch, store_at, self.life)

    def leaks(self, tasks: Sequence[Task]) -> Iterator[str]:
        """Each way in which an agent could be handed a key. Any of them refuses a paid run."""
        yield from self.workspaces.leaks(tasks)
        yield from self.timelines.leaks(tasks)

    def why_apart(self, task: Task) -> str | None:
        """Why the run must leave the task out of its verdict, if it must. It follows "because"."""
        if task.fields and self.agent_files.withheld[task.corpus].is_subject_of(task):
            return "the question is about a hidden file"
        if task.id in self.holdings.counted:
            return None
        if self.holdings.stores:
            work = self.chronology.unlanded(task, self.corpora[task.corpus].repository)
            if arm := self.holdings.holder(task, work):
                return f"the store of {arm} already holds the answer"
        if self.timelines.gives_away(task):
            return "a session of --transcripts holds the solution"
        return None
