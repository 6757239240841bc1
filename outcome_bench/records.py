"""The typed records that all parts share."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, ValidationError

from outcome_bench.errors import InputError

FORMAT = 1
"""The version of every stored format. Each file, or each line of a JSONL file, states it."""

FIRST_RULES, SECOND_RULES, RULES = 1, 2, 3
"""Versions of how questions are mined and scored. What was stored without one has the first."""


def _readable(version: int) -> int:
    if version != FORMAT:
        raise ValueError(
            f"this release reads format {FORMAT}, not {version}; upgrade outcome-bench"
        )
    return version


Format = Annotated[int, AfterValidator(_readable)]
BUILT_IN_AGENT = "builtin"
Slot = tuple[str, str, int]
"""A trial's place in a run: its task, arm and repeat."""
Metric = Literal["correct", "turns", "tokens"]
Encounter = Literal["first", "again", "changed"]
"""In a life: a new subject, an earlier one with the same key, or an earlier one with another."""
ONLY_IF_SET = Field(exclude_if=lambda value: value is None)
"""For a later field of a record that is hashed as it is stored."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


R = TypeVar("R", bound=Record)


_PLAINLY = {
    "extra_forbidden": "no such setting",
    **dict.fromkeys(("tuple_type", "list_type"), 'must be a list, such as ["a", "b"]'),
    **dict.fromkeys(("dict_type", "model_type"), "must be a table of names and values"),
    **dict.fromkeys(("string_type", "path_type"), "must be text, in quotes"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "must be a whole number"),
    **dict.fromkeys(("float_type", "float_parsing"), "must be a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "must be true or false"),
    **dict.fromkeys(
        ("date_type", "date_parsing", "date_from_datetime_parsing", "date_from_datetime_inexact"),
        "must be a day, such as 2024-03-01",
    ),
    "too_short": "is too short: give at least {min_length}",
    "too_long": "is too long: give at most {max_length}",
    "invalid-json-value": "must be text, a number, a list or a table. Put a date in quotes",
}
"""By pydantic's type of error, where its own words are a Python programmer's."""


def validated(kind: type[R], data: object, where: object, *, flags: bool = False) -> R:
    """Build a record from outside data, or say in one line what is wrong with it."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        # A newer format explains every other complaint, so it goes first.
        first = min(error.errors(), key=lambda found: found["loc"] != ("format",))
        field = ".".join(map(str, first["loc"]))
        if flags and field:
            field = "--" + str(first["loc"][0]).replace("_", "-")
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] in _PLAINLY:
            problem = _PLAINLY[first["type"]].format(**first.get("ctx", {}))
        raise InputError(": ".join(filter(None, [str(where), field, problem])) + ".") from None


def digest(*parts: JsonValue) -> str:
    """A hash of plain data that is the same on every machine."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


class Episode(Record):
    """One dated thing that happened, verbatim."""

    id: str
    kind: str
    time: datetime
    message: str
    detail: str = ""

    @property
    def heading(self) -> str:
        return f"{self.kind} {episode_label(self.id)} ({self.time:%Y-%m-%d})"

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def text(self) -> str:
        """Everything in one string, id and date included: many memories keep nothing else."""
        return "\n".join(filter(None, [self.heading, self.message, self.detail]))


@dataclass(frozen=True)
class Stage:
    """The episodes that lead from one checkpoint of a timeline to the next."""

    corpus: str
    checkpoint: str
    time: datetime
    ids: Sequence[str]
    """In order. An id stands for its episode's content, so that snapshots can be cached by it."""
    episode: Callable[[str], Episode]
    withheld: str | None = None
    """Stands for what was taken out of the episodes, if anything was."""


def episode_label(episode_id: str) -> str:
    """The short form of an id that memories show, and that recalled text is searched for."""
    return episode_id[:7] if len(episode_id) in (40, 64) else episode_id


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
    """Those that it was mined under, and that `verify` derives it by."""

    @property
    def memory_checkpoint(self) -> str:
        return self.remembered_at or self.checkpoint

    @property
    def answered_by(self) -> tuple[str, ...]:
        """The evidence that holds the answer. The change that a revert undid only leads up to it."""
        key = self.key.get("commit")
        return (str(key),) if self.proven and key in self.evidence else self.evidence


