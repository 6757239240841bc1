"""The order of a life's tasks, and what lies in the past at each of its steps."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate

from outcome_bench.corpus.history.repository import Repository
from outcome_bench.corpus.sources import Sources
from outcome_bench.corpus.timeline import Span, Timeline
from outcome_bench.errors import InputError
from outcome_bench.memory.sources.protocol import Course, Stop
from outcome_bench.memory.sources.stretches import Stretch, earlier_steps
from outcome_bench.records import Life, Task, WrittenSession

log = logging.getLogger(__name__)


def arranged(
    tasks: Sequence[Task],
    corpora: Mapping[str, Sources],
    life: Life | None,
    revisited: Callable[[Sequence[Task], int], Sequence[Task]],
) -> list[Task]:
    """For a life: in the order of history, with its share of revisits.

    `revisited` gives as many tasks, of which up to so many bring the subject of another back.
    """
    if not life:
        return [task.replace(encounter=None) if task.encounter else task for task in tasks]
    tasks = _in_order(tasks, corpora)
    if wanted := min(round(life.revisit * len(tasks)), len(tasks) // 2):
        tasks = _in_order(revisited(tasks, wanted), corpora)
        _check_revisits(tasks, wanted)
    return tasks


def _check_revisits(tasks: Sequence[Task], wanted: int) -> None:
    found = sum(task.encounter != "first" for task in tasks)
    if not found:
        raise InputError(
            "No subject can come back at a later checkpoint. Give --checkpoints 2 or more, with "
            "mined tasks and a store from before the last commit, or leave out --revisit."
        )
    if found < wanted:
        log.warning("Only %d of the %d revisits that were asked for could be made.", found, wanted)


def _in_order(tasks: Sequence[Task], corpora: Mapping[str, Sources]) -> list[Task]:
    """Each with its encounter. A task stands after all whose checkpoints are in its past."""
    depths = {
        (corpus, checkpoint): len(corpora[corpus].repository.graph(checkpoint))
        for corpus, checkpoint in {(task.corpus, task.checkpoint) for task in tasks}
    }
    names = list(corpora)
    ordered = sorted(tasks, key=lambda t: (names.index(t.corpus), depths[t.corpus, t.checkpoint]))
    for at, earlier in enumerate(earlier_steps(ordered)):
        task = ordered[at].replace(encounter="first", remembered_at=None)
        if earlier is not None:
            before = ordered[earlier]
            encounter = "again" if before.key == task.key else "changed"
            task = task.replace(encounter=encounter, cluster=before.cluster)
        ordered[at] = task
    return ordered


def course(timeline: Timeline, stretch: Stretch, store_at: str | None, life: Life) -> Course:
    sources, solved_by = timeline.withheld.sources, timeline.chronology.solved_by
    repository, tasks = sources.repository, stretch.tasks
    checkpoints = list(dict.fromkeys(task.checkpoint for task in tasks))
    spans = list(_spans(repository, [*filter(None, [store_at]), *checkpoints]))
    if store_at and (not spans[0].commits or spans[0].commits[-1] != store_at):
        raise InputError(
            f"The store was current at {store_at[:7]}, which is not in the past of every task. "
            "Give later tasks, or an older store."
        )
    origin, later = spans[0], spans[1:]
    if not store_at:
        later = [origin._replace(commits=[], after=origin.until), *later]
    by_checkpoint = dict(zip(checkpoints, later, strict=True))

    landed, arrives = [], dict.fromkeys(origin.commits, 0)
    for step, task in enumerate(tasks):
        landed.append(span := by_checkpoint[task.checkpoint])
        arrives |= dict.fromkeys(span.commits, step)
        by_checkpoint[task.checkpoint] = span._replace(commits=[], after=span.until)
    solved: list[list[int]] = [[] for _ in tasks]
    for step, task in enumerate(tasks):
        if task.encounter != "again" and (past_from := arrives.get(solved_by(task))) is not None:
            solved[max(step, past_from - 1)].append(step)
    first = -1 if life.with_history and not store_at else 0
    due = _due(timeline.written, tasks, arrives | dict.fromkeys(origin.commits, first))
    stages = (timeline.of_span(span, due[step]) for step, span in enumerate(landed))
    stops = zip(tasks, stages, earlier_steps(tasks), map(tuple, solved), strict=True)
    end = _first_after(sources, [*checkpoints, *filter(None, map(solved_by, tasks))])
    start = timeline.of_span(origin, due[-1])
    return Course(start, [Stop(*stop) for stop in stops], stretch.number, end)


def _due(
    sessions: Sequence[WrittenSession], tasks: Sequence[Task], arrives: Mapping[str, int]
) -> defaultdict[int, list[WrittenSession]]:
    """By step, with -1 for the history that a life starts from.

    A session comes with its commit, or sooner for a task on a branch that lands later.
    """
    due = defaultdict(list)
    for session in sessions:
        needed = (step for step, task in enumerate(tasks) if session in (task.sessions or ()))
        due[min([arrives.get(session.before, len(tasks)), *needed])].append(session)
    return due


def _first_after(sources: Sources, commits: Sequence[str]) -> str:
    """The last of them or, if some are on another branch, the merge that has them all."""
    graph = sources.repository.graph(sources.corpus.commit)
    if not all(commit in graph for commit in commits):
        return commits[-1]
    last = graph.sorted(commits)[-1]
    is_after_all = all(graph.is_ancestor(commit, last) for commit in commits)
    return last if is_after_all else graph.landing(last)


def _spans(repository: Repository, checkpoints: Sequence[str]) -> Iterator[Span]:
    """A commit counts once it is in the past of a checkpoint and of all later ones.

    So a task on a branch never meets a memory that has seen another branch.
    """
    order = repository.graph(checkpoints[-1]).order
    arrives = dict.fromkeys(order, len(checkpoints) - 1)
    for at in reversed(range(len(checkpoints) - 1)):
        past = repository.graph(checkpoints[at])
        arrives |= {name: at for name in past.order if arrives.get(name) == at + 1}
    commits: list[list[str]] = [[] for _ in checkpoints]
    for name in order:
        commits[arrives[name]].append(name)
    times = [repository.commits[name].time for name in checkpoints]
    cuts = list(accumulate(reversed(times), min))[::-1]
    yield from map(Span, checkpoints, commits, [None, *cuts], cuts)
