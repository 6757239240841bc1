"""`verify`: check a task file, a run or a ledger's entry against the repository."""

from dataclasses import dataclass, replace
from pathlib import Path

from outcome_bench.base.files import file_sha256
from outcome_bench.corpus import corpora
from outcome_bench.corpus.corpora import CorpusChoice, Place
from outcome_bench.corpus.pinned import from_repository
from outcome_bench.errors import again_after_damage
from outcome_bench.experiment.fresh import fresh_ones
from outcome_bench.experiment.options import Options
from outcome_bench.publishing.looks import look_problems
from outcome_bench.records import RULES, Corpus, Design, Task
from outcome_bench.store.ledger import is_entry
from outcome_bench.store.manifest import Manifest
from outcome_bench.store.redaction import is_hashed, public_task
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.parts import HasOwnTasks
from outcome_bench.suites.protocol import Suite
from outcome_bench.suites.questions.sample import Sample
from outcome_bench.suites.questions.verify import checked
from outcome_bench.suites.registry import SUITES, owner_of, suite_of, tasks_in


@dataclass(frozen=True)
class Verification:
    checked: int
    """Keys that were derived again."""
    unproven: int
    """Tasks that claim no proof from git, and so cannot be checked."""
    problems: tuple[str, ...]
    unchecked: str | None = None
    """Why keys that claim a proof were not derived."""
    is_entry: bool = False
    """Whether checksums, scores and figures were checked too."""
    rereading: str | None = None
    """What its trials show today, if its report is by an earlier method and says otherwise."""
    gaps: tuple[str, ...] = ()
    """A sentence on each part of a task that could not be checked."""


@again_after_damage
def verify(path: str | Path, options: Options | None = None) -> Verification:
    """Derive every key again. Nothing cached is trusted."""
    path, options = Path(path), options or Options()
    if not path.is_dir():
        tasks, owner = tasks_in(path), owner_of(path)
        places = corpora.find_places(options.corpus_choice, tasks)
        return _keys(SUITES.load(owner) if owner else Suite, tasks, places, options.jobs)
    run = RunDir.existing(path)
    if is_entry(path):
        return _entry(run, options)
    manifest = run.manifest()
    places = places_of(manifest, options.corpus_choice)
    found = _keys(suite_of(manifest.design), run.tasks(), places, options.jobs)
    kept = {run.tasks_path: manifest.tasks_sha256} | {
        run.instruction_copy(arm.name): arm.file_sha256
        for arm in manifest.design.arms
        if arm.file_sha256
    }
    changed = (
        f"{file.relative_to(path)} has changed since the run began"
        for file, sha256 in kept.items()
        if not (file.is_file() and file_sha256(file) == sha256)
    )
    return replace(found, problems=(*changed, *look_problems(run), *found.problems))


def _keys(
    suite: type[Suite], tasks: list[Task], places: list[Place], jobs: int | None
) -> Verification:
    proven = corpora.placed([task for task in tasks if task.proven], places)
    unproven = len(tasks) - len(proven)
    with corpora.opened(places, proven, cached=False) as sources:
        if proven and issubclass(suite, HasOwnTasks):
            problems = tuple(suite.discrepancies(proven, sources, jobs))
            return Verification(len(proven), unproven, problems)
        found = checked(proven, sources)
    return Verification(found.keys, unproven, tuple(found.problems), gaps=tuple(found.gaps()))


def _entry(entry: RunDir, options: Options) -> Verification:
    from outcome_bench.publishing.auditing import audit

    problems, rereading = audit(entry)
    if problems:
        return Verification(0, 0, problems, is_entry=True)
    return replace(_keys_of_entry(entry, options), rereading=rereading)


def _keys_of_entry(entry: RunDir, options: Options) -> Verification:
    manifest, tasks = entry.manifest(), entry.tasks()
    intact = Verification(0, sum(not task.proven for task in tasks), (), is_entry=True)
    if intact.unproven == len(tasks):
        return intact
    if not tasks[0].key:
        return replace(intact, unchecked="the entry was published without them")
    if not (options.repo or options.corpus):
        return replace(intact, unchecked="give --repo or --corpus to derive them")
    design, places = manifest.design, places_of(manifest, options.corpus_choice)
    if is_hashed(tasks[0].question) and design.rules == RULES and not design.task_file:
        return replace(intact, checked=len(tasks), problems=_mined_again(design, tasks, places))
    return replace(_keys(suite_of(design), tasks, places, options.jobs), is_entry=True)


def _mined_again(design: Design, tasks: list[Task], places: list[Place]) -> tuple[str, ...]:
    """An entry lacks its questions, but the same design must mine the same tasks."""
    stores_at = next((list(arm.stores) for arm in design.arms if arm.stores), [])
    with corpora.opened(places, more=stores_at, cached=False) as sources:
        sample = Sample(sources, design.task_set, design.since, design.life, stores_at).tasks()
    taken = fresh_ones(design.fresh_from, sample) if design.fresh_from else sample
    mined = {task.id: public_task(task) for task in taken}
    wrong = [
        f"{task.id}: mining does not give this task"
        for task in tasks
        if mined.pop(task.id, None) != task
    ]
    return (*wrong, *(f"{name} is missing" for name in mined))


def places_of(manifest: Manifest, choice: CorpusChoice) -> list[Place]:
    """A run's corpora, from the flags, or where the run found them, or their public address."""
    given = corpora.find_places(choice) if choice.repo or choice.corpus else []

    def place(corpus: Corpus) -> Place:
        if found := next((each for each in given if each.commit(corpus.commit)), None):
            return Place(corpus, found.location)
        local = manifest.repositories.get(corpus.name)
        where = local if local and Path(local).exists() else corpus.url or "."
        return Place(corpus, from_repository(choice.repo or where, corpus.commit)[1])

    return [place(corpus) for corpus in manifest.design.corpora]
