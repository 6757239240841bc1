"""An ablation in words and tables: which sections earn their tokens, and what to run next."""

from collections.abc import Iterator, Sequence

from outcome_bench.analysis.results import (
    AblationSummary,
    Comparison,
    Report,
    SectionSummary,
    is_share,
)
from outcome_bench.base.text import count
from outcome_bench.records.ablation import ARMS
from outcome_bench.records.section import Row, Section
from outcome_bench.report import wording
from outcome_bench.report.wording import MISSING, change, figure, metric_name, span

NEXT = "What to run next"
_MOST_NAMED = 5


def split(found: AblationSummary) -> str:
    """How the arms differ."""
    return (
        f"For each task, the {count(len(found.sections), found.noun)} of {found.subject} were "
        f'shared out by chance between the arms "{ARMS[0]}" and "{ARMS[1]}". So the arms are not '
        f"compared. Each {found.noun} is judged by the trials with it against those without."
    )


def sentence(report: Report, found: AblationSummary) -> str:
    subject = f"the {count(len(found.sections), found.noun)} of {found.subject}"
    if not any(each.advice for each in found.sections):
        return f"There is {wording.no_verdict(report)} on {subject}: {found.first.reason}."
    parts = []
    for advice, one, several in (
        ("keep", "helped", "helped"),
        ("hurts", "hurt", "hurt"),
        ("not shown to matter", "was not shown to matter", "were not shown to matter"),
        (None, "has no verdict", "have no verdict"),
    ):
        if own := [each for each in found.sections if each.advice == advice]:
            named = f" ({_names(own)})" * (advice in ("keep", "hurts"))
            parts.append(f"{len(own)} {one if len(own) == 1 else several}{named}")
    said = f"Of {subject}, judged by {metric_name(found.first.metric)}: {_listed(parts)}."
    return " ".join([said, *_in_other_shares(found)])


def _in_other_shares(found: AblationSummary) -> Iterator[str]:
    """Giving up is cheap, so a saving never stands alone."""
    for at, first in enumerate(found.sections[0].effects[1:], 1):
        clear = [
            f"{_names(own)} {did}"
            for verdict, did in (("helps", "helped"), ("hurts", "hurt"))
            if (own := [each for each in found.sections if each.effects[at].verdict == verdict])
        ]
        if is_share(first.metric) and (clear or not is_share(found.first.metric)):
            yield f"In {metric_name(first.metric)}, {'; '.join(clear) or 'none made a clear difference'}."


def paragraph(report: Report, found: AblationSummary) -> str:
    right, trials = (sum(getattr(a, name) for a in report.arms) for name in ("correct", "trials"))
    cost = sum(arm.cost or 0 for arm in report.arms)
    said = [
        f"The agent got {right:,} of {count(trials, 'trial')} right"
        + (f", for {wording.price(report.arms[0], cost)}." if cost else ".")
    ]
    unsure = [e.effects[0] for e in found.sections if e.advice == "not shown to matter"]
    if ends := [end for each in unsure for end in each.interval or ()]:
        metric = found.first.metric
        said.append(
            f"Not shown to matter is not the same as useless: chance leaves room for effects from "
            f"{span(metric, (min(ends), max(ends)))} {wording.unit(metric)}, and these tasks may "
            f"never call for what a {found.noun} says."
        )
    if unused := [each for each in found.sections if each.used and not each.used.hits]:
        said.append(f"The agent never loaded {_names(unused)}.")
    return " ".join(said)


def notes(report: Report, found: AblationSummary) -> Iterator[str]:
    yield (
        f"Each effect is an average over trials with and without the other {found.noun}s. So two "
        "that say the same thing both look weak, and one that needs another shows half its worth."
    )
    if found.shared_tokens:
        yield (
            f"About {count(found.shared_tokens, 'token')} of {found.subject} are in no {found.noun}, "
            "such as a title. Every trial had those."
        )
    if any(each.bounds for each in found.sections):
        lost = count(sum(arm.lost for arm in report.arms), "trial")
        shaky = [each for each in found.sections if not each.survives_losses]
        yield f"The run lost {lost}. If they had gone one way or the other, " + (
            f"the verdict on {_names(shaky)} could differ." if shaky else "no verdict would differ."
        )


