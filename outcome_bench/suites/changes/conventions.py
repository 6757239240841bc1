"""Gives each task the conventions that apply to it. The real commit decides, before any trial."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence

from outcome_bench.base.progress import track
from outcome_bench.base.text import shorten
from outcome_bench.conventions import telling
from outcome_bench.conventions.checks import Done, tried
from outcome_bench.conventions.observed import RecentChanges, is_usual
from outcome_bench.conventions.rulebook import Rulebook
from outcome_bench.environments.tree import Tree
from outcome_bench.errors import InputError
from outcome_bench.memory.sources.stretches import stretches
from outcome_bench.records import Convention, Task
from outcome_bench.sandbox.protocol import Output
from outcome_bench.suites.changes import patches
from outcome_bench.suites.changes.changing import Changing
from outcome_bench.suites.changes.key import Key

log = logging.getLogger(__name__)


def with_conventions(tasks: Sequence[Task], rulebook: Rulebook, suite: Changing) -> list[Task]:
    """`tasks` are in their final order, which this keeps."""
    found = {
        task.id: task
        for number, corpus in enumerate(suite.laboratories)
        if (own := [task for task in tasks if task.corpus == corpus])
        for task in _of_corpus(own, rulebook, suite, suite.inputs.task_set.seed + number)
    }
    applied = {each.name for task in found.values() for each in task.conventions or ()}
    if not applied:
        raise InputError(
            "No convention applies to any task. `outcome-bench conventions` lists the habits of a "
            "repository, and says how many changes each of your own applies to."
        )
    for each in (each for each in rulebook.own if each.name not in applied):
        log.warning("The convention %s applies to no task. Check its `paths`.", each.name)
    return [found[task.id] for task in tasks]


def _of_corpus(
    tasks: Sequence[Task], rulebook: Rulebook, suite: Changing, draw: int
) -> Iterator[Task]:
    repository, life = suite.laboratories[tasks[0].corpus].repository, suite.repositories.life
    past, faced = RecentChanges(repository), []
    with track("Finding conventions", len(tasks)) as advance:
        for task in tasks:
            commit, tree = Done.of(patches.readable(_real(task))), Tree(repository, task.checkpoint)
            conventions = tuple(rulebook.faced(commit, tree, past, draw))
            # The commits that came before a change say nothing of these.
            evidence = tuple(each.id for each in task.current_sessions)
            faced.append(task.replace(conventions=conventions, evidence=evidence))
            advance()
    faced = _with_commands_tried(_without_the_rare(faced), suite)
    if life:
        for stretch in stretches(faced, life.steps):
            yield from telling.in_a_life(stretch.tasks, draw)
    elif suite.inputs.stores and not rulebook.has_team:
        yield from faced  # The question is then what the user's own store has heard of them.
    else:
        yield from telling.in_sessions(faced, repository, draw)


def _real(task: Task) -> str:
    key = Key.of(task)
    return key.patch + key.test_patch


def _without_the_rare(tasks: Sequence[Task]) -> list[Task]:
    """A team does not settle what most changes never meet. A habit that drifted keeps one form."""
    found = [each for task in tasks for each in task.conventions or ()]
    uses, forms = Counter(c.name for c in found), Counter((c.name, c.say) for c in found)
    usual = dict(form for form, _ in reversed(forms.most_common()))

    def stays(each: Convention) -> bool:
        return 2 * uses[each.name] >= len(tasks) if each.options else each.say == usual[each.name]

    return [
        task.replace(conventions=tuple(filter(stays, task.conventions or ()))) for task in tasks
    ]


def _with_commands_tried(tasks: list[Task], suite: Changing) -> list[Task]:
    """Where the real commit fails a `run`, its tool may be missing, or the tree already at fault."""
    trials = [(task, each) for task in tasks for each in task.conventions or () if each.check.run]
    if not trials:
        return tasks
    containers = suite.laboratories[tasks[0].corpus].containers
    places = {}
    for task, _ in trials:
        spec, lacking = suite.sandbox(task), suite.repositories.agent_files.lacking(task)
        places[task.id] = spec.for_scoring.replace(
            workspace=lacking.whole if lacking else spec.workspace
        )

    def outcome(pair: tuple[Task, Convention]) -> Output:
        task, run = pair[0], str(pair[1].check.run)
        return tried(run, patches.as_bytes(_real(task)), containers(), places[task.id])

    by_name: dict[str, dict[str, Output]] = {}
    with containers.threads() as pool, track("Trying conventions", len(trials)) as advance:
        for (task, each), output in zip(trials, pool.map(outcome, trials), strict=True):
            by_name.setdefault(each.name, {})[task.id] = output
            advance()
    origins = {each.name: each.origin for _, each in trials}
    passed = {name: _passed(name, origins[name] == "own", by_name[name]) for name in by_name}

    def left(task: Task) -> Iterator[Convention]:
        return (c for c in task.conventions or () if not c.check.run or task.id in passed[c.name])

    return [task.replace(conventions=tuple(left(task))) for task in tasks]


def _passed(name: str, is_own: bool, outputs: dict[str, Output]) -> list[str]:
    """The tasks to which it applies. A habit has to be usual."""
    passed = [task for task, output in outputs.items() if not output.status]
    if len(passed) == len(outputs):
        return passed
    failed = next(output for output in outputs.values() if output.status)
    said = shorten(" ".join(failed.text.split()), 300) or "nothing"
    failure = (
        f"The command of the convention {name} fails on the real commits of "
        f"{len(outputs) - len(passed)} of {len(outputs)} tasks"
    )
    ending = f"It ended with status {failed.status}, and said: {said}"
    if is_own and not passed:
        raise InputError(
            f"{failure}, so it cannot pass. Mend it, or install its tool under [environment] in a "
            f"corpus file. {ending}"
        )
    applies = is_own or is_usual(len(passed), len(outputs))
    log.info("%s, and applies to %s. %s", failure, "the others" if applies else "none", ending)
    return passed if applies else []
