"""What it took to fill a memory before its trials, as a share of each trial."""

from collections.abc import Iterable, Sequence

from outcome_bench.base.record import Record
from outcome_bench.records import ABLATED, Ingestion
from outcome_bench.store.manifest import Manifest
from outcome_bench.store.packs import StoredPack


class Filling(Record):
    """Tokens and US dollars, as far as they are known."""

    tokens: float = 0
    cost: float = 0
    is_metered: bool = True
    """Whether the memory gave the tokens of all its work."""
    is_priced: bool = True
    """Whether `cost` covers all of `tokens`."""

    @classmethod
    def of(cls, parts: Sequence[Ingestion | StoredPack]) -> "Filling":
        return cls(
            tokens=sum(part.tokens or 0 for part in parts),
            cost=sum(part.cost or 0 for part in parts),
            is_metered=all(part.tokens is not None and not part.incomplete for part in parts),
            is_priced=all(part.cost is not None for part in parts if part.tokens),
        )

    def times(self, factor: float) -> "Filling":
        return self.replace(tokens=self.tokens * factor, cost=self.cost * factor)


def whole_ingestions(arm: str, ingestions: Iterable[Ingestion]) -> list[Ingestion]:
    """An ingestion includes those before it, so each corpus counts once, at its largest."""
    own = (each for each in ingestions if each.arm == arm and (each.offered or not each.genuine))
    return list({each.corpus: each for each in sorted(own, key=lambda e: e.offered)}.values())


def fillings(
    manifest: Manifest, ingestions: Sequence[Ingestion], packs: Sequence[StoredPack]
) -> dict[str, Filling]:
    """By arm. A memory is filled once in a run, so all the arm's trials share that equally.

    Those are the planned ones, or a task would seem dearer for an early stop. Packs are written
    look by look, so they are shared among the tasks of the looks that have any.
    """
    tasks, repeats = manifest.tasks, manifest.design.task_set.repeats
    begun = {stored.task for stored in packs}
    looks = manifest.looks.tasks if manifest.looks else ()
    packed = sum(len(added) for added in looks if begun.intersection(added)) or tasks

    def of(arm: str) -> Filling:
        own_packs = [stored for stored in packs if stored.arm == arm]
        spent = Filling.of([*whole_ingestions(arm, ingestions), *own_packs])
        unwritten = Filling.of(own_packs).times(tasks / packed - 1)
        whole = spent.replace(
            tokens=spent.tokens + unwritten.tokens, cost=spent.cost + unwritten.cost
        )
        return whole.times(1 / (tasks * repeats))

    return {arm.name: of(arm.name.partition(ABLATED)[0]) for arm in manifest.design.arms}
