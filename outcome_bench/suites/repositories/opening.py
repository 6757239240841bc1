"""Opens what a suite on repositories is given: corpora, a task set or tasks, stores and transcripts."""

import functools
import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from outcome_bench.base.record import digest
from outcome_bench.base.text import count
from outcome_bench.corpus import corpora
from outcome_bench.corpus.agent_files.first_withheld import as_first_withheld
from outcome_bench.corpus.agent_files.withheld import Withheld
from outcome_bench.corpus.chronology import Chronology
from outcome_bench.corpus.corpora import Place
from outcome_bench.corpus.sessions.episodes import Sessions
from outcome_bench.corpus.sessions.folder import RULES, read_sessions
from outcome_bench.corpus.sources import Sources
from outcome_bench.errors import InputError, unknown
from outcome_bench.records import Design, Episode, Task, TaskSet
from outcome_bench.setup.arm import Arm
from outcome_bench.store.run_dir import RunDir, tasks_sha256
from outcome_bench.suites.choices import RepositoryChoice, TaskChoice
from outcome_bench.suites.protocol import Opened, Stores, Suite
from outcome_bench.suites.repositories.holdings import Holdings
from outcome_bench.suites.repositories.repositories import Repositories
from outcome_bench.suites.repositories.stores import check_checkpoints, current_at, find_stores
from outcome_bench.suites.tasks.clusters import clustered
from outcome_bench.suites.tasks.files import is_task_set, read_tasks
from outcome_bench.suites.tasks.sets import as_begun, chosen_task_set, task_source

log = logging.getLogger(__name__)

_CHECKPOINTS_OF_A_LIFE = 4


class Inputs(NamedTuple):
    repositories: Repositories
    task_set: TaskSet
    given: list[Task]
    """The tasks of a task file. Without them, tasks are mined."""
    since: date | None
    stores: Stores
    sessions_sha256: str | None

    def opened(self, suite: Suite, data: str | None = None) -> Opened:
        """`data` stands for all that the suite's own options gave it."""
        sources = self.repositories.corpora.values()
        withheld = self.repositories.agent_files.withheld.values()
        own_paths = [path for each in withheld for path in each.given_paths]
        return Opened(
            suite,
            self.task_set,
            corpora=tuple(each.corpus for each in sources),
            task_file=tasks_sha256(self.given) if self.given else None,
            transcripts=self.sessions_sha256,
            data=data,
            stores=self.stores,
            repositories={each.corpus.name: str(each.repository.location.root) for each in sources},
            hidden=digest(*own_paths) if own_paths else None,
            hides_setup=any(each.files.versions for each in withheld),
            resolves_own_options=True,
        )


def open_inputs(
    choice: RepositoryChoice,
    arms: Sequence[Arm],
    stack: ExitStack,
    earlier: Design | None,
    chronology: Chronology,
    usual: str = "smoke",
    read: Callable[[Path], list[Task]] = read_tasks,
) -> Inputs:
    """`usual` is the task set that serves without --tasks, and gives a task file its repeats."""
    source = task_source(choice.tasks.name or usual)
    given = [] if is_task_set(source) else _tasks_of_file(choice.tasks, source, read)
    source = task_source(usual) if given else source
    task_set = as_begun(source, earlier) or _task_set(choice, source, given)
    places = corpora.find_places(choice.corpora, given)
    if earlier:  # Its folder may have another name by now.
        places = [Place(c, p.location) for c, p in zip(earlier.corpora, places, strict=True)]
    stores = find_stores(choice, arms, places)
    given = corpora.placed(given, places)
    if not choice.life:
        check_checkpoints(given, stores)
    sources = stack.enter_context(corpora.opened(places, given, current_at(stores)))
    given = _since(clustered(corpora.dated(given, sources)), choice.tasks.since)
    sessions, sha256 = _sessions(choice, places, sources, earlier)
    repositories = Repositories(
        {name: _withheld(each, arms, earlier) for name, each in sources.items()},
        chronology,
        sessions,
        Holdings.of(stores, RunDir(choice.out) if earlier and choice.out else None),
        earlier.life if earlier else choice.life,
        full_history=choice.full_history,
    )
    given = given[: choice.tasks.limit]
    return Inputs(repositories, task_set, given, choice.tasks.since, stores, sha256)


def _withheld(sources: Sources, arms: Sequence[Arm], earlier: Design | None) -> Withheld:
    given = [file for arm in arms for file in arm.files]
    if not earlier or earlier.hides_setup:
        others = [path for arm in arms for each in arm.attachments for path in each.own_paths]
        return Withheld(sources, given, others)
    is_measured = any(arm.needs_hiding for arm in arms)
    return as_first_withheld(sources, given, is_measured=is_measured)


def _task_set(choice: RepositoryChoice, source: Path, given: list[Task]) -> TaskSet:
    task_set = chosen_task_set(choice.tasks, source)
    if choice.life and not choice.tasks.checkpoints:
        task_set = task_set.replace(checkpoints=max(task_set.checkpoints, _CHECKPOINTS_OF_A_LIFE))
    if not given:
        return task_set
    families = tuple(dict.fromkeys(task.family for task in given))
    return task_set.replace(families=families, count=choice.tasks.limit)


def _tasks_of_file(
    choice: TaskChoice, path: Path, read: Callable[[Path], list[Task]]
) -> list[Task]:
    if choice.checkpoints:
        raise InputError(
            f"The tasks in {path} have their own checkpoints. Leave out --checkpoints."
        )
    tasks = read(path)
    families = dict.fromkeys(task.family for task in tasks)
    for name in choice.families:
        if name not in families:
            raise unknown(f"family in {path}:", name, families)
    return [task for task in tasks if not choice.families or task.family in choice.families]


def _since(tasks: Sequence[Task], since: date | None) -> list[Task]:
    def is_recent(task: Task) -> bool:
        if not (since and task.checkpoint_time) or task.age_days is None:
            return True
        return (task.checkpoint_time - timedelta(task.age_days)).date() >= since

    if tasks and not any(map(is_recent, tasks)):
        raise InputError("Every task is from before --since. Give an earlier date.")
    return list(filter(is_recent, tasks))


def _sessions(
    choice: RepositoryChoice,
    places: list[Place],
    sources: dict[str, Sources],
    earlier: Design | None,
) -> tuple[Sessions, str | None]:
    if not choice.transcripts:
        return Sessions(), None
    if len(places) > 1:
        raise InputError("--transcripts belong to one repository. Give one corpus.")
    place = places[0]
    commit = sources[place.corpus.name].repository.commits[place.corpus.commit]
    folder, cwd = choice.transcripts.expanduser(), choice.transcripts_cwd or place.location.root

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
