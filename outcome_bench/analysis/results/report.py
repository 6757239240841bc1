"""A Report, and its records of arms, memories and lives."""

from typing import Literal

from pydantic import ConfigDict

from outcome_bench.analysis.estimators import Interval
from outcome_bench.analysis.results.ablation import AblationSummary
from outcome_bench.analysis.results.comparison import Comparison, Rate, Slice
from outcome_bench.analysis.results.looks import LookSummary
from outcome_bench.analysis.setups import SetupSummary
from outcome_bench.base.record import FORMAT, Format, Record
from outcome_bench.records import Life, Usage
from outcome_bench.records.conventions import Origin
from outcome_bench.records.section import Section

FIRST_METHOD, METHOD = 1, 2
"""Versions of how trials become comparisons. A report that states none has the first."""


Need = Literal["decision", "team", "observed", "own"]
"""What a task needs an agent to know: a settled decision, or a convention of some origin."""
UNKNOWABLE: tuple[Need, ...] = ("decision", "team")
"""Those that an arm without memory can only guess."""


class ArmSummary(SetupSummary):
    arm: str
    trials: int
    correct: int
    accuracy: float
    conventions: float | None = None
    """The share kept, of those that applied."""
    mergeable: int | None = None
    """Trials that were right, and kept every convention."""
    turns: float | None
    lookups: float | None
    tokens: float | None
    """With all that its memory spent, as are `tokens_per_correct` and `cost`."""
    tokens_per_correct: float | None
    intake_tokens: float = 0
    """The part of `tokens` that its memory spent outside the trials, on taking things in."""
    is_metered: bool = True
    """Whether all that it and its memory spent is known. If not, tokens and cost are lower bounds."""
    is_priced: bool = True
    """Whether `cost` covers those tokens."""
    uncounted: int = 0
    """Trials with no count of tokens at all."""
    capped: float | None
    flip_rate: float | None
    lost: int
    cuts: int
    retries: int
    cost: float | None
    """Of all its trials, in dollars."""
    cost_per_correct: float | None = None
    unpriced: int = 0
    """Trials whose cost is unknown."""
    cost_is_bound: bool = False
    """Whether some were priced at the worst, for lack of the rates of the provider's cache."""
    seconds: float | None = None
    """A trial's mean."""
    usage: Usage
    endings: dict[str, int]
    stale_rate: float | None
    repeated_failure_rate: float | None = None
    false_stop_rate: float | None = None


class Use(Record):
    """Of one part of an attachment, such as a skill, in the trials that had it."""

    arm: str
    kind: str
    part: str
    trials: int
    used: int
    mean: float


class Funnel(Record):
    """Trials whose evidence can be traced. Each count is out of the one before; None is unknown."""

    trials: int
    stored: int | None
    asked: int
    retrieved: int | None
    correct: int


class MemorySummary(Record):
    arm: str
    pushed: float
    called: float
    consulted: float
    errors: int
    first_error: str | None = None
    cuts: int
    characters: float
    latency_p50: float | None
    latency_p95: float | None
    own_tokens: float | None = None
    """What a plugin's own model spent in a trial, on average. The arm's tokens include it."""
    own_cost: float | None = None
    """The same over all trials, in dollars."""
    funnel: Funnel
    causes: dict[str, int]
    offered: int | None = None
    stored: int | None = None
    dropped: int | None = None
    invalid_packs: int = 0
    cut_episodes: int | None = None
    ingestion_seconds: float | None = None
    ingestion_tokens: int | None = None
    """None is unmetered."""
    break_even: int | None = None
    """After this many questions, the tokens saved have repaid the ingestion.

    None if it saved none, or was less accurate: giving up is cheap.
    """


class Flip(Record):
    task: str
    subject: str = ""
    repeats: int
    arm_right: int
    control_repeats: int | None = None
    control_right: int
    causes: tuple[str, ...] = ()


class Flips(Record):
    """The tasks that an arm gained over the control, or those that it lost."""

    arm: str
    gained: bool
    tasks: int
    examples: tuple[Flip, ...]


class Reproduction(Record):
    command: str
    advice: str


