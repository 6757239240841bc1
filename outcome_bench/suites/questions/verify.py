"""Derives the keys of tasks again, from the repository alone."""

import functools
import json
from collections.abc import Iterator, Mapping, Sequence

from outcome_bench.base.progress import track
from outcome_bench.base.text import shorten
from outcome_bench.corpus.past import Past, Skip
from outcome_bench.corpus.sources import Sources
from outcome_bench.records.tasks import FIRST_RULES, Task
from outcome_bench.suites.questions.families import family_named

# What a score or an estimate depends on. Clusters depend on the sample, so they are left out.
_DERIVED = (
    "question",
    "fields",
    "superseded",
    "evidence",
    "variant",
    "age_days",
    "remembered_at",
    "apart",
)


def discrepancies(tasks: Sequence[Task], corpora: Mapping[str, Sources]) -> Iterator[str]:
    """One line for each way in which a task that claims a proof differs from what git shows."""
    family = functools.cache(family_named)

    @functools.lru_cache(1)
    def past(corpus: str, checkpoint: str) -> Past:
        return Past(corpora[corpus], checkpoint)

    proven = sorted((task for task in tasks if task.proven), key=lambda t: (t.corpus, t.checkpoint))
    with track("Verifying keys", len(proven)) as advance:
        for task in proven:
            try:
                derived = family(task.family, task.rules or FIRST_RULES).task(
                    past(task.corpus, task.checkpoint), task.subject
                )
                yield from _differences(task, derived)
            except Skip as skip:
                yield f"{task.id}: git does not prove this task ({skip})"
            advance()


def _differences(task: Task, derived: Task) -> Iterator[str]:
    for name in task.key | derived.key:
        stated, shown = (
            json.dumps(t.key[name]) if name in t.key else "absent" for t in (task, derived)
        )
        if stated != shown:
            yield f"{task.id}: key.{name} is {shorten(stated, 80)}, but git shows {shorten(shown, 80)}"
    for name in _DERIVED:
        if getattr(task, name) != getattr(derived, name):
            yield f"{task.id}: its {name} is not what git gives"
