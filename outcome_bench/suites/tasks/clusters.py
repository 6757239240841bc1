"""Tasks that share a subject or a key commit are not independent, and form one cluster."""

from collections.abc import Sequence

from outcome_bench.records import Task


def links(task: Task) -> set[str]:
    """What it may share with another."""
    commits = (task.key.get(field.name) for field in task.fields if field.kind == "commit")
    shared = [f"subject {task.subject.name}", *(f"commit {c}" for c in commits if c)]
    return {f"{task.corpus} {link}" for link in shared}


def clustered(tasks: Sequence[Task]) -> tuple[Task, ...]:
    """Give tasks that share a link, directly or through others, the cluster of the first of them."""
    leader = list(range(len(tasks)))

    def root(index: int) -> int:
        while leader[index] != index:
            leader[index] = leader[leader[index]]
            index = leader[index]
        return index

    first_with: dict[str, int] = {}
    for index, task in enumerate(tasks):
        for link in (*links(task), f"cluster {task.cluster}"):
            low, high = sorted((root(first_with.setdefault(link, index)), root(index)))
            leader[high] = low
    return tuple(task.replace(cluster=tasks[root(i)].cluster) for i, task in enumerate(tasks))
