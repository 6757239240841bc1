"""Which arms are compared with which, and what else an analysis must know beside the trials."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from outcome_bench.design import Registration, Rule
from outcome_bench.errors import unknown
from outcome_bench.records import Ingestion
from outcome_bench.store.judgements import Judgement
from outcome_bench.store.packs import StoredPack

NO_MEMORY, PLACEBO = "none", "placebo"


@dataclass(frozen=True)
class Study:
    source: str
    arms: Sequence[str]
    chosen_control: str | None = None
    registration: Registration = field(default_factory=Registration)
    planned: int | None = None
    labels: dict[str, str | None] = field(default_factory=dict)
    ingestions: Sequence[Ingestion] = ()
    checkpoints: tuple[str, ...] = ()
    packs: Sequence[StoredPack] = ()
    judgements: Sequence[Judgement] = ()
    rule: Rule | None = None

    @property
    def control(self) -> str:
        if self.chosen_control and self.chosen_control not in self.arms:
            raise unknown("control", self.chosen_control, self.arms)
        return self.chosen_control or (NO_MEMORY if NO_MEMORY in self.arms else self.arms[-1])

    @property
    def contrasts(self) -> list[tuple[str, str]]:
        """Every arm against the control; and, given a placebo, every memory against that too."""
        others = [arm for arm in self.arms if arm != self.control]
        memories = [arm for arm in others if arm not in (PLACEBO, NO_MEMORY)]
        return [(arm, self.control) for arm in others] + [
            (arm, PLACEBO) for arm in memories if PLACEBO in others
        ]

    def family_size(self, control: str, metric: str) -> int:
        """How many comparisons share one error rate: the primary metric's, or the other two's."""
        arms = sum(against == control for _, against in self.contrasts)
        return arms if metric == self.registration.primary else 2 * arms