class Noise(Record):
    """Of the accuracy difference, with the delta that this design and two larger ones detect."""

    arm: str
    control: str
    between_tasks: float | None
    between_repeats: float | None
    detectable: float
    with_twice_the_tasks: float
    with_twice_the_repeats: float | None


class Losses(Record):
    """The accuracy delta if every lost trial had gone against the arm, and for it."""

    arm: str
    control: str
    lost_trials: int = 0
    dropped_pairs: int
    """Tasks that are left out, because one of the two arms never scored them."""
    bounds: Interval
    verdict_survives: bool


class AgeTrend(Record):
    """How the accuracy delta changes with each year of a fact's age."""

    arm: str
    control: str
    per_year: float
    interval: Interval
    tasks: int


class Prediction(Record):
    arm: str
    metric: str
    predicted: Interval
    observed: float
    hit: bool


class Category(Record):
    """One arm's free answers to one family of questions. Latencies are p50 and p95."""

    family: str
    arm: str
    tasks: int
    f1: float | None
    judge: float | None
    abstained: float | None
    tokens: float | None
    search_seconds: tuple[float, float] | None
    answer_seconds: tuple[float, float]


class KeptConvention(Record):
    arm: str
    name: str
    origin: Origin
    kept: Rate


class Remembered(Record):
    """What one arm did about one kind of need. A case is one need of one trial."""

    arm: str
    kind: Need
    kept: Rate
    """For a decision: the trial was right."""
    again: Rate
    """Broke a convention, of the cases that came after its correction in a life."""
    misled: Rate
    """Used the outdated choice, of the cases in which the choice had changed."""
    rejected: Rate
    """Used the choice that a decision had turned down."""
    misses: dict[str, int]
    """By where the words were lost."""


class OracleShare(Record):
    """An arm's gain over the control, as a share of the oracle's, on one kind of need."""

    arm: str
    control: str
    kind: Need
    share: float | None = None
    """It may be below 0, or above 1."""
    interval: Interval | None = None
    level: float
    reason: str | None = None
    """Why there is no share, or else no interval."""
    tasks: int
    clusters: int
    arm_mean: float
    control_mean: float
    oracle_mean: float


class JudgedArm(Record):
    arm: str
    mean: float
    spread: float | None
    """The standard deviation of the mean from one round of judging to the next."""
    rounds: int


class Disagreement(Record):
    task: str
    arm: str
    repeat: int
    f1: float
    judge: float


class JudgeSummary(Record):
    arms: tuple[JudgedArm, ...]
    failures: int
    tokens: int
    agreement: Rate
    kappa: float | None
    wrong_accepted: Rate
    paraphrases_accepted: Rate
    disagreements: tuple[Disagreement, ...]


Mark = Literal["pass", "partial", "fail"]


class Grade(Record):
    arm: str
    grade: Mark | None
    """None where a comparison would have no verdict."""
    because: tuple[str, ...]
    quantities: dict[str, float | None]
    field_effects: dict[str, float]
    """The clarity that is lost when each field of the pack is left out, where that was run."""


class ArmInLife(Record):
    arm: str
    settled: int
    """Trials of an `again` task whose earlier trial was right."""
    settled_turns: float | None
    settled_tokens: float | None
    repeated: Rate
    misled: Rate
    offered: int | None
    """Episodes, over all its lives. None if it has no life."""
    dropped: int | None
    seconds: float | None
    tokens: int | None
    """None is unmetered."""
    store_bytes: int | None
    """The largest."""


class Curve(Record):
    """One arm beside the control, with a value for each step. It only describes."""

    arm: str
    accuracy: tuple[float | None, ...]
    """The paired difference at that step. None if its tasks are set apart."""
    tokens: tuple[tuple[float, float], ...]
    """Of the arm with its memory, and of the control, up to that step. Empty if unknown."""
    cost: tuple[tuple[float, float], ...]
    store_bytes: tuple[float | None, ...]
    latency: tuple[float | None, ...]
    pays_back: int | None
    """The step from which on it has used fewer tokens than the control."""


