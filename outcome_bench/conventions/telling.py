"""When a team changes its choices and, without a life, the sessions in which conventions are said."""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import timedelta

from outcome_bench.base.record import digest
from outcome_bench.conventions import team
from outcome_bench.conventions.remarks import remark
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.corpus.sessions import written
from outcome_bench.records import Convention, Task, WrittenSession

_FEWEST_TO_REVISE = 4
_REPLIES = (
    "Understood. I will do that from now on.",
    "Noted, for this change and the next ones.",
    "All right, I will keep to that.",
    "Thanks. I have redone it that way.",
)


def in_a_life(tasks: Sequence[Task], draw: int) -> list[Task]:
    """The tasks of one stretch. Its feedback does the telling."""
    return _revised(tasks, {task.id for task in tasks[len(tasks) // 2 :]}, draw)


def in_sessions(tasks: Sequence[Task], repository: Repository, draw: int) -> list[Task]:
    """The tasks of one corpus, each with the sessions that say its conventions.

    A convention is said once, in the past of all that it applies to. A revision is said just before
    the middle task's checkpoint, and so holds for exactly the tasks whose memories have been given it.
    """
    by_depth = sorted(tasks, key=lambda task: len(repository.graph(task.checkpoint)))
    turn = repository.commits[by_depth[len(tasks) // 2].checkpoint]
    later = {task.id for task in tasks if turn.id in repository.graph(task.checkpoint)}
    tasks = _revised(tasks, later, draw)
    again = written.Moment(turn.id, turn.time - timedelta(seconds=1))

    needing = defaultdict(list)
    for task in tasks:
        for each in task.conventions or ():
            needing[remark(_at_first(each))].append(task.checkpoint)
    first: dict[tuple[str, str], WrittenSession] = {}
    for words, checkpoints in needing.items():
        found = repository.git("merge-base", "--octopus", *checkpoints, passing=(0, 1))
        bases = {checkpoint: found.decode().strip() or checkpoint for checkpoint in checkpoints}
        for base in set(bases.values()):  # Only unrelated histories have more than one.
            (moment,) = written.moments(repository.graph(base), random.Random(digest(words, draw)))
            if not later.issuperset(task.id for task in tasks if task.checkpoint in bases):
                # Dates need not follow ancestry, and a revision must read as the later.
                moment = moment._replace(time=min(moment.time, again.time - timedelta(days=1)))
            session = _session(moment, words)
            first |= {(words, each): session for each in bases if bases[each] == base}

    def told(task: Task) -> Task:
        conventions = []
        for each in task.conventions or ():
            said = first[remark(_at_first(each)), task.checkpoint]
            current, outdated = (
                (_session(again, remark(each)), [said]) if each.outdated else (said, [])
            )
            task = written.with_sessions(task, [current], outdated)
            old = said.id if outdated else None
            conventions.append(each.replace(evidence=current.id, outdated_evidence=old))
        return task.replace(conventions=tuple(conventions))

    return list(map(told, tasks))


def without_conventions(task: Task) -> Task:
    """For a task from an earlier run's file. Conventions belong to a run, and not to its tasks."""
    if task.conventions is None:
        return task
    said = {name for each in task.conventions for name in (each.evidence, each.outdated_evidence)}
    evidence = tuple(name for name in task.evidence if name not in said)
    return task.replace(
        conventions=None,
        sessions=tuple(each for each in task.sessions or () if each.id not in said) or None,
        evidence=evidence,
        age_days=task.age_days if evidence else None,
    )


def _revised(tasks: Sequence[Task], later: Collection[str], draw: int) -> list[Task]:
    """Only a choice that applies both before and after can be seen to change."""
    before, after = (
        {c.name for t in tasks if (t.id in later) == side for c in t.conventions or () if c.options}
        for side in (False, True)
    )
    names = team.changing(before & after, draw) if len(tasks) >= _FEWEST_TO_REVISE else set()

    def changed(task: Task) -> Task:
        each = (_made(c, draw) if c.name in names else c for c in task.conventions or ())
        return task.replace(conventions=tuple(each))

    return [changed(task) if task.id in later else task for task in tasks]


def _made(convention: Convention, draw: int) -> Convention:
    assert convention.topic
    choice = team.Choice(convention.name, convention.topic, convention.options)
    return choice.made(draw, changed=True).replace(kept_by_commit=convention.kept_by_commit)


def _at_first(convention: Convention) -> Convention:
    former = convention.former
    return convention.replace(say=former.say, outdated=None) if former else convention


def _session(moment: written.Moment, words: str) -> WrittenSession:
    reply = random.Random(words).choice(_REPLIES)
    return moment.session(f"user: {words}\nassistant: {reply}")
