"""What an ablation finds about each section."""

from typing import Literal

from outcome_bench.analysis.estimators import Interval, Verdict
from outcome_bench.analysis.results.comparison import Comparison, Rate, is_share
from outcome_bench.records.ablation import Ablation, Numbers, SectionSpec, Trimmed

Advice = Literal["keep", "hurts", "not shown to matter"]


class SectionSummary(SectionSpec):
    number: int
    advice: Advice | None
    """By the primary metric. None where that has no verdict."""
    effects: tuple[Comparison, ...]
    """The trials that had it against those that lacked it, in the primary metric first."""
    used: Rate | None = None
    """Trials that loaded it, of those that could."""
    bounds: Interval | None = None
    """Its effect on a share if every lost trial had gone against it, and for it."""
    survives_losses: bool | None = None

    @property
    def decisive(self) -> Verdict | None:
        """The first clear verdict of the shares, and then of the primary metric: giving up is cheap."""
        ordered = (*(each for each in self.effects if is_share(each.metric)), self.effects[0])
        return next((e.verdict for e in ordered if e.verdict in ("helps", "hurts")), None)


class AblationSummary(Ablation):
    sections: tuple[SectionSummary, ...]
    trimmed: Trimmed | None = None

    @property
    def first(self) -> Comparison:
        """For what all effects on the primary metric have in common."""
        return self.sections[0].effects[0]

    @property
    def staying(self) -> Numbers:
        """In a trimmed copy. Where none was shown to help, the run is no ground to drop the unproven."""
        helped = tuple(each.number for each in self.sections if each.decisive == "helps")
        return helped or tuple(each.number for each in self.sections if not each.decisive)