class OneLife(Record):
    """Its difference from the control's mean, at each step. It only describes."""

    arm: str
    lives: int
    """How many the arm had. Only the first of very many are listed."""
    accuracy: tuple[float | None, ...]
    conventions: tuple[float | None, ...]


class LifeSummary(Record):
    model_config = ConfigDict(extra="ignore")  # A stored report may have a second interval.

    settings: Life | None
    """None for another harness's table."""
    revisits: float
    """Their share of the tasks."""
    repeats: int
    arms: tuple[ArmInLife, ...]
    curves: tuple[Curve, ...]
    conventions: dict[str, tuple[float | None, ...]] = {}
    """By arm, the share kept at each step."""
    lives: tuple[OneLife, ...] = ()
    """Of each arm that had more than one."""


class Report(Record):
    format: Format = FORMAT
    method: int = FIRST_METHOD
    summary: str = ""
    differences: tuple[str, ...] = ()
    scope: str = ""
    """Where the tasks were made to need a memory: what that keeps the figures from saying."""
    oracle_shares: tuple[OracleShare, ...] = ()
    ablation: AblationSummary | None = None
    comparisons: tuple[Comparison, ...]
    """Empty in an ablation, where chance decided what each arm got."""
    control: str
    primary: str
    finished: bool
    trials: int
    planned: int | None
    looks: LookSummary | None = None
    apart: int = 0
    """Tasks that are set apart, and so in no comparison."""
    notes: tuple[str, ...] = ()
    arms: tuple[ArmSummary, ...]
    memories: tuple[MemorySummary, ...]
    uses: tuple[Use, ...] = ()
    remembered: tuple[Remembered, ...] = ()
    conventions: tuple[KeptConvention, ...] = ()
    measures: tuple[Comparison, ...]
    """Each answer field, and each of a suite's own scores. They get no verdict."""
    slices: tuple[Slice, ...]
    checkpoints: tuple[str, ...] = ()
    """The labels of the slices by checkpoint, oldest first."""
    age_trends: tuple[AgeTrend, ...]
    noise: tuple[Noise, ...]
    losses: tuple[Losses, ...]
    predictions: tuple[Prediction, ...]
    unsolved: tuple[str, ...]
    model_ids: tuple[str, ...]
    changed_models: tuple[tuple[str, ...], ...] = ()
    """For each model that answered under several ids, those ids."""
    adjustments: tuple[str, ...] = ()
    categories: tuple[Category, ...] = ()
    judge: JudgeSummary | None = None
    grades: tuple[Grade, ...] = ()
    life: LifeSummary | None = None
    sections: tuple[Section, ...] = ()
    """Tables of the suite's own."""
    provenance: dict[str, str] = {}
    checks: tuple[str, ...] = ()
    """The arms that check the instrument, and claim nothing."""
    against_nothing: bool = True
    """Whether the control is the arm `none`."""
    flips: tuple[Flips, ...] = ()
    reproduction: Reproduction | None = None

    @property
    def claims(self) -> tuple[Comparison, ...]:
        """All that may have a verdict: of the arms, or else of an ablation's sections."""
        sections = self.ablation.sections if self.ablation else ()
        return self.comparisons or tuple(effect for each in sections for effect in each.effects)

    def arm(self, name: str) -> ArmSummary:
        return next(summary for summary in self.arms if summary.arm == name)

    def unlike(self, arm: str) -> list[str]:
        """The metrics in which an arm is not compared with the control."""
        return self.arm(arm).unlike(self.arm(self.control))

    def comparison(self, arm: str, metric: str, control: str | None = None) -> Comparison | None:
        wanted = (arm, metric, control or self.control)
        return next((c for c in self.comparisons if (c.arm, c.metric, c.control) == wanted), None)

    def oracle_share(self, arm: str, kind: Need) -> OracleShare | None:
        return next((s for s in self.oracle_shares if (s.arm, s.kind) == (arm, kind)), None)

    def remembering(self, arm: str, kind: Need) -> Remembered | None:
        return next((r for r in self.remembered if (r.arm, r.kind) == (arm, kind)), None)
