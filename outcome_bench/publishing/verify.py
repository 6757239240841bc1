"""`verify`: check a task file, a run or a ledger's entry against the repository."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from outcome_bench.base.files import file_sha256
from outcome_bench.corpus import corpora
from outcome_bench.corpus.corpora import Place
from outcome_bench.corpus.pinned import from_repository
from outcome_bench.errors import again_after_damage
from outcome_bench.experiment.options import Options
from outcome_bench.records.design import Corpus
from outcome_bench.records.tasks import FIRST_RULES, Task
from outcome_bench.store.ledger import is_entry
from outcome_bench.store.manifest import Manifest
from outcome_bench.store.redaction import is_hashed, public_task
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.git.suite import GitSuite
from outcome_bench.suites.questions.mining import mine
from outcome_bench.suites.registry import SUITES, owner_of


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


@again_after_damage
def verify(path: str | Path, options: Options | None = None) -> Verification:
    """Derive every key again. Nothing cached is trusted."""
    path, options = Path(path), options or Options()
    if not path.is_dir():
        suite = suite_of_file(path)
        tasks = suite.read_tasks(path)
        return _keys(suite, tasks, corpora.find_places(options, tasks), options)
    run = RunDir.existing(path)
    if is_entry(path):
        return _entry(run, options)
    manifest = run.manifest()
    found = _keys(
        _checking(manifest.design.suite), run.tasks(), places_of(manifest, options), options
    )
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
    return replace(found, problems=(*changed, *found.problems))


def suite_of_file(path: Path) -> type[GitSuite]:
    return _checking(owner_of(path))


def _checking(name: str | None) -> type[GitSuite]:
    """The suite that can derive these keys from a repository."""
    suite = SUITES.load(name) if name and name in SUITES.names() else GitSuite
    return suite if issubclass(suite, GitSuite) else GitSuite


def _keys(
    suite: type[GitSuite], tasks: list[Task], places: list[Place], options: Options
) -> Verification:
    proven = corpora.placed([task for task in tasks if task.proven], places)
    with corpora.opened(places, proven, cached=False) as sources:
        problems = tuple(suite.discrepancies(proven, sources, options)) if proven else ()
    return Verification(len(proven), len(tasks) - len(proven), problems)


def _entry(entry: RunDir, options: Options) -> Verification:
    from outcome_bench.publishing.auditing import entry_problems, rereading

    if problems := tuple(entry_problems(entry)):
        return Verification(0, 0, problems, is_entry=True)
    return replace(_keys_of_entry(entry, options), rereading=rereading(entry))


def _keys_of_entry(entry: RunDir, options: Options) -> Verification:
    manifest, tasks = entry.manifest(), entry.tasks()
    intact = Verification(0, sum(not task.proven for task in tasks), (), is_entry=True)
    if intact.unproven == len(tasks):
        return intact
    if not tasks[0].key:
        return replace(intact, unchecked="the entry was published without them")
    if not (options.repo or options.corpus):
        return replace(intact, unchecked="give --repo or --corpus to derive them")
    places = places_of(manifest, options)
    if not is_hashed(tasks[0].question):
        suite = _checking(manifest.design.suite)
        return replace(_keys(suite, tasks, places, options), is_entry=True)
    if manifest.design.task_file:
        return replace(
            intact, unchecked="they came from a task file that the entry only has the hash of"
        )
    return replace(intact, checked=len(tasks), problems=_mined_again(manifest, tasks, places))


def _mined_again(manifest: Manifest, tasks: list[Task], places: list[Place]) -> tuple[str, ...]:
    """An entry lacks its questions, but the same design must mine the same tasks."""
    design = manifest.design
    rules = design.rules or FIRST_RULES
    commits = next((list(arm.stores) for arm in design.arms if arm.stores), [])
    with corpora.opened(places, more=commits, cached=False) as sources:
        if design.life:
            suite = GitSuite(
                sources, design.task_set, design.since, commits, life=design.life, rules=rules
            )
            return _differences(tasks, suite.tasks())

        def differences(*, objections: bool) -> tuple[str, ...]:
            sample = mine(
                [*sources.values()],
                design.task_set,
                design.since,
                commits,
                objections=objections,
                rules=rules,
            )
            return _differences(tasks, sample.tasks)

        problems = differences(objections=True)
        # An entry may be older than a family's objections. It must then be that sample, whole.
        is_older = problems and rules == FIRST_RULES and not differences(objections=False)
        return () if is_older else problems


def _differences(tasks: list[Task], sample: Sequence[Task]) -> tuple[str, ...]:
    mined = {task.id: public_task(task) for task in sample}
    wrong = [
        f"{task.id}: mining does not give this task"
        for task in tasks
        if mined.pop(task.id, None) != task
    ]
    return (*wrong, *(f"{name} is missing" for name in mined))


def places_of(manifest: Manifest, options: Options) -> list[Place]:
    """A run's corpora, from the flags, or where the run found them, or their public address."""
    given = corpora.find_places(options) if options.repo or options.corpus else []

    def place(corpus: Corpus) -> Place:
        if found := next((each for each in given if each.commit(corpus.commit)), None):
            return Place(corpus, found.location)
        local = manifest.repositories.get(corpus.name)
        where = local if local and Path(local).exists() else corpus.url or "."
        return Place(corpus, from_repository(options.repo or where, corpus.commit)[1])

    return [place(corpus) for corpus in manifest.design.corpora]
