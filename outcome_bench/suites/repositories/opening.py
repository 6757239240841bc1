"""What a suite on git history is given: corpora, a task set or tasks, stores and transcripts."""

import functools
import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from outcome_bench.base.record import digest
from outcome_bench.base.text import count
from outcome_bench.corpus import corpora
from outcome_bench.corpus.corpora import Place
from outcome_bench.corpus.sessions import RULES, Sessions, read_sessions
from outcome_bench.corpus.sources import Sources
from outcome_bench.errors import InputError, unknown
from outcome_bench.memory.arm import Arm
from outcome_bench.records.design import Design, TaskSet
from outcome_bench.records.episodes import Episode
from outcome_bench.records.tasks import Task
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.options import RunOptions
from outcome_bench.suites.protocol import Stores
from outcome_bench.suites.repositories.holdings import Holdings
from outcome_bench.suites.repositories.stores import check_checkpoints, current_at, find_stores
from outcome_bench.suites.tasks.files import is_task_set, read_tasks
from outcome_bench.suites.tasks.sets import as_begun, chosen_task_set, task_source

log = logging.getLogger(__name__)

_CHECKPOINTS_OF_A_LIFE = 4


class Inputs(NamedTuple):
    corpora: dict[str, Sources]
    task_set: TaskSet
    given: list[Task]
    """The tasks of a task file."""
    stores: Stores
    sessions: Sessions
    sessions_sha256: str | None
    repositories: dict[str, str]
    holdings: Holdings


def read_inputs(
    options: RunOptions,
    arms: Sequence[Arm],
    stack: ExitStack,
    earlier: Design | None,
    usual: str,
    read: Callable[[Path], list[Task]] = read_tasks,
) -> Inputs:
    """`usual` is the task set that serves without --tasks, and gives a task file its repeats."""
    source = task_source(options, usual)
    given = [] if is_task_set(source) else _tasks_of_file(options, source, read)
    source = task_source(RunOptions(), usual) if given else source
    task_set = as_begun(source, earlier) or _task_set(options, source, given)
    places = corpora.find_places(options, given)
    if earlier:  # Its folder may have another name by now.
        places = [Place(c, p.location) for c, p in zip(earlier.corpora, places, strict=True)]
    stores = find_stores(options, arms, places)
    given = corpora.placed(given, places)
    if not options.life:
        check_checkpoints(given, stores)
    sources = stack.enter_context(corpora.opened(places, given, current_at(stores)))
    return Inputs(
        sources,
        task_set,
        _since(corpora.dated(given, sources), options)[: options.limit],
        stores,
        *_sessions(options, places, sources, earlier),
        {place.corpus.name: str(place.location.root) for place in places},
        Holdings.of(stores, RunDir(options.out) if earlier and options.out else None),
    )


def _task_set(options: RunOptions, source: Path, given: list[Task]) -> TaskSet:
    task_set = chosen_task_set(options, source)
    if options.life and not options.checkpoints:
        task_set = task_set.replace(checkpoints=max(task_set.checkpoints, _CHECKPOINTS_OF_A_LIFE))
    if not given:
        return task_set
    families = tuple(dict.fromkeys(task.family for task in given))
    return task_set.replace(families=families, count=options.limit)


def _tasks_of_file(
    options: RunOptions, path: Path, read: Callable[[Path], list[Task]]
) -> list[Task]:
    if options.checkpoints:
        raise InputError(
            f"The tasks in {path} have their own checkpoints. Leave out --checkpoints."
        )
    tasks = read(path)
    families = dict.fromkeys(task.family for task in tasks)
    for name in options.families:
        if name not in families:
            raise unknown(f"family in {path}:", name, families)
    return [task for task in tasks if not options.families or task.family in options.families]


def _since(tasks: list[Task], options: RunOptions) -> list[Task]:
    def is_recent(task: Task) -> bool:
        if not (options.since and task.checkpoint_time) or task.age_days is None:
            return True
        return (task.checkpoint_time - timedelta(task.age_days)).date() >= options.since

    if tasks and not any(map(is_recent, tasks)):
        raise InputError("Every task is from before --since. Give an earlier date.")
    return list(filter(is_recent, tasks))


def _sessions(
    options: RunOptions, places: list[Place], sources: dict[str, Sources], earlier: Design | None
) -> tuple[Sessions, str | None]:
    if not options.transcripts:
        return Sessions(), None
    if len(places) > 1:
        raise InputError("--transcripts belong to one repository. Give one corpus.")
    place = places[0]
    commit = sources[place.corpus.name].repository.commits[place.corpus.commit]
    folder, cwd = options.transcripts.expanduser(), options.transcripts_cwd or place.location.root

    @functools.cache
    def read(rules: int) -> tuple[Sessions, list[Episode], str]:
        sessions = read_sessions(folder, cwd, rules)
        # Only what precedes the commit is hashed, so a folder that keeps growing still resumes.
        episodes = sessions.episodes(None, commit.time)
        hashed = [*(episode.id for episode in episodes), *["searched"] * sessions.is_searched]
        return sessions, episodes, digest(*hashed)

    def began_with(rules: int) -> bool:
        with suppress(InputError):
            return bool(earlier and earlier.transcripts == read(rules)[2])
        return False

    sessions, episodes, sha256 = read(next(filter(began_with, range(RULES, 0, -1)), RULES))
    skipped = ", ".join(f"{n} {why}" for why, n in sessions.skipped.most_common()) or "none"
    log.info(
        "Transcripts: %s, with %s up to the last checkpoint. Lines and files skipped: %s.",
        *(count(len(sessions.kept), "session"), count(len(episodes), "episode"), skipped),
    )
    return sessions, sha256
