"""The outcome of a trial, as the journal has it."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from outcome_bench.base.record import FORMAT, ONLY_IF_SET, Format, Record
from outcome_bench.records.conventions import Heard
from outcome_bench.records.filling import Incomplete, Intake
from outcome_bench.records.tasks import Encounter
from outcome_bench.records.usage import Usage

BUILT_IN_AGENT = "builtin"
Slot = tuple[str, str, int]
"""A trial's place in a run: its task, arm and repeat."""
Metric = Literal["correct", "conventions", "turns", "tokens", "cost"]
Choice = Literal["settled", "rejected", "outdated", "original", "other"]
"""Of a task with a decision: which of its parts an attempt used."""


class Ending(StrEnum):
    """How a trial ended. Every ending but LOST is an outcome."""

    ANSWERED = "answered"
    MALFORMED_ANSWER = "malformed_answer"
    NO_ANSWER = "no_answer"
    REFUSED = "refused"
    CRASHED = "crashed"
    TURN_LIMIT = "turn_limit"
    TOKEN_LIMIT = "token_limit"
    TIME_LIMIT = "time_limit"
    CONTEXT_LIMIT = "context_limit"
    OUTPUT_LIMIT = "output_limit"
    LOST = "lost"


class MemoryUse(Record):
    """What a memory did in one trial."""

    pushed: bool = False
    calls: int = 0
    errors: int = 0
    first_error: Annotated[str | None, ONLY_IF_SET] = None
    """With the end of its log. It is never published."""
    characters: int = 0
    cuts: int = 0
    seconds: tuple[float, ...] = ()
    """The latency of each lookup."""
    store_size: int | None = None
    """Episodes in the snapshot. Unknown for a genuine store."""
    evidence_stored: bool | None = None
    evidence_recalled: bool | None = None
    delivered: bool | None = None
    """Whether its tools or text were seen in a request to the model. False: it had none to give."""
    hooks: dict[str, int] | None = None
    """How often a plugin's hooks fired, by event."""
    tokens: int | None = None
    cost: float | None = None
    """What a plugin's own model spent. The trial's tokens and cost include it."""
    incomplete: Incomplete = None


class Lived(Record):
    """A trial's place among the others of its life."""

    earlier: int | None = None
    """The step at which its subject last came up."""
    was_settled: bool | None = None
    """Whether that trial was right."""
    repeated: bool | None = None
    """If that one was wrong, and the key is the same: whether this one made the same mistake."""
    misled: bool | None = None
    """If the key has changed since: whether this one gave the old answer."""
    drew_on: tuple[int, ...] = ()
    """The steps whose episodes the memory showed, as far as it shows ids."""
    intake: Intake | None = None
    stretch: Annotated[int | None, ONLY_IF_SET] = None
    """Which part of its corpus's tasks the life covers, from 0. None is the only part."""
    corrected: Annotated[dict[str, str] | None, ONLY_IF_SET] = None
    """By convention, the id of what a reviewer said after this trial. The control has these too."""


class TrialRecord(Record):
    """The outcome of one (task, arm, repeat): one line of the journal."""

    format: Format = FORMAT
    task: str
    cluster: str
    family: str
    variant: str | None = None
    corpus: str
    checkpoint: str
    age_days: float | None = None
    apart: bool = False
    agent: str = BUILT_IN_AGENT
    model: Annotated[str | None, ONLY_IF_SET] = None
    """PROVIDER/NAME, without a file's folder. None in a run of an earlier release."""
    arm: str
    repeat: int
    status: Ending
    correct: bool | None
    fields: dict[str, bool] = {}
    scores: dict[str, float] = {}
    """A suite's own measures, beside `correct`."""
    answer: dict[str, JsonValue] | None = None
    stale: bool | None = None
    choice: Annotated[Choice | None, ONLY_IF_SET] = None
    conventions: Annotated[dict[str, bool] | None, ONLY_IF_SET] = None
    """For each that applied, whether it was kept."""
    misled: Annotated[dict[str, bool] | None, ONLY_IF_SET] = None
    """For each of those that has been changed, whether the outdated one was kept in its place."""
    heard: Annotated[dict[str, Heard] | None, ONLY_IF_SET] = None
    """For each that applied, how far its words got."""
    heard_decision: Annotated[Heard | None, ONLY_IF_SET] = None
    """The same for the settled choice, if its task has a decision."""
    turns: int
    lookups: int = 0
    capped: bool = False
    cuts: int = 0
    tokens: Annotated[int, Field(lt=2**63)] | None
    usage: Usage = Usage()
    cost: float | None = None
    cold_cost: Annotated[float | None, ONLY_IF_SET] = None
    """Where it differs: the cost if no other trial had filled the prompt cache. Reports use this."""
    cost_is_bound: Annotated[bool | None, ONLY_IF_SET] = None
    """True where it used a cache whose rates were not given, and was priced at the worst."""
    least_tokens: Annotated[int | None, ONLY_IF_SET] = None
    least_cost: Annotated[float | None, ONLY_IF_SET] = None
    """Where one call's size is unknown, as when time ran out in it: what the others came to."""
    seconds: float = 0
    """Time at work, without waits between retries."""
    retries: int = 0
    seed: int | None = None
    adjustments: tuple[str, ...] = ()
    """What had to be left out of its calls, or changed in them, before the server took them."""
    model_ids: tuple[str, ...] = ()
    memory: MemoryUse | None = None
    uses: Annotated[dict[str, dict[str, int]] | None, ONLY_IF_SET] = None
    """By kind, what the arm's other attachments counted of their use."""
    sections_given: Annotated[tuple[int, ...] | None, ONLY_IF_SET] = None
    """In an ablation: the numbers of those that it got, from 1."""
    fault: str | None = None
    step: Annotated[int | None, ONLY_IF_SET] = None
    """Its place in its life, from 0."""
    encounter: Annotated[Encounter | None, ONLY_IF_SET] = None
    life: Annotated[Lived | None, ONLY_IF_SET] = None

    @property
    def slot(self) -> Slot:
        return self.task, self.arm, self.repeat
