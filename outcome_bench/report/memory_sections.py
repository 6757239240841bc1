"""The sections about each memory itself: its use, where it failed, and what filling it cost."""

from outcome_bench.analysis.results import MemorySummary, Report
from outcome_bench.report.wording import figure, percent
from outcome_bench.section import Section
from outcome_bench.text import count

CAUSES = (
    "not stored",
    "not asked for",
    "not retrieved",
    "retrieved but not used",
    "stale",
    "out of limits",
    "unknown",
)


def use(report: Report) -> Section:
    def milliseconds(seconds: float | None) -> str:
        return figure(None if seconds is None else 1000 * seconds)

    rows = (
        {
            "Memory": memory.arm,
            "Consulted": percent(memory.consulted),
            "Pushed": percent(memory.pushed),
            "Called": percent(memory.called),
            "Characters": figure(memory.characters),
            "Cuts": figure(memory.cuts),
            "p50 ms": milliseconds(memory.latency_p50),
            "p95 ms": milliseconds(memory.latency_p95),
        }
        for memory in report.memories
    )
    return Section.of("Use of memory", rows)


def own_model(report: Report) -> Section:
    totals = {arm.arm: arm.tokens for arm in report.arms}
    rows = (
        {
            "Memory": memory.arm,
            "Its tokens": figure(memory.own_tokens),
            "With the agent's": figure(totals.get(memory.arm)),
            "Its cost": "unknown" if memory.own_cost is None else f"${memory.own_cost:,.2f}",
        }
        for memory in report.memories
        if memory.own_tokens
    )
    remark = "Tokens are a trial's mean, and cost is the run's. Every other figure includes them."
    return Section.of("The memory's own model", rows, remarks=[remark])


def funnel(report: Report) -> Section:
    rows = (
        {"Memory": memory.arm}
        | {step.capitalize(): "unknown" if n is None else figure(n) for step, n in memory.funnel}
        for memory in report.memories
        if memory.funnel.trials
    )
    remark = "Trials whose task names its evidence. Each count is out of the one before it."
    return Section.of("From stored to correct", rows, remarks=[remark])


def causes(report: Report) -> Section:
    rows = [
        (cause, *(figure(memory.causes.get(cause, 0)) for memory in report.memories))
        for cause in CAUSES
        if any(cause in memory.causes for memory in report.memories)
    ]
    headers = ("Cause", *(memory.arm for memory in report.memories))
    return Section("Why trials with memory went wrong", headers, rows)


def ingestion(report: Report) -> Section:
    def repaid(memory: MemorySummary) -> str:
        if memory.break_even is not None:
            return count(memory.break_even, "question")
        if report.life:
            return "see the life"
        return "unknown" if memory.ingestion_tokens is None else "no saving"

    rows = (
        {
            "Memory": memory.arm,
            "Offered": figure(memory.offered),
            "Stored": figure(memory.stored),
            "Dropped": figure(memory.dropped),
            "Cut": figure(memory.cut_episodes),
            "Seconds": figure(memory.ingestion_seconds, 1),
            "Tokens": "unmetered"
            if memory.ingestion_tokens is None
            else figure(memory.ingestion_tokens),
            "Repaid after": repaid(memory),
        }
        for memory in report.memories
        if memory.offered is not None
    )
    return Section.of("Ingestion", rows)
