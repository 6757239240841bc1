"""The sections about each memory itself: its use, where it failed, and what filling it cost."""

from outcome_bench.analysis.results import MemorySummary, Report
from outcome_bench.base.text import count, shorten
from outcome_bench.records.section import Row, Section
from outcome_bench.report.causes import OF_A_TASK, TASK
from outcome_bench.report.links import counted
from outcome_bench.report.wording import dollars, figure, percent, spent

_STEPS = {
    "Trials": "can be traced",
    "Stored": "stored",
    "Asked": "asked",
    "Retrieved and shown": "retrieved and shown",
    "Used": "used",
}
_LONGEST_SUBJECT = 70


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
    remark = (
        "Pushed: it showed text with the question. Called: the agent used its tool. Consulted: "
        "either. Characters are what it showed in a trial, and cuts are replies that were too long. "
        "Half its lookups took under p50, and 95% under p95."
    )
    return Section.of("Use of memory", rows, remarks=[remark])


def own_model(report: Report) -> Section:
    rows = (
        {
            "Memory": memory.arm,
            "Its tokens": spent(report.arm(memory.arm), figure(memory.own_tokens)),
            "With the agent's": figure(report.arm(memory.arm).tokens),
            "Its cost": dollars(memory.own_cost),
        }
        for memory in report.memories
        if memory.own_tokens
    )
    remark = "Tokens are a trial's mean, and cost is the run's. Every other figure includes them."
    return Section.of("The memory's own model", rows, remarks=[remark])


def funnel(report: Report) -> Section:
    def row(memory: MemorySummary) -> Row:
        return {"Memory": memory.arm} | {
            step: "unknown" if n is None else counted(n, arm=memory.arm, cause=label)
            for (step, label), (_, n) in zip(_STEPS.items(), memory.funnel, strict=True)
        }

    rows = (row(memory) for memory in report.memories if memory.funnel.trials)
    remark = (
        "The evidence of a task is the commit or session that holds its "
        "answer. Each count is out of the one before: the memory stored the evidence, was asked, "
        "retrieved it and showed it to the agent, and the agent then answered right."
    )
    return Section.of("Where the memory lost", rows, remarks=[remark])


def causes(report: Report) -> Section:
    """Where all tasks have a decision, the table of misses has every cause but one."""
    is_traced = bool(report.remembering(report.control, "decision")) and not report.apart
    rows = [
        (
            cause,
            meaning,
            *(
                counted(m.causes.get(cause, 0), arm=m.arm, cause=cause, about=TASK)
                for m in report.memories
            ),
        )
        for cause, meaning in OF_A_TASK.items()
        if any(cause in memory.causes for memory in report.memories)
        and (cause == "out of limits" or not is_traced)
    ]
    headers = ("Cause", "Meaning", *(memory.arm for memory in report.memories))
    return Section("Why trials with memory went wrong", headers, rows, words=2)


def flips(report: Report) -> Section:
    claims = [each for each in report.flips if each.arm not in report.checks] or report.flips
    rows = (
        {
            "Arm": found.arm,
            "Change": "gained" if found.gained else "lost",
            "Subject": shorten(flip.subject or flip.task, _LONGEST_SUBJECT),
            "Cause": ", ".join(flip.causes),
            "Right": f"{flip.arm_right}/{flip.repeats}",
            "Control": f"{flip.control_right}/{flip.control_repeats or flip.repeats}",
        }
        for found in claims
        for flip in found.examples
    )
    totals = (
        f"{found.arm} {'gained' if found.gained else 'lost'} {count(found.tasks, 'task')}"
        for found in claims
    )
    more = " The widest gaps are listed." * any(f.tasks > len(f.examples) for f in claims)
    remark = f"Against {report.control}, {'; '.join(totals)}.{more}"
    return Section.of("Tasks that flipped", rows, words=4, remarks=[remark]).without_columns_of("")


def first_errors(report: Report) -> list[tuple[str, str]]:
    return [
        (f"The first failure of {memory.arm}", memory.first_error)
        for memory in report.memories
        if memory.first_error
    ]


def ingestion(report: Report) -> Section:
    def repaid(memory: MemorySummary) -> str:
        if memory.break_even is not None:
            questions = spent(report.arm(memory.arm), count(memory.break_even, "question"))
            return questions if memory.break_even else "it was free"
        if "tokens" in report.unlike(memory.arm):
            return "unknown: another model"
        if report.life:
            return "see the life"
        if (accuracy := report.comparison(memory.arm, "correct")) and accuracy.delta < 0:
            return "never: less accurate"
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
            else spent(report.arm(memory.arm), figure(memory.ingestion_tokens)),
            "Repaid after": repaid(memory),
        }
        for memory in report.memories
        if memory.offered is not None
    )
    remark = (
        "Ingestion fills a memory with episodes: commits or parts of sessions. It is repaid once "
        "the memory has saved as many tokens as filling it took."
    )
    return Section.of("Ingestion", rows, remarks=[remark])
