"""A handoff pack: what one agent leaves for the next."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, StringConstraints

from outcome_bench.base.record import FORMAT, ONLY_IF_SET, Format, Record
from outcome_bench.base.text import fit_together
from outcome_bench.records import Incomplete


def _as_text(value: object) -> object:
    if isinstance(value, list):
        return "; ".join(map(str, value)) or "none"
    return value.isoformat() if hasattr(value, "isoformat") else value


Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(_as_text)
]


class Pack(Record):
    format: Format = FORMAT
    problem: Text
    current_state: Text
    last_verified_facts: Text
    decisions_and_why: Text
    next_actions: Text
    open_risks: Text
    evidence_index: Text
    operator_notes: Text
    last_verified_at: Text
    stale_check: Text

    def shown(self, room: int, without: str | None = None) -> str:
        """Within `room` characters, with long fields cut so that every field is there."""
        lines = [f"{name}: {getattr(self, name)}" for name in FIELDS if name != without]
        return fit_together(lines, room, least=1)


FIELDS = tuple(name for name in Pack.model_fields if name != "format")


class StoredPack(Record):
    format: Format = FORMAT
    arm: str
    task: str
    source: Literal["file", "memory", "model"]
    pack: Pack | None
    """None where the model wrote no valid one, or where it was published without its text."""
    valid: bool
    tokens: int | None
    cost: Annotated[float | None, ONLY_IF_SET] = None
    incomplete: Incomplete = None
    seconds: float
