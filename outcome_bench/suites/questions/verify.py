"""Derives the keys of tasks again, from the repository alone."""

import functools
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from outcome_bench.base.progress import track
from outcome_bench.base.text import count, shorten
from outcome_bench.corpus.past import Past, Skip
from outcome_bench.corpus.sources import Sources
from outcome_bench.records import Subject, Task
from outcome_bench.store.redaction import is_hashed, public_task
from outcome_bench.suites.questions.asking import REASON
from outcome_bench.suites.questions.families import family_named
from outcome_bench.suites.questions.family import WHOLE, Family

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


@dataclass
class Checked:
    keys: int = 0
    problems: list[str] = field(default_factory=list)
    """One line for each way in which a task differs from what git shows."""
    revised: Counter[str] = field(default_factory=Counter)
    """Each part that earlier rules derived otherwise, with the number of such tasks."""
    unfound: int = 0
    """Tasks whose subject is only a hash, and none that their family proposes."""

    def gaps(self) -> Iterator[str]:
        """A sentence on each thing that could not be checked."""
        if parts := ", ".join(f"{part} ({count(n, 'task')})" for part, n in self.revised.items()):
            yield f"Not checked, because an earlier release derived it by other rules: {parts}."
        if self.unfound:
            yield (
                "Not checked, because the subject is published only as a hash and was not found "
                f"again: {count(self.unfound, 'task')}."
            )


def checked(tasks: Sequence[Task], corpora: Mapping[str, Sources]) -> Checked:
    """Of the tasks that claim a proof. That a new sample would leave one out is no problem."""
    found, history = Checked(), _History(corpora)
    proven = sorted((task for task in tasks if task.proven), key=lambda t: (t.corpus, t.checkpoint))
    with track("Verifying keys", len(proven)) as advance:
        for task in proven:
            revised = history.family(task.family).revised_since(task)
            if WHOLE in revised:
                found.revised[WHOLE] += 1
            elif not (subject := history.subject(task)):
                found.unfound += 1
            else:
                found.keys += 1
                for part, problem in history.differences(task, subject):
                    if part in revised:
                        found.revised[part] += 1
                    else:
                        found.problems.append(f"{task.id}: {problem}")
            advance()
    return found


class _History:
    """It is asked for tasks in the order of their checkpoints."""

    def __init__(self, corpora: Mapping[str, Sources]) -> None:
        self._corpora = corpora
        self.family = functools.cache(family_named)
        self._past = functools.lru_cache(1)(lambda corpus, commit: Past(corpora[corpus], commit))
        self._subjects = functools.cache(
            lambda family, corpus, commit: list(family.subjects(self._past(corpus, commit)))
        )
        self._by_id = functools.lru_cache(8)(self._subjects_by_id)

    def subject(self, task: Task) -> Subject | None:
        """One that was published as a hash is looked for among those that its family proposes."""
        if not is_hashed(task.subject.name):
            return task.subject
        return self._by_id(self.family(task.family), task.corpus, task.checkpoint).get(task.id)

    def _subjects_by_id(self, family: Family, corpus: str, checkpoint: str) -> dict[str, Subject]:
        at = self._corpora[corpus].corpus.commit if family.chooses_checkpoints else checkpoint
        return {family.task_id(checkpoint, s): s for s in self._subjects(family, corpus, at)}

    def differences(self, task: Task, subject: Subject) -> Iterator[tuple[str, str]]:
        """Each part that differs, and how."""
        if not task.rules and REASON in task.fields:  # The first rules asked for any reason.
            subject = subject.replace(with_reason=True)
        try:
            derived = self.family(task.family).task(
                self._past(task.corpus, task.checkpoint), subject
            )
        except Skip as skip:
            yield WHOLE, f"git does not prove this task ({skip})"
            return
        derived = public_task(derived) if is_hashed(task.subject.name) else derived
        for name in task.key | derived.key:
            stated, shown = (
                json.dumps(t.key[name]) if name in t.key else "absent" for t in (task, derived)
            )
            if stated != shown:
                part = f"key.{name}"
                yield part, f"{part} is {shorten(stated, 80)}, but git shows {shorten(shown, 80)}"
        for name in _DERIVED:
            if getattr(task, name) != getattr(derived, name):
                yield name, f"its {name} is not what git gives"
