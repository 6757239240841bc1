"""What a budget buys, and how that is said."""

from collections.abc import Iterator

from outcome_bench.base.record import Record
from outcome_bench.base.text import count
from outcome_bench.preflight.forecast import cost_flag, effect
from outcome_bench.records import Metric
from outcome_bench.report.wording import dollars, metric_name


class Offer(Record):
    tasks: int
    repeats: int
    detectable: float
    """The smallest change in the primary metric that it finds four times in five."""
    cap: float
    """The dollars that it needs, with room for more than is likely."""


class Question(Record):
    words: str
    command: str


class Plan(Record):
    budget: float
    metric: Metric
    has_lives: bool
    best: Offer | None
    """None if the budget buys no verdict."""
    command: str | None = None
    """That runs `best`. None if that would settle nothing."""
    supply: int | None
    """How many tasks there are, if they ran out."""
    wanted: float
    for_wanted: Offer | None = None
    """The cheapest design that finds a change of that size, if there are the tasks for one."""
    cheaper: Question | None = None

    def lines(self) -> Iterator[str]:
        yield from self._proposal(self.best) if self.best and self.command else self._refusal()

    def _proposal(self, best: Offer) -> Iterator[str]:
        yield f"Plan       {self._size(best)}, which finds the most for {dollars(self.budget)}"
        if self.supply:
            yield "           Those are all the tasks that were found, so more money buys little"
        yield f"Can        find a change of {effect(self.metric, best.detectable)}, four times in five"
        more = f" {self._price()}" if self.wanted < best.detectable else ""
        yield f"Cannot     be relied on to find a smaller one, or to show that there is none.{more}"
        yield f"Run        {self.command}"

    def _refusal(self) -> Iterator[str]:
        why = "it pays for no run that could have a verdict"
        if self.supply and not self.for_wanted:
            why = f"too few tasks count, of the {self.supply} that were found"
        elif best := self.best:
            found = f"only a change of {effect(self.metric, best.detectable)}"
            why = f"it pays for {self._size(best)}, which would find {found}"
            why = why.replace(found, "not even the largest change") if best.detectable >= 1 else why
        yield f"Plan       {dollars(self.budget)} settles nothing about {metric_name(self.metric)}: {why}"
        yield f"           {self._price()}"
        yield "           The lines above are of the run that these flags give as they are"
        if self.cheaper:
            yield f"Cheaper    {self.cheaper.words}:"
            yield f"           {self.cheaper.command}"

    def _price(self) -> str:
        wanted = f"A change of {effect(self.metric, self.wanted)}"
        if not (offer := self.for_wanted):
            return f"{wanted} takes more unrelated tasks, as from more repositories"
        return f"{wanted} takes about {self._size(offer)}, and {cost_flag(offer.cap)}"

    def _size(self, offer: Offer) -> str:
        repeats = ("life", "lives") if self.has_lives else ("repeat",)
        return f"{count(offer.tasks, 'task')} with {count(offer.repeats, *repeats)}"
