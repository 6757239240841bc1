"""The resolved configuration of a run: everything that could change its result."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
)

from outcome_bench.base.fields import Names, Several, as_names, shaped
from outcome_bench.base.record import FORMAT, ONLY_IF_SET, Format, Record, digest
from outcome_bench.records.ablation import Ablation
from outcome_bench.records.fresh import Fresh
from outcome_bench.records.providers import TINY_MODELS, Provider, traits_of
from outcome_bench.records.trials import BUILT_IN_AGENT, Metric

EXCLUDED = (
    *("test/", "tests/", "testing/", "__tests__/", "testdata/", "spec/", "fixtures/"),
    *("test_*", "*_test.*", "*_tests.*", "*.test.*", "*.spec.*", "*Test.java", "conftest.py"),
    *("test.*", "tests.*", "benchmarks/", "bench/", "example/", "examples/", "doc/", "docs/"),
    *("vendor/", "_vendor/", "third_party/", "deps/", "node_modules/", "site-packages/"),
    *("dist/", "generated/", "*.min.js", "*.d.ts", "*.pb.*", "*_pb2.py", "*.generated.*"),
)
"""Paths that no question is about. `name/` is a folder at any depth; the rest are globs."""


class Recipe(Record):
    """How a corpus's tests are run. Without `test`, the rest adds to what is inferred."""

    image: str | None = None
    dockerfile: str | None = None
    """Its text."""
    apt: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Globs of the dependency files, which are all that `setup` sees."""
    setup: str = ""
    env: dict[str, str] = {}
    test: str = ""
    report: str = ""
    """A glob of the JUnit XML files that `test` writes, if it cannot be told where."""
    tests: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    plant: str = ""


class Corpus(Record):
    name: str
    commit: str
    url: str | None = None
    exclude: tuple[str, ...] = EXCLUDED
    environment: Recipe | None = None


ABLATED = "-without-"
"""In an arm's name: what follows is the field that its pack leaves out."""

_QUANTITIES = "cost_ratio|dimensions_(improved|regressed)|(wrong_states|unsafe_next_actions)_caused"
Condition = Annotated[
    str,
    shaped(
        rf"({_QUANTITIES}) [<>]=? \d+(\.\d+)?",
        'must be like "cost_ratio <= 0.5", about cost_ratio, dimensions_improved, '
        "dimensions_regressed, wrong_states_caused or unsafe_next_actions_caused",
    ),
]


class Rule(Record):
    """When a handoff pack passes, and when it fails."""

    cost: Literal["tokens", "turns", "replay_cost_minutes"]
    fail_if_any: Several[Condition]
    pass_if_all: Several[Condition]


class TaskSet(Record):
    """Which tasks to draw, and how often to repeat each."""

    format: Format = FORMAT
    description: str = ""
    families: Names = ("introduced", "attempt", "constant")
    count: PositiveInt | None = None
    """None takes every task that can be proven."""
    checkpoints: PositiveInt = 1
    repeats: PositiveInt = 1
    seed: int = 0
    rule: Rule | None = None


def _two_or_four(rates: tuple[float, ...]) -> tuple[float, ...]:
    if len(rates) not in (2, 4):
        raise ValueError(
            "give two numbers, as in 3,15, or four with the cache's rates for a read and a write, "
            "as in 3,15,0.3,3.75"
        )
    return rates


Rates = Annotated[
    Several[NonNegativeFloat], BeforeValidator(as_names), AfterValidator(_two_or_four)
]
"""US dollars per million tokens: input, output, and perhaps cache read and cache write."""


