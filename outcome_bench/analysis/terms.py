"""The terms of an analysis: which arms it compares, and what else it must know beside the trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from outcome_bench.analysis.bounds import ONLY_LOOK, Look
from outcome_bench.analysis.setups import SetupSummary
from outcome_bench.errors import unknown
from outcome_bench.records import Ingestion, Life, Registration
from outcome_bench.records.ablation import Ablation
from outcome_bench.store.filling import Filling
from outcome_bench.store.judgements import Judgement
from outcome_bench.store.packs import StoredPack

NO_MEMORY, PLACEBO, ORACLE = "none", "placebo", "oracle"
USUAL_CHECKS = (PLACEBO, ORACLE, "git-log")


class Mistake(NamedTuple):
    """A wrong choice in an answer's field, whose rate a suite wants reported."""

    rate: str
    family: str
    variant: str
    field: str
    choice: str


@dataclass(frozen=True)
class Terms:
    source: str
    arms: Sequence[str]
    chosen_control: str | None = None
    registration: Registration = field(default_factory=Registration)
    planned: int | None = None
    setups: Mapping[str, SetupSummary] = field(default_factory=dict)
    ingestions: Sequence[Ingestion] = ()
    checkpoints: tuple[str, ...] = ()
    packs: Sequence[StoredPack] = ()
    judgements: Sequence[Judgement] = ()
    timed_as: str | None = None
    """The name under which a trial's minutes are a score."""
    families_apart: Sequence[str] = ()
    """Those that the suite sets apart as a whole, and that are reported by themselves."""
    mistakes: Sequence[Mistake] = ()
    checks: Sequence[str] | None = None
    """The arms that check the instrument, and claim nothing. None goes by their usual names."""
    life: Life | None = None
    living: Sequence[str] = ()
    """The arms whose repeats are lives."""
    lives_span_corpora: bool = False
    fillings: Mapping[str, Filling] = field(default_factory=dict)
    """By arm: each trial's share of what it took to fill its memory."""
    ablation: Ablation | None = None
    has_conventions: bool = False
    look: Look = ONLY_LOOK
    """The one whose bound every interval takes."""
    has_cost: bool = False
    """Whether dollars are a metric. Trials that all cost nothing make it false."""

    @property
    def control(self) -> str:
        if self.chosen_control and self.chosen_control not in self.arms:
            raise unknown("control", self.chosen_control, self.arms)
        return self.chosen_control or self._named(NO_MEMORY) or self.arms[-1]

    @property
    def contrasts(self) -> list[tuple[str, str]]:
        """Every arm against the control; and, given a placebo, every memory against that too."""
        others, placebo = [arm for arm in self.arms if arm != self.control], self._named(PLACEBO)
        memories = [arm for arm in others if arm not in (placebo, self._named(NO_MEMORY))]
        return [(arm, self.control) for arm in others] + [
            (arm, placebo) for arm in memories if placebo and placebo in others
        ]

    @property
    def against_nothing(self) -> bool:
        return self.control == self._named(NO_MEMORY)

    @property
    def checking(self) -> tuple[str, ...]:
        checks = map(self._named, USUAL_CHECKS) if self.checks is None else self.checks
        return tuple(filter(None, checks))

    @property
    def claiming(self) -> list[str]:
        """The arms that a run is about: its memories, or its checks if it has nothing else."""
        others = [arm for arm in self.arms if arm != self.control]
        return [arm for arm in others if arm not in self.checking] or others

    @property
    def oracle(self) -> str | None:
        return next((arm for arm in self.checking if arm == self._named(ORACLE)), None)

    def setup(self, arm: str) -> SetupSummary:
        return self.setups.get(arm, SetupSummary())

    def unlike(self, arm: str, control: str) -> list[str]:
        return self.setup(arm).unlike(self.setup(control))

    def sharing(self, arm: str, control: str, metric: str) -> int:
        """How many comparisons share one error rate: the primary metric's, or the others'.

        Checks share theirs with each other, so that adding one widens no memory's interval.
        """
        checks = self.checking
        arms = sum(
            against == control and (other in checks) == (arm in checks)
            for other, against in self.contrasts
        )
        arms *= len(self.ablation.sections) if self.ablation else 1
        secondary = 2 + self.has_conventions + self.has_cost
        return arms if metric == self.registration.primary else secondary * arms

    def _named(self, name: str) -> str | None:
        """The arm of that name. Another harness may spell it with capitals."""
        alike = (arm for arm in self.arms if arm.casefold() == name)
        return name if name in self.arms else next(alike, None)
