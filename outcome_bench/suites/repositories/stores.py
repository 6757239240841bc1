"""Reads --store: which of the user's own stores each arm starts from, and at which commit."""

from collections.abc import Sequence
from pathlib import Path

from outcome_bench.corpus.corpora import Place
from outcome_bench.errors import InputError
from outcome_bench.memory.sources.genuine import check_store
from outcome_bench.records import Task
from outcome_bench.setup.arm import Arm
from outcome_bench.setup.stores import named_by_stores
from outcome_bench.suites.choices import RepositoryChoice
from outcome_bench.suites.protocol import Stores


def find_stores(choice: RepositoryChoice, arms: Sequence[Arm], places: list[Place]) -> Stores:
    stores: Stores = {}
    if choice.stores and (len(places) > 1 or (choice.tasks.checkpoints and not choice.life)):
        raise InputError(
            "A store belongs to one corpus, and its commit is the checkpoint. "
            "Give one corpus, and no --checkpoints."
        )
    takers = named_by_stores(choice.stores, arms)
    for entry in choice.stores:
        name, _, place = entry.partition("=")
        source, at, rev = place.rpartition("@")
        # A path or a database's address may hold an @ of its own.
        if not at or Path(place).exists() or ("://" in place and not places[0].commit(rev)):
            source, rev = place, "HEAD"
            if places[0].commit(rev) != places[0].corpus.commit:
                raise InputError(
                    f"Say which commit the store of {name} was current at, as in PATH@COMMIT."
                )
        source = source if "://" in source else str(Path(source).expanduser().absolute())
        commit = places[0].location.resolve(rev)
        for arm in takers[name]:
            assert arm.memory
            check_store(arm.memory, source)
            if stores.setdefault(arm.name, {}).setdefault(commit, source) != source:
                raise InputError(
                    f"{name} has two stores at {commit[:7]}. Give each backup its own @COMMIT."
                )
    if len({frozenset(by_commit) for by_commit in stores.values()}) > 1:
        raise InputError(
            "The arms' stores were current at different commits. Give each arm one for every commit."
        )
    if choice.life and len(current_at(stores)) > 1:
        raise InputError("A life starts from one store. Give each arm only one --store.")
    return stores


def current_at(stores: Stores) -> list[str]:
    """The commits of the stores, which are the same for every arm."""
    return list(next(iter(stores.values()), ()))


def check_checkpoints(tasks: list[Task], stores: Stores) -> None:
    for task in tasks:
        if any(task.memory_checkpoint not in by_commit for by_commit in stores.values()):
            raise InputError(
                f"{task.id} is asked at {task.memory_checkpoint[:7]}, where no --store was current. "
                "Add one, or drop the task."
            )
