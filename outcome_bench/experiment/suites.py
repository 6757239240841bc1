"""Opens the suite that a user named, and gives its part of the design."""

import functools
import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

from outcome_bench import catalog
from outcome_bench.design import Design, TaskSet
from outcome_bench.errors import InputError, unknown
from outcome_bench.experiment import corpora
from outcome_bench.experiment.corpora import Place
from outcome_bench.experiment.options import Options
from outcome_bench.experiment.stores import Stores, check_checkpoints, find_stores
from outcome_bench.files import file_sha256, tree_sha256
from outcome_bench.memory.arm import Arm
from outcome_bench.records import Episode, Task, digest
from outcome_bench.store.run_dir import tasks_sha256
from outcome_bench.suites.continuity.suite import ContinuitySuite
from outcome_bench.suites.git.sources import Sources
from outcome_bench.suites.git.suite import GitSuite
from outcome_bench.suites.locomo import data
from outcome_bench.suites.locomo.suite import LocomoSuite
from outcome_bench.suites.protocol import Suite
from outcome_bench.suites.sessions import RULES, Sessions, read_sessions
from outcome_bench.suites.task_file import is_task_set, read_tasks
from outcome_bench.text import count

log = logging.getLogger(__name__)

_ONLY_FOR = {
    **dict.fromkeys(
        ("repo", "corpus", "rev", "store", "transcripts", "since", "history"), ("git", "continuity")
    ),
    **dict.fromkeys(("packs", "ablate"), ("continuity",)),
    **dict.fromkeys(("judge",), ("git", "locomo")),
    "checkpoints": ("git",),
    "data": ("locomo",),
}


class Opened(NamedTuple):
    suite: Suite
    design: dict[str, Any]
    stores: Stores
    repositories: dict[str, str]


def open_suite(
    options: Options, arms: list[Arm], stack: ExitStack, earlier: Design | None = None
) -> Opened:
    for name in options.model_dump(exclude_defaults=True).keys() & _ONLY_FOR.keys():
        if options.suite not in _ONLY_FOR[name]:
            raise InputError(f"--{name} is not for the {options.suite} suite. Leave it out.")
    return _OPENERS[options.suite](options, arms, stack, earlier)


def _locomo(options: Options, arms: list[Arm], stack: ExitStack, earlier: Design | None) -> Opened:
    source = corpora.task_source(options, "locomo")
    task_set = _as_begun(source, earlier) or corpora.chosen_task_set(options, source)
    path = options.data or data.downloaded()
    suite = LocomoSuite(task_set, data.load(path))
    return Opened(suite, {"corpora": (), "task_set": task_set, "data": file_sha256(path)}, {}, {})


def _history(options: Options, arms: list[Arm], stack: ExitStack, earlier: Design | None) -> Opened:
    """The git suite, or the continuity suite, which is built on it."""
    kind, usual = (
        (ContinuitySuite, "continuity") if options.suite == "continuity" else (GitSuite, "smoke")
    )
    source = corpora.task_source(options, usual)
    given = [] if is_task_set(source) else _tasks_of_file(options, source)
    source = source if not given else corpora.task_source(Options(), usual)
    task_set = _as_begun(source, earlier) or _task_set(options, source, given)
    places = corpora.find_places(options, given)
    if earlier:  # Its folder may have another name by now.
        places = [
            Place(c, place.location) for c, place in zip(earlier.corpora, places, strict=True)
        ]
    stores = find_stores(options, arms, places)
    given = corpora.placed(given, places)
    check_checkpoints(given, stores)
    commits = list(next(iter(stores.values()), ()))
    sources = stack.enter_context(corpora.opened(places, given, commits))
    given = _since(corpora.dated(given, sources), options)[: options.limit]
    sessions, sessions_hash = _sessions(options, places, sources, earlier)
    if options.packs and not options.packs.is_dir():
        raise InputError(f"--packs needs a folder, and {options.packs} is not one.")
    design = {
        "corpora": tuple(place.corpus for place in places),
        "task_set": task_set,
        "task_file": tasks_sha256(given) if given else None,
        "transcripts": sessions_hash,
        "data": tree_sha256(options.packs) if options.packs else None,
    }
    suite = kind(
        sources, task_set, options.since, commits, options.history == "full", given, sessions
    )
    return Opened(
        suite, design, stores, {place.corpus.name: str(place.location.root) for place in places}
    )


def _as_begun(source: Path, earlier: Design | None) -> TaskSet | None:
    """A shipped task set may change with a release, which must not strand a run."""
    return earlier.task_set if earlier and source.parent == catalog.shipped("tasks") else None


def _task_set(options: Options, source: Path, given: list[Task]) -> TaskSet:
    task_set = corpora.chosen_task_set(options, source)
    if given:
        task_set = task_set.replace(
            families=tuple(dict.fromkeys(t.family for t in given)), count=options.limit
        )
    else:
        corpora.check_families(task_set)
    if options.suite == "continuity" and (
        task_set.families != ("continuity",) or not all(t.proven for t in given)
    ):
        raise InputError(
            "The continuity suite runs only mined tasks of the family continuity. Use --tasks continuity."
        )
    if options.suite == "git" and "continuity" in task_set.families:
        raise InputError("Tasks of the family continuity need --suite continuity.")
    return task_set


def _tasks_of_file(options: Options, path: Path) -> list[Task]:
    if options.checkpoints:
        raise InputError(
            f"The tasks in {path} have their own checkpoints. Leave out --checkpoints."
        )
    tasks = read_tasks(path)
    families = dict.fromkeys(task.family for task in tasks)
    for name in options.families:
        if name not in families:
            raise unknown(f"family in {path}:", name, families)
    return [task for task in tasks if not options.families or task.family in options.families]


def _since(tasks: list[Task], options: Options) -> list[Task]:
    def is_recent(task: Task) -> bool:
        if not (options.since and task.checkpoint_time) or task.age_days is None:
            return True
        return (task.checkpoint_time - timedelta(task.age_days)).date() >= options.since

    if tasks and not any(map(is_recent, tasks)):
        raise InputError("Every task is from before --since. Give an earlier date.")
    return list(filter(is_recent, tasks))


def _sessions(
    options: Options, places: list[Place], sources: dict[str, Sources], earlier: Design | None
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
        return sessions, episodes, digest(*(episode.id for episode in episodes))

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


_OPENERS: dict[str, Callable[[Options, list[Arm], ExitStack, Design | None], Opened]] = {
    "git": _history,
    "continuity": _history,
    "locomo": _locomo,
}