class ModelSpec(Record):
    name: str
    base_url: str | None = None
    api_key_env: str | None = None
    effort: str | None = None
    temperature: float | None = None
    max_output_tokens: PositiveInt = 4096
    output_ceiling: Annotated[PositiveInt | None, ONLY_IF_SET] = None
    """How far the output cap may be raised after a reply has met it. None: it is fixed."""
    context_tokens: Annotated[PositiveInt | None, ONLY_IF_SET] = None
    """Of a local model that makes its own tool calls. Any other has its tools in a short prompt."""
    call_seconds: PositiveFloat = 600
    price: Rates | None = None
    """Where the user gave them."""

    @property
    def provider(self) -> str:
        return self.name.partition("/")[0]

    @property
    def traits(self) -> Provider:
        return traits_of(self.name)

    @property
    def hosted(self) -> bool:
        """Whether a call may cost money. A free server that wants a key is somebody's service."""
        return self.traits.costs_money or bool(self.api_key_env and self.traits.address)

    @property
    def is_tiny(self) -> bool:
        return any(name in self.name for name in TINY_MODELS)


class JudgeSpec(Record):
    models: tuple[ModelSpec, ...]
    """The first one scores. A second is only asked whether it agrees."""
    rounds: PositiveInt


ToolSet = Literal["guided", "shell"]


class Limits(Record):
    """What one trial may use."""

    turns: PositiveInt = 15
    tokens: PositiveInt = 120_000
    seconds: PositiveFloat = 900
    command_seconds: PositiveFloat = 60
    output_characters: PositiveInt = 10_000
    """Of one result of a repository tool."""
    recall_characters: PositiveInt = 6_000
    """Of one push, and of one result of a memory's tool."""


SourceLabel = Literal["replayed", "genuine", "experience"]
Feedback = Literal["none", "outcome", "solution"]


class Life(Record):
    """How memories are filled from the agent's own work."""

    with_history: bool = False
    """Whether they also get the commits."""
    feedback: Feedback = "outcome"
    revisit: float = 0
    """The share of tasks that was asked for, whose subject is an earlier one's."""
    steps: PositiveInt | None = None
    """The most tasks in one life. A run stored without it has all of a corpus's tasks in one."""


class AttachmentSpec(Record):
    """One thing that an arm gives its agent."""

    kind: str
    name: str
    sha256: str
    """Of its settings and its text. A memory's code is in the run's versions, and not here."""
    description: str


class ArmSpec(Record):
    """An arm as the manifest records it, free of secrets and of paths of this machine."""

    name: str
    sha256: str
    """Of the settings of its attachments."""
    label: SourceLabel | None = None
    """What filled its memory. None where the arm has none."""
    stores: dict[str, str] = {}
    """For a genuine arm: the commit that each store was current at, and a hash of its path."""
    file_sha256: str | None = None
    """Of the text of the user's own instruction files, with their imports."""
    attachments: Annotated[tuple[AttachmentSpec, ...] | None, ONLY_IF_SET] = None
    """For a reader: the hashes above stand for them. None in a run of an earlier release."""
    model: Annotated[ModelSpec | None, ONLY_IF_SET] = None
    """This and the rest are set only where they are not the design's. See `Design.for_arm`."""
    agent: Annotated[str | None, ONLY_IF_SET] = None
    program: Annotated[dict[str, JsonValue] | None, ONLY_IF_SET] = None
    """Of `agent`, if that is a program."""
    limits: Annotated[Limits | None, ONLY_IF_SET] = None
    tools: Annotated[ToolSet | None, ONLY_IF_SET] = None


class Registration(Record):
    """What was declared before the first trial."""

    primary: Metric = "correct"
    predict: tuple[float, float] | None = None
    margin: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    looks: Annotated[int | None, Field(ge=2), ONLY_IF_SET] = None
    """How often the run may look at its result, and stop. None is once, at its end."""


