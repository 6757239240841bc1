"""What an analysis finds. `report.json` is a Report."""

from typing import Literal

from pydantic import ConfigDict

from outcome_bench.analysis.estimators import Interval, Verdict
from outcome_bench.analysis.setups import SetupSummary
from outcome_bench.base.record import FORMAT, Format, Record
from outcome_bench.records import Life, Usage
from outcome_bench.records.ablation import Ablation, Numbers, SectionSpec, Trimmed
from outcome_bench.records.conventions import Origin
from outcome_bench.records.section import Section

FIRST_METHOD, METHOD = 1, 3
"""Versions of how trials become comparisons. A report that states none has the first."""


Need = Literal["decision", "team", "observed", "own"]
"""What a task needs an agent to know: a settled decision, or a convention of some origin."""
UNKNOWABLE: tuple[Need, ...] = ("decision", "team")
"""Those that an arm without memory can only guess."""


def is_share(metric: str) -> bool:
    """Whether a metric lies between 0 and 1. Any other is a cost."""
    is_a_score = metric.startswith("field:") or metric.endswith(("_score", "_rate"))
    return is_a_score or metric in ("correct", "conventions")


class Comparison(Record):
    """One metric of one arm against its control."""

    arm: str
    control: str
    metric: str
    delta: float
    se: float | None
    interval: Interval | None
    ratio: float | None
    ratio_interval: Interval | None
    p: float | None
    verdict: Verdict | None
    """None for a slice, and wherever the trials cannot bear one."""
    tasks: int
    clusters: int
    arm_mean: float
    control_mean: float
    level: float
    """The confidence level of the intervals, after Bonferroni's correction."""
    reason: str | None
    """Why it has no verdict, or else why it has no interval."""

    @property
    def is_decidable(self) -> bool:
        """Whether its trials could have shown a gain or a loss. One cluster is always inconclusive."""
        return bool(self.verdict) and self.clusters > 1


class Slice(Comparison):
    """A comparison within one family, class, corpus, checkpoint or age. It only describes."""

    dimension: str
    label: str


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


class Rate(Record):
    hits: int
    cases: int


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


class LifeSummary(Record):
    model_config = ConfigDict(extra="ignore")  # A stored report may have a second interval.

    settings: Life | None
    """None for another harness's table."""
    revisits: float
    """Their share of the tasks."""
    repeats: int
    arms: tuple[ArmInLife, ...]
    curves: tuple[Curve, ...]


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


class LookTaken(Record):
    number: int
    comparisons: tuple[Comparison, ...]
    """Of the primary metric, for each memory."""
    is_settled: bool
    """Whether they leave nothing open, so that a run stops."""


class Saved(Record):
    """What an early stop left unspent. Tokens and dollars are estimates, except in a replay."""

    trials: int
    tokens: float | None
    cost: float | None


class LookSummary(Record):
    planned: int
    reached: int
    """The look that the report is of. 0 if the first is not whole yet."""
    tasks: int
    """Up to that look."""
    planned_tasks: int
    waiting: int = 0
    """Trials that were tried since, and are not in the report."""
    saved: Saved | None = None
    """None unless it stopped early."""
    history: tuple[LookTaken, ...]
    is_replay: bool = False
    with_all: tuple[Comparison, ...] = ()
    """In a replay: the primary comparisons of all the trials, with one look."""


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
