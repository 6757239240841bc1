"""The frozen records that all parts share."""

# ruff: noqa: F401
# mypy: implicit-reexport

from outcome_bench.records.chat import (
    ANSWER,
    HASH,
    NO_SEED,
    Conversation,
    Reply,
    Step,
    Tool,
    ToolCall,
    ToolResult,
)
from outcome_bench.records.conventions import (
    Check,
    Convention,
    Deed,
    Heard,
    Option,
    Origin,
    Patterns,
)
from outcome_bench.records.design import (
    ABLATED,
    EXCLUDED,
    ArmSpec,
    AttachmentSpec,
    Corpus,
    Design,
    Feedback,
    JudgeSpec,
    Life,
    Limits,
    ModelSpec,
    Rates,
    Recipe,
    Registration,
    Rule,
    SourceLabel,
    TaskSet,
    ToolSet,
)
from outcome_bench.records.episodes import Episode, Stage, WrittenSession, episode_label
from outcome_bench.records.filling import Incomplete, Ingestion, Intake, Spent
from outcome_bench.records.tasks import (
    FIRST_RULES,
    RULES,
    SECOND_RULES,
    AnswerField,
    Decision,
    Encounter,
    Subject,
    Task,
)
from outcome_bench.records.trials import (
    BUILT_IN_AGENT,
    Choice,
    Ending,
    Lived,
    MemoryUse,
    Metric,
    Slot,
    TrialRecord,
)
from outcome_bench.records.usage import Usage