class Usage(Record):
    """Tokens in disjoint classes. None means that the provider did not say."""

    input: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    output: int | None = None
    reasoning: int | None = None
    """The part of `output` that was spent on reasoning."""
    long_cache_write: Annotated[int | None, ONLY_IF_SET] = None
    """The part of `cache_write` that is kept for an hour, at a higher price."""

    @property
    def total(self) -> int | None:
        if self.input is None or self.output is None:
            return None
        return self.input + (self.cache_read or 0) + (self.cache_write or 0) + self.output

    @classmethod
    def sum(cls, calls: Iterable["Usage"]) -> "Usage":
        """Add up calls. One call without a total makes the sum unknown rather than too low."""
        calls = list(calls)
        if any(call.total is None for call in calls):
            return cls()
        totals = {"input": 0, "output": 0}
        for call in calls:
            for name, tokens in call.model_dump(exclude_none=True).items():
                totals[name] = totals.get(name, 0) + tokens
        return cls(**totals)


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


Incomplete = Annotated[bool | None, ONLY_IF_SET]
"""True where a record's `tokens` and `cost` lack a part that is not known."""


class Spent(NamedTuple):
    """The tokens and US dollars of a memory's own work, as far as they are known."""

    tokens: int | None
    cost: float | None = None
    incomplete: bool | None = None

    @classmethod
    def sum(cls, parts: Iterable["Spent | Ingestion | Intake"]) -> "Spent":
        """An unknown part erases no other. Beside nothing but zeros, it leaves the sum unknown."""
        parts = list(parts)
        counts = [part.tokens for part in parts]
        prices = [0 if part.tokens == 0 else part.cost for part in parts]
        tokens, cost = sum(filter(None, counts)), sum(filter(None, prices))
        lacks = None in counts or (cost and None in prices) or any(p.incomplete for p in parts)
        return cls(
            tokens or (None if None in counts else 0),
            cost or (None if None in prices else 0.0),
            True if tokens and lacks else None,
        )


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


class Ingestion(Record):
    """What it took to bring one memory up to one checkpoint, all earlier ones included."""

    format: Format = FORMAT
    arm: str
    corpus: str
    checkpoint: str
    offered: int = 0
    dropped: tuple[str, ...] = ()
    cut: int = 0
    seconds: float = 0
    tokens: int | None = None
    """None where the memory does not say what it spent."""
    cost: Annotated[float | None, ONLY_IF_SET] = None
    """In US dollars, where its tokens went through the gateway and have a price."""
    incomplete: Incomplete = None
    probed: int = 0
    found: int | None = None
    health: dict[str, JsonValue] = {}
    at: datetime | None = None
    genuine: str | None = None
    """The hash of the user's own store, where that was copied instead."""
    sessions: int | None = None
    """In how many the agent read the episodes, if it did. What it kept of them is then unknown."""

    @property
    def stored(self) -> int:
        return self.offered - len(self.dropped)


class Intake(Record):
    """What a memory took in at one step of its life, and what that took."""

    offered: int = 0
    dropped: tuple[str, ...] = ()
    cut: int = 0
    seconds: float = 0
    tokens: int | None = 0
    """None where the memory does not say what it spent."""
    cost: float | None = 0
    incomplete: Incomplete = None
    store_bytes: int = 0
    """Afterwards."""

    def plus(self, later: Self) -> Self:
        return later.replace(
            offered=self.offered + later.offered,
            dropped=self.dropped + later.dropped,
            cut=self.cut + later.cut,
            seconds=self.seconds + later.seconds,
            **Spent.sum([self, later])._asdict(),
        )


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
    arm: str
    repeat: int
    status: Ending
    correct: bool | None
    fields: dict[str, bool] = {}
    scores: dict[str, float] = {}
    """A suite's own measures, beside `correct`."""
    answer: dict[str, JsonValue] | None = None
    stale: bool | None = None
    turns: int
    lookups: int = 0
    capped: bool = False
    cuts: int = 0
    tokens: Annotated[int, Field(lt=2**63)] | None
    usage: Usage = Usage()
    cost: float | None = None
    cold_cost: Annotated[float | None, ONLY_IF_SET] = None
    """Where it differs: the cost if no other trial had filled the prompt cache. Reports use this."""
    seconds: float = 0
    """Time at work, without waits between retries."""
    retries: int = 0
    seed: int | None = None
    adjustments: tuple[str, ...] = ()
    """What had to be left out of its calls, or changed in them, before the server took them."""
    model_ids: tuple[str, ...] = ()
    memory: MemoryUse | None = None
    fault: str | None = None
    step: Annotated[int | None, ONLY_IF_SET] = None
    """Its place in its life, from 0."""
    encounter: Annotated[Encounter | None, ONLY_IF_SET] = None
    life: Annotated[Lived | None, ONLY_IF_SET] = None

    @property
    def slot(self) -> Slot:
        return self.task, self.arm, self.repeat
