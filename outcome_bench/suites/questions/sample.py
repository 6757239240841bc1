"""The questions of a run, or of a task file that is to be written."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from outcome_bench.base.record import digest
from outcome_bench.base.text import count
from outcome_bench.corpus import corpora
from outcome_bench.corpus.corpora import CorpusChoice
from outcome_bench.corpus.sources import Sources
from outcome_bench.errors import InputError
from outcome_bench.records import Life, Task, TaskSet
from outcome_bench.suites.choices import TaskChoice
from outcome_bench.suites.parts import Mined
from outcome_bench.suites.questions.families import family_named
from outcome_bench.suites.questions.mining import grid, mine, require_tasks
from outcome_bench.suites.questions.revisits import Revisits
from outcome_bench.suites.questions.verify import checked
from outcome_bench.suites.repositories.courses import arranged
from outcome_bench.suites.repositories.opening import Inputs
from outcome_bench.suites.tasks.sets import chosen_task_set, task_source

log = logging.getLogger(__name__)

_DRAWN_FOR_A_CHANGE = 8


@dataclass(frozen=True)
class Sample:
    corpora: Mapping[str, Sources]
    task_set: TaskSet
    since: date | None
    life: Life | None
    stores_at: Sequence[str]
    """Where stores were current. Without them, checkpoints are spread evenly."""
    is_held: Callable[[Task], bool] = lambda task: False
    """Whether one of those stores has a task's answer."""
    given: Sequence[Task] = ()

    @classmethod
    def of(cls, inputs: Inputs) -> "Sample":
        """Its families must exist."""
        for name in () if inputs.given else inputs.task_set.families:
            family_named(name)
        repositories, holdings = inputs.repositories, inputs.repositories.holdings
        return cls(
            repositories.corpora,
            inputs.task_set,
            inputs.since,
            repositories.life,
            holdings.commits,
            holdings.has_lived,
            inputs.given,
        )

    def tasks(self) -> list[Task]:
        for problem in checked(self.given, self.corpora).problems:
            raise InputError(
                f'{problem}. Mine it again, or set "proven" to false to run it as your own.'
            )
        return arranged(self.given or self._drawn(), self.corpora, self.life, self._revisited)

    def _drawn(self) -> Sequence[Task]:
        sources = list(self.corpora.values())
        checkpoints = self._grid(sources[0]) if self.life and self.stores_at else self.stores_at
        mined = mine(sources, self.task_set, self.since, checkpoints, self.is_held)
        require_tasks(mined, sources)
        found = Counter(task.family for task in mined.tasks)
        families = ", ".join(f"{found[name]} {name}" for name in mined.skipped)
        log.info("Found %s: %s.", count(len(mined.tasks), "task"), families)
        return mined.tasks

    def _revisited(self, tasks: Sequence[Task], wanted: int) -> Sequence[Task]:
        seed, sources = self.task_set.seed, list(self.corpora.values())
        at_the_end = self.task_set.replace(checkpoints=1, count=_DRAWN_FOR_A_CHANGE * wanted)
        changes = (
            () if self.given else mine(sources, at_the_end, self.since, (), self.is_held).tasks
        )
        grids = {name: self._grid(each) for name, each in self.corpora.items()}
        pool = sorted(tasks, key=lambda task: digest(seed, task.id))
        start = next(iter(self.stores_at), None)
        return Revisits(self.corpora, grids, seed).among(pool, changes, wanted, start)

    def _grid(self, sources: Sources) -> list[str]:
        """A life's checkpoints: spread along all history, or along what came after its store."""
        graph = sources.repository.graph(sources.corpus.commit)
        line = graph.line
        for start in self.stores_at[:1]:
            line = line[line.index(graph.landing(start)) :] if start in graph else [start]
        return grid(line, self.task_set.checkpoints)


def for_a_file(
    where: CorpusChoice, choice: TaskChoice, usual: str, everything_in: Sequence[str] = ()
) -> Mined:
    """A sample, or all that can be proven: in these families, unless `choice` names others."""
    task_set = chosen_task_set(choice, task_source(choice.name or usual))
    if not (choice.name or choice.checkpoints):
        task_set = task_set.replace(checkpoints=1)
    if everything_in:
        families = task_set.families if choice.name or choice.families else tuple(everything_in)
        task_set = task_set.replace(count=None, families=families)
    for name in task_set.families:
        family_named(name)
    with corpora.opened(corpora.find_places(where)) as sources:
        mined = mine(list(sources.values()), task_set, choice.since)
        require_tasks(mined, list(sources.values()))
    return mined
