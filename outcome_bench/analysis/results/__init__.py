"""What an analysis finds. `report.json` is a Report."""

# ruff: noqa: F401
# mypy: implicit-reexport

from outcome_bench.analysis.results.ablation import AblationSummary, Advice, SectionSummary
from outcome_bench.analysis.results.comparison import Comparison, Rate, Slice, is_share
from outcome_bench.analysis.results.looks import LookSummary, LookTaken, Saved
from outcome_bench.analysis.results.report import (
    FIRST_METHOD,
    METHOD,
    UNKNOWABLE,
    AgeTrend,
    ArmInLife,
    ArmSummary,
    Category,
    Curve,
    Disagreement,
    Flip,
    Flips,
    Funnel,
    Grade,
    JudgedArm,
    JudgeSummary,
    KeptConvention,
    LifeSummary,
    Losses,
    Mark,
    MemorySummary,
    Need,
    Noise,
    OneLife,
    OracleShare,
    Prediction,
    Remembered,
    Report,
    Reproduction,
    Use,
)