class Design(Record):
    suite: str = "git"
    suite_options: dict[str, JsonValue] | None = None
    agent: str | None = None
    """None is the built-in one."""
    program: dict[str, JsonValue] | None = None
    """The agent's whole file, if it is a program of its own."""
    corpora: tuple[Corpus, ...]
    task_set: TaskSet
    task_file: str | None = None
    """The hash of the task file, where one was given."""
    since: date | None = None
    history: Literal["full", "none"] = "full"
    transcripts: str | None = None
    """The hash of the transcripts, where some were given."""
    data: str | None = None
    """The hash of a suite's own input: LoCoMo's file, or the user's packs."""
    hidden: str | None = None
    """A hash of the places in a repository that the user's own instruction files have."""
    hides_setup: Literal[True] | None = None
    """Whether all that a repository has committed for agents is kept from every arm.

    It is unset where there is no such file and no arm is one. It is also unset in a run of an
    earlier release, which hid only instruction files, and only while it measured one.
    """
    life: Life | None = None
    arms: tuple[ArmSpec, ...]
    ablation: Annotated[Ablation | None, ONLY_IF_SET] = None
    """The sections that its two arms share out. Those arms are then not compared."""
    fresh_from: Annotated[Fresh | None, ONLY_IF_SET] = None
    """`task_set` also counts the tasks that this leaves out."""
    order: Literal["balanced"] | None = None
    """Of three or more arms within a group. A run stored without it rotates them."""
    model: ModelSpec
    """Of the arms that have none of their own, which may be no arm. So is `agent`."""
    judge: JudgeSpec | None = None
    sandbox: Literal["docker", "host"]
    tools: ToolSet
    limits: Limits
    registration: Registration = Registration()
    rules: int | None = None
    """None is the first version."""
    containers: int | None = None
    """The version of what a trial's container holds, and of its limits. None is the first."""

    @property
    def agent_name(self) -> str:
        return self.agent or BUILT_IN_AGENT

    def for_arm(self, name: str) -> Self:
        """With the agent, model, limits and tools that this arm's trials have."""
        arm = next((arm for arm in self.arms if arm.name == name), None)
        own = {k: v for k, v in arm or () if v and k in ("model", "limits", "tools")}
        if arm and arm.agent:
            own["agent"] = None if arm.agent == BUILT_IN_AGENT else arm.agent
            own["program"] = arm.program
        return self.replace(**own)

    @property
    def arm_models(self) -> tuple[ModelSpec, ...]:
        """Each once."""
        return tuple(dict.fromkeys(arm.model or self.model for arm in self.arms))

    @property
    def has_paid_trials(self) -> bool:
        """A judge is not counted."""
        return any(model.hosted for model in self.arm_models)

    @property
    def model_names(self) -> str:
        return " and ".join(dict.fromkeys(model.name for model in self.arm_models))

    @property
    def models(self) -> tuple[ModelSpec, ...]:
        """All that the run calls."""
        return *self.arm_models, *(self.judge.models if self.judge else ())

    @property
    def fingerprint(self) -> str:
        # Without what is unset, so that a setting added in a later release moves no run's folder.
        return digest(self._deciding(exclude_none=True))[:12]

    def differences(self, other: "Design") -> dict[str, tuple[JsonValue, JsonValue]]:
        """Each setting that differs, by its dotted name, with this value and the other's."""
        ours, theirs = (_flat(design._deciding()) for design in (self, other))
        pairs = {name: (ours.get(name), theirs.get(name)) for name in ours | theirs}
        return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}

    def _deciding(self, *, exclude_none: bool = False) -> dict[str, JsonValue]:
        only_told = {"arms": {"__all__": {"attachments"}}}
        return self.model_dump(mode="json", exclude=only_told, exclude_none=exclude_none)


def _flat(value: JsonValue, name: str = "") -> dict[str, JsonValue]:
    flat: dict[str, JsonValue] = {}
    if isinstance(value, list) and (named := [item for item in value if isinstance(item, dict)]):
        flat[name] = [item["name"] for item in named]
        value = {
            str(item["name"]): {k: v for k, v in item.items() if k != "name"} for item in named
        }
    if not isinstance(value, dict):
        return {name: value}
    for key, item in value.items():
        flat |= _flat(item, f"{name}.{key}" if name else key)
    return flat
