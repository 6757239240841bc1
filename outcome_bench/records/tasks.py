"""A piece of work whose result a program can check."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from outcome_bench.base.record import FORMAT, ONLY_IF_SET, Format, Record
from outcome_bench.records.conventions import Convention
from outcome_bench.records.episodes import WrittenSession

FIRST_RULES, SECOND_RULES, RULES = 1, 2, 3
"""Versions of how questions are mined and scored. What was stored without one has the first.

Only the last can mine. A family says in `revised` what an earlier one derived otherwise.
"""
Encounter = Literal["first", "again", "changed"]
"""In a life: a new subject, an earlier one with the same key, or an earlier one with another."""


class Subject(Record):
    """What a question is about."""

    name: str
    path: str | None = None
    kind: str | None = None
    origin: str | None = None
    """For a patch, the commits that it spans, as BASE..TIP."""
    with_reason: Annotated[bool | None, ONLY_IF_SET] = None
    """For a control: its question asks for a reason, as that of the task beside it does."""


class AnswerField(Record):
    """One typed part of an answer. Its kind decides how it is compared with the key."""

    name: str
    kind: Literal["commit", "choice", "value", "quote", "reference", "text", "free"]
    description: str = ""
    choices: tuple[str, ...] = ()
    nullable: bool = False


class Decision(Record):
    """What a change's tests need, which an earlier session settled and its statement leaves out."""

    kind: Literal["name", "message", "value"]
    about: str
    """What both call it, such as "the new parameter of `total`"."""
    topic: str
    """What both call the change."""
    original: str
    """What the real commit had. It is none of the options."""
    options: tuple[str, ...]
    """Sorted, and as many whether or not it was revised. A value is written as NAME=NUMBER."""
    settled: str
    rejected: str
    outdated: str | None = None
    """What was settled first, if a later session revised that."""


class Task(Record):
    """A question at a checkpoint. Only `question` and `fields` ever reach the agent."""

    format: Format = FORMAT
    id: str
    family: str
    variant: str | None = None
    corpus: str
    checkpoint: str
    cluster: str
    question: str
    subject: Subject
    fields: tuple[AnswerField, ...]
    key: dict[str, JsonValue]
    superseded: dict[str, tuple[JsonValue, ...]] = {}
    """Per field, answers that were right once. Giving one is recorded as stale."""
    evidence: tuple[str, ...] = ()
    proof: tuple[str, ...] = ()
    proven: bool = False
    recorded_in: str | None = None
    checkpoint_time: datetime | None = None
    age_days: float | None = None
    remembered_at: str | None = None
    """An earlier commit, where a memory stopped before the checkpoint."""
    apart: bool = False
    """Whether it is reported by itself, and left out of the headline."""
    encounter: Annotated[Encounter | None, ONLY_IF_SET] = None
    rules: Annotated[int | None, Field(ge=FIRST_RULES, le=RULES), ONLY_IF_SET] = None
    """Those that it was mined under."""
    sessions: Annotated[tuple[WrittenSession, ...] | None, ONLY_IF_SET] = None
    """What was said about it before its checkpoint. Every memory of the run is given them."""
    conventions: Annotated[tuple[Convention, ...] | None, ONLY_IF_SET] = None
    """Those that apply to it, in a run that has any."""
    decision: Annotated[Decision | None, ONLY_IF_SET] = None

    @property
    def current_sessions(self) -> tuple[WrittenSession, ...]:
        """Those that no later one has revised."""
        return tuple(each for each in self.sessions or () if each.id in self.evidence)

    @property
    def memory_checkpoint(self) -> str:
        return self.remembered_at or self.checkpoint

    @property
    def heard_until(self) -> str:
        """A memory that stopped before the checkpoint is still given the sessions up to it."""
        return self.checkpoint if self.sessions else self.memory_checkpoint

    @property
    def answered_by(self) -> tuple[str, ...]:
        """The evidence that holds the answer. The change that a revert undid only leads up to it."""
        key = self.key.get("commit")
        return (str(key),) if self.proven and key in self.evidence else self.evidence
