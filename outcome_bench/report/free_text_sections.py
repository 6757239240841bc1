"""The sections on answers in free text: their scores by family, and the judge that graded them."""

from outcome_bench.analysis.results import Rate, Report
from outcome_bench.base.text import count
from outcome_bench.records.section import Section
from outcome_bench.report.wording import MISSING, change, figure, percent


def categories(report: Report) -> Section:
    def seconds(ends: tuple[float, float] | None) -> str:
        return " / ".join(f"{end:.2f}" for end in ends) if ends else MISSING

    rows = (
        {
            "Category": found.family,
            "Arm": found.arm,
            "Questions": figure(found.tasks),
            "F1": percent(found.f1),
            "Judge": percent(found.judge),
            "Abstained": percent(found.abstained),
            "Tokens": figure(found.tokens),
            "Search s": seconds(found.search_seconds),
            "Answer s": seconds(found.answer_seconds),
        }
        for found in report.categories
    )
    remark = "Tokens are per question. Latencies are p50 / p95."
    return Section.of("By category", rows, words=2, remarks=[remark])


def judge(report: Report) -> list[Section]:
    if not (found := report.judge):
        return []

    def rate(of: Rate) -> str:
        return f"{of.hits} of {of.cases}"

    scores = (
        {
            "Arm": arm.arm,
            "Mean": percent(arm.mean),
            "SD in points": change("correct", arm.spread, sign=""),
            "Rounds": figure(arm.rounds),
        }
        for arm in found.arms
    )
    kappa = "undefined" if found.kappa is None else f"{found.kappa:.2f}"
    remarks = [
        f"Agreement with a second opinion: {rate(found.agreement)}, Cohen's kappa {kappa}.",
        f"It accepted {rate(found.wrong_accepted)} planted wrong answers, "
        f"and {rate(found.paraphrases_accepted)} planted paraphrases.",
        f"It used {count(found.tokens, 'token')}, and failed {count(found.failures, 'time')}.",
    ]
    furthest = (
        {
            "Task": case.task,
            "Arm": case.arm,
            "Repeat": figure(case.repeat),
            "F1": percent(case.f1),
            "Judge": percent(case.judge),
        }
        for case in found.disagreements
    )
    return [
        Section.of("The judge", scores, remarks=remarks),
        Section.of("Where the judge and F1 disagree most", furthest, words=2),
    ]
