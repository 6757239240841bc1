"""Tells the tasks whose answers a --store already holds."""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Self

from outcome_bench.corpus.sessions.code import Text
from outcome_bench.corpus.sessions.unlanded import Unlanded
from outcome_bench.errors import InputError
from outcome_bench.memory.sources.stretches import stretches
from outcome_bench.records import Task, TrialRecord
from outcome_bench.store.lines import read_lines
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.protocol import Stores

_CHUNK_BYTES = 16 << 20


@dataclass(frozen=True)
class Holdings:
    stores: Sequence["_Store"] = ()
    counted: Collection[str] = ()
    """The tasks whose stored trials count. The rest of their trials must count too."""

    @classmethod
    def of(cls, sources: Stores, begun: RunDir | None) -> Self:
        """`begun` is the run, if it has begun. A store in use changes, so its copy is searched."""
        stores = []
        for arm, by_commit in sources.items():
            for commit, source in by_commit.items():
                copy = begun.store_copy(begun.manifest().design, arm, commit) if begun else None
                content = copy if copy and copy.exists() else Path(source)
                stores.append(_Store(arm, commit, Path(source), content))
        trials = read_lines(begun.journal_path, TrialRecord) if begun else ()
        return cls(stores, {trial.task for trial in trials if not trial.apart})

    @property
    def commits(self) -> list[str]:
        """Where the stores were current."""
        return list(dict.fromkeys(store.commit for store in self.stores))

    def has_lived(self, task: Task) -> bool:
        return any(store.has_lived(task) for store in self.stores)

    def holder(self, task: Task, work: Unlanded | None) -> str | None:
        """The first arm whose store has the task's answer."""
        # A life has one store for all its tasks. Any other run has one for each checkpoint.
        own = [store for store in self.stores if store.commit == task.memory_checkpoint]
        return next((store.arm for store in own or self.stores if store.holds(task, work)), None)


class _Store:
    def __init__(self, arm: str, commit: str, source: Path, content: Path) -> None:
        self.arm, self.commit, self._source, self._content = arm, commit, source, content

    def has_lived(self, task: Task) -> bool:
        """Whether a life left it, which was asked for the same answer."""
        answer = _answer(task)
        return bool(answer) and answer <= self._lived

    def holds(self, task: Task, work: Unlanded | None) -> bool:
        return self.has_lived(task) or bool(work and work.is_in(self._texts))

    @cached_property
    def _lived(self) -> set[str]:
        return {part for task in _lived_through(self._source, set()) for part in _answer(task)}

    @cached_property
    def _texts(self) -> list[Text]:
        """Most stores keep their text as it is, whatever else their files hold."""
        below = (Path(top, name) for top, _, names in os.walk(self._content) for name in names)
        paths, texts = (self._content, Path(f"{self._content}-wal"), *below), list[Text]()
        for path in filter(Path.is_file, paths):
            with suppress(OSError), path.open("rb") as file:
                chunks = iter(partial(file.read, _CHUNK_BYTES), b"")
                texts += (Text(chunk.decode(errors="replace")) for chunk in chunks)
        return texts


def _answer(task: Task) -> set[str]:
    """Each part of its key, with what that is about. A task without fields asks for a patch."""
    about = task.subject.name if task.proven else task.question
    names = [field.name for field in task.fields if field.name in task.key]
    parts: list[object] = [(about, name, task.key[name]) for name in names]
    return set(map(json.dumps, parts if task.fields else filter(None, [task.key.get("patch")])))


def _lived_through(store: Path, seen: set[Path]) -> Iterator[Task]:
    """The tasks of the life that left it in a run's folder, and of any life that that began from."""
    store = store.resolve()
    run = next(filter(RunDir.exists, map(RunDir, store.parents)), None)
    if not run or store in seen:
        return
    try:
        manifest = run.manifest()
    except InputError:  # Another program's file of that name.
        return
    design = manifest.design
    for corpus, number, tasks in stretches(run.tasks(), design.life.steps) if design.life else ():
        lives = (run.life_path("", corpus, number, n) for n in range(design.task_set.repeats))
        if any(life.name in store.parts for life in lives):
            yield from tasks
    for flag, value in pairwise(manifest.typed.command if manifest.typed else ()):
        if flag == "--store":
            yield from _lived_through(_path_in(value), seen | {store})


def _path_in(flag: str) -> Path:
    return Path(flag.partition("=")[2].rpartition("@")[0])