def next_step(found: AblationSummary) -> str:
    """It leads up to the command."""
    if not (trimmed := found.trimmed):
        return ""
    if trimmed.path:
        left = sum(each.tokens for each in found.sections if each.number in trimmed.sections)
        whole = sum(each.tokens for each in found.sections)
        why = (
            "those that helped"
            if any(each.decisive == "helps" for each in found.sections)
            else "all but those that hurt, since none was shown to help"
        )
        said = (
            f"{trimmed.path} has {len(trimmed.sections)} of the "
            f"{count(len(found.sections), found.noun)}: {why}. It adds about "
            f"{left + found.shared_tokens:,} tokens to each call, in place of "
            f"{whole + found.shared_tokens:,}. The tasks that chose them cannot also prove them, so "
            f"test it against the whole of {found.subject} on fresh tasks"
        )
    else:
        kept = "All helped" if found.sections[0].decisive == "helps" else "None was shown to help"
        said = f"{kept}, so no trimmed copy was written. Test {found.subject} as a whole on fresh tasks"
    when = (
        "This run took all that it found. Once there are more, run" if trimmed.is_used_up else "Run"
    )
    return f"{said}. {when} this in {trimmed.folder}:"


def effects(found: AblationSummary) -> Section:
    first, noun = found.first, found.noun

    def row(each: SectionSummary) -> Row:
        effect, used = each.effects[0], each.used
        return {
            noun.capitalize(): each.name,
            "Verdict": each.advice or MISSING,
            "Tokens": figure(each.tokens),
            "When loaded": figure(each.tokens_when_used),
            "Loaded in": f"{used.hits:,} of {used.cases:,}" if used else MISSING,
            "Effect": change(effect.metric, effect.delta),
            "Interval": span(effect.metric, effect.interval),
        }

    remarks = [
        f"Tokens: about what it adds to every call of the model, at four bytes to a token. Effect: the "
        f"{metric_name(first.metric)} with it less without{', in points' * is_share(first.metric)}, over "
        f"{count(first.tasks, 'task')} in {count(first.clusters, 'cluster')}. Interval: where the "
        f"true effect may lie. Each is at {wording.level(first)}, so that all hold together at 95%."
    ]
    if alike := [each for each in found.sections if each.effects[0].verdict == "equivalent"]:
        remarks.append(f"Within the margin that was set beforehand: {_names(alike)}.")
    title = f"What each {noun} does to {metric_name(first.metric)}"
    return Section.of(title, map(row, found.sections), 2, remarks).without_columns_of(MISSING)


def other_effects(found: AblationSummary) -> Section:
    def cell(effect: Comparison) -> str:
        interval = f" ({span(effect.metric, effect.interval)})" if effect.interval else ""
        is_clear = effect.verdict in ("helps", "hurts")
        return f"{'* ' * is_clear}{change(effect.metric, effect.delta)}{interval}"

    rows = (
        {found.noun.capitalize(): each.name}
        | {metric_name(e.metric).capitalize(): cell(e) for e in each.effects[1:]}
        for each in found.sections
    )
    others = found.sections[0].effects[1:]
    shares = " and ".join(metric_name(each.metric) for each in others if is_share(each.metric))
    remark = (
        f"The change in a whole trial{f', in points for {shares}' * bool(shares)}, with its "
        f"{wording.level(others[0])} interval. A * marks a change that is clear."
    )
    return Section.of("Its other effects", rows, remarks=[remark])


def _names(sections: Sequence[SectionSummary]) -> str:
    more = [f"{len(sections) - _MOST_NAMED} more"] * (len(sections) > _MOST_NAMED)
    return _listed([*(f'"{each.name}"' for each in sections[:_MOST_NAMED]), *more])


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
