"""How each memory was used, and what filling it took."""

import math
from collections.abc import Iterator

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Comparison, MemorySummary
from outcome_bench.analysis.terms import Terms
from outcome_bench.store.filling import Filling, whole_ingestions


def summarise_memories(
    database: Database, terms: Terms, comparisons: list[Comparison]
) -> Iterator[MemorySummary]:
    rows = {row["arm"]: row for row in database.rows("memory")}
    deltas = {(c.arm, c.metric): c.delta for c in comparisons if c.control == terms.control}
    for arm in filter(rows.__contains__, terms.arms):
        summary = MemorySummary(**rows[arm])
        if last := whole_ingestions(arm, terms.ingestions):
            packs = [stored for stored in terms.packs if stored.arm == arm]
            filling = Filling.of([*last, *packs])
            tokens = round(filling.tokens) if filling.tokens or filling.is_metered else None
            saving = _saving(terms, arm, deltas) if deltas.get((arm, "correct"), 0) >= 0 else 0
            summary = summary.replace(
                offered=sum(each.offered for each in last),
                stored=None
                if any(each.sessions for each in last)
                else sum(each.stored for each in last),
                dropped=sum(len(each.dropped) for each in last),
                cut_episodes=sum(each.cut for each in last),
                ingestion_seconds=sum(each.seconds for each in last)
                + sum(p.seconds for p in packs),
                invalid_packs=sum(not stored.valid for stored in packs),
                ingestion_tokens=tokens,
                break_even=math.ceil(tokens / saving)
                if tokens is not None and saving > 0 and not terms.life
                else None,
            )
        yield summary


def _saving(terms: Terms, arm: str, deltas: dict[tuple[str, str], float]) -> float:
    """The tokens that a task saves once both memories are filled."""
    ours, theirs = (terms.fillings.get(name, Filling()).tokens for name in (arm, terms.control))
    return round(ours - theirs - deltas.get((arm, "tokens"), ours - theirs), 6)
