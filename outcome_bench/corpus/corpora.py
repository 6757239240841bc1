"""From --repo, --corpus and --tasks to open repositories and the tasks that belong to them."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from outcome_bench.base import catalog
from outcome_bench.corpus.history.locate import Location
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.corpus.pinned import from_catalog, from_repository
from outcome_bench.corpus.sources import Sources
from outcome_bench.errors import InputError
from outcome_bench.records import Corpus, Task


class CorpusChoice(NamedTuple):
    """A repository, or else pinned corpora, and the commit at which history ends."""

    repo: str | None = None
    corpus: tuple[str, ...] = ()
    rev: str | None = None


@dataclass(frozen=True)
class Place:
    corpus: Corpus
    location: Location

    @functools.cache  # noqa: B019  A command has a few places, and thousands of tasks.
    def commit(self, rev: str) -> str | None:
        with suppress(InputError):
            return self.location.resolve(rev or self.corpus.commit)
        return None


def find_places(choice: CorpusChoice, tasks: Sequence[Task] = ()) -> list[Place]:
    """With neither flag: the current directory, or else the pinned corpora that `tasks` name."""
    entries = choice.corpus
    if not entries:
        named = tuple(dict.fromkeys(task.corpus for task in tasks))
        pinned = not choice.repo and named and set(named) <= catalog.entries("corpora").keys()
        with suppress(*([InputError] if pinned else [])):
            here = Place(*from_repository(choice.repo or ".", choice.rev))
            if not pinned or all(here.commit(task.checkpoint) for task in tasks):
                return [_with_pinned_paths(here, named) if tasks else here]
        entries = named
    places = [Place(*from_catalog(entry, choice.rev)) for entry in entries]
    if len({place.corpus.name for place in places}) < len(places):
        raise InputError("--corpus names one corpus twice. Give each once.")
    return places


def _with_pinned_paths(place: Place, named: tuple[str, ...]) -> Place:
    """Tasks that were mined from a pinned corpus are checked under that corpus's excluded paths."""
    if len(named) == 1 and named[0] in catalog.entries("corpora"):
        with suppress(InputError):
            corpus, _ = from_catalog(f"{named[0]}={place.location.root}", None)
            return Place(corpus.replace(commit=place.corpus.commit), place.location)
    return place


def placed(tasks: Sequence[Task], places: Sequence[Place]) -> list[Task]:
    """Each task in the corpus that has its checkpoint, with every commit as a full hash."""
    found = []
    for task in tasks:
        ordered = sorted(places, key=lambda place: place.corpus.name != task.corpus)
        place = next((place for place in ordered if place.commit(task.checkpoint)), None)
        if not place:
            raise InputError(
                f"{task.id}: no repository here has its checkpoint {task.checkpoint}. "
                "Give the right one with --repo or --corpus."
            )
        task = task.replace(corpus=place.corpus.name, checkpoint=place.commit(task.checkpoint))
        found.append(task if task.proven else _with_full_hashes(task, place))
    return found


def _with_full_hashes(task: Task, place: Place) -> Task:
    commits = {}
    for field in task.fields:
        if field.kind == "commit" and (rev := task.key.get(field.name)) is not None:
            commits[field.name] = place.commit(str(rev))
            if not commits[field.name]:
                raise InputError(
                    f"{task.id}: its key names {rev}, which is no commit of {task.corpus}."
                )
    # Evidence that is no commit, such as a decision record, is nothing that a memory is offered.
    said = [session.id for session in task.current_sessions]
    named = [name for name in task.evidence if name not in said]
    evidence = filter(None, [*said, *map(place.commit, named), *commits.values()])
    elsewhere = [task.recorded_in, *(name for name in named if not place.commit(name))]
    return task.replace(
        key=task.key | commits,
        evidence=tuple(dict.fromkeys(evidence)),
        recorded_in="; ".join(filter(None, elsewhere)) or None,
    )


def dated(tasks: Sequence[Task], corpora: dict[str, Sources]) -> list[Task]:
    """Give a person's own tasks what mined ones have: a time and an age."""
    past = functools.cache(lambda corpus, commit: corpora[corpus].repository.graph(commit))

    def complete(task: Task) -> Task:
        graph = past(task.corpus, task.checkpoint)
        for field in task.fields:
            key = task.key.get(field.name)
            if field.kind == "commit" and key is not None and str(key) not in graph:
                raise InputError(f"{task.id}: its key {key} is not in the past of its checkpoint.")
        now = graph[task.checkpoint].time
        ages = [
            (now - graph[name].time).total_seconds() / 86_400
            for name in task.evidence
            if name in graph
        ]
        return task.replace(
            checkpoint_time=now, age_days=round(max(0, min(ages)), 2) if ages else task.age_days
        )

    return [task if task.proven else complete(task) for task in tasks]


@contextmanager
def opened(
    places: Sequence[Place],
    tasks: Sequence[Task] = (),
    more: Sequence[str] = (),
    *,
    cached: bool = True,
) -> Iterator[dict[str, Sources]]:
    """Each corpus by name, with the history behind its commit, its tasks and `more` commits."""
    with ExitStack() as stack:
        corpora = {}
        for place in places:
            own = [task for task in tasks if task.corpus == place.corpus.name]
            named = {task.checkpoint for task in own}
            named |= {end for task in own for end in (task.subject.origin or "").split("..") if end}
            tips = [place.corpus.commit, *more, *filter(None, map(place.commit, sorted(named)))]
            repository = stack.enter_context(Repository.open(place.location, tips, cached=cached))
            corpora[place.corpus.name] = Sources(place.corpus, repository)
        yield corpora
