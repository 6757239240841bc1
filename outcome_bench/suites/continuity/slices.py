"""Real stretches of work: a merged branch, or one author's consecutive commits to related files."""

from collections.abc import Iterator

from outcome_bench.corpus.history.repository import Repository
from outcome_bench.corpus.past import Past
from outcome_bench.records import Subject

SHORTEST, LONGEST = 3, 12


def slices(past: Past) -> Iterator[list[str]]:
    """Each is a chain without merges, oldest first. No commit is in two."""
    graph, run = past.graph, list[str]()
    files: set[str] = set()
    for before, commit in zip(graph.line, graph.line[1:], strict=False):
        is_merge = len(graph[commit].parents) > 1
        touched = set() if is_merge else {change.path for change in past.sources.changes(commit)}
        if not (
            run
            and len(run) < LONGEST
            and graph[commit].author == graph[run[0]].author
            and touched & files
        ):
            if len(run) >= SHORTEST:
                yield run
            run, files = [], set()
        if touched:
            run, files = [*run, commit], files | touched
        if is_merge and SHORTEST <= len(branch := _branch(past, before, commit)) <= LONGEST:
            yield branch
    if len(run) >= SHORTEST:
        yield run


def _branch(past: Past, before: str, merge: str) -> list[str]:
    """The commits that `merge` brought in, if they are one plain chain."""
    graph, commits = past.graph, []
    commit = graph[merge].parents[1]
    while not graph.is_ancestor(commit, before):
        if len(graph[commit].parents) != 1:
            return []
        commits.append(commit)
        commit = graph[commit].parents[0]
    return commits[::-1]


def chain(repository: Repository, base: str, tip: str) -> list[str]:
    """The commits after `base`, up to `tip`."""
    commits = []
    while tip != base:
        commits.append(tip)
        tip = repository.commits[tip].parents[0]
    return commits[::-1]


def origin(subject: Subject) -> list[str]:
    """The commit before the slice, the boundary, the workspace's commit, and the slice's last."""
    return (subject.origin or "").split("..")
