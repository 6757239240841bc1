"""Why a trial missed: what had been said, where its work departs from that, and what it was shown."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from outcome_bench.agents.recall import shows_any
from outcome_bench.conventions.checks import Done, Spot, spots
from outcome_bench.conventions.commands import commands_in
from outcome_bench.conventions.remarks import is_said, names_the_choice, remark
from outcome_bench.conventions.telling import without_conventions
from outcome_bench.memory.sources.experience import episode_id
from outcome_bench.records import Convention, Heard, Task, TrialRecord
from outcome_bench.report import causes
from outcome_bench.report.detail import Case, Why
from outcome_bench.report.quoting import Event, Quote, opening_of, quotes
from outcome_bench.report.wording import sentence
from outcome_bench.report.work import readable_patch
from outcome_bench.store.redaction import is_hashed

_MOST_SPOTS, _MOST_LOOKUPS = 5, 3


def explained(case: Case) -> Iterator[Why]:
    """The whole trial first, and then each convention that it broke."""
    task, trial = case.task, case.trial
    if trial.correct is None:
        return
    if task.decision and trial.heard_decision:
        yield _of_the_decision(case, trial.heard_decision)
    elif not trial.correct and (labels := _labels(case, None)):
        yield _of_the_task(case, labels)
    broken = [each for each in task.conventions or () if _is_broken(trial, each)]
    if broken:
        commands = commands_in(case.conversation) if case.conversation else ()
        done = Done.of(readable_patch((trial.answer or {}).get("patch")), commands)
        yield from (_of_a_convention(case, each, done) for each in broken)


def _is_broken(trial: TrialRecord, convention: Convention) -> bool:
    return not (trial.conventions or {}).get(convention.name, True)


def _labels(case: Case, convention: str | None) -> list[str]:
    """The cause, and then any mistakes."""
    own = {each.label for each in case.tallies if each.convention == convention}
    return [label for label in causes.CAUSES | causes.MISTAKES if label in own]


def _meanings(labels: Sequence[str]) -> list[str]:
    meanings = causes.CAUSES | causes.MISTAKES
    return [sentence(f"{label}: {meanings[label]}") for label in labels]


def _of_the_task(case: Case, labels: list[str]) -> Why:
    life = case.trial.life
    step = life.earlier if life else None
    # An episode of a life is named after its step.
    earlier = None if step is None else re.compile(rf"\b[0-9a-f]{{6}}{episode_id('', step)}\b")

    def holds(text: str) -> bool:
        return shows_any(text, case.task.answered_by) or bool(earlier and earlier.search(text))

    meanings = causes.CAUSES | causes.OF_A_TASK | causes.MISTAKES
    is_shown = bool(case.trial.memory and case.trial.memory.evidence_recalled) or "stale" in labels
    found = quotes(_from_the_memory(case) or _given(case), holds, after=2) if is_shown else []
    return Why(
        "Why it went wrong",
        causes.TASK,
        labels,
        [sentence(meanings[label]) for label in labels],
        step=step,
        quotes=_ending(case, labels) or found or _lookups(case),
    )


def _of_the_decision(case: Case, heard: Heard) -> Why:
    decision, choice, labels = case.task.decision, case.trial.choice, _labels(case, None)
    assert decision
    used = getattr(decision, choice) if choice and choice != "other" else None
    said = f"It used the {choice} choice{_named(used)}." if used else "It used none of the choices."
    settled = [f"The tests need the settled one{_named(decision.settled)}."] * (choice != "settled")
    older = [decision.replace(settled=decision.outdated)] if decision.outdated else []
    found = _heard(
        case,
        heard,
        partial(names_the_choice, decision),
        lambda text: any(names_the_choice(each, text) for each in older),
    )
    of_causes = [label for label in labels if label in causes.CAUSES]
    return Why(
        "The decision",
        "decision",
        labels,
        [said, *settled, *_meanings(of_causes), *_absence(case, heard)],
        is_miss=not case.trial.correct,
        told=list(_sessions(without_conventions(case.task))),
        quotes=[*(found or _lookups(case)), *_ending(case, labels)],
    )


def _named(words: str) -> str:
    return "" if is_hashed(words) else f", `{words}`"


def _sessions(task: Task) -> Iterator[tuple[str, str]]:
    for each in task.sessions or ():
        became = "Settled" if each.id in task.evidence else "Said, and later revised,"
        yield f"{became} in {each.episode.heading}", each.text


def _of_a_convention(case: Case, convention: Convention, done: Done) -> Why:
    name, former = convention.name, convention.former
    heard, labels = (case.trial.heard or {}).get(name, Heard()), _labels(case, name)
    places, did = _departure(convention, done)
    return Why(
        f"Broke {name}",
        causes.about_convention(name),
        labels,
        [
            *[convention.say] * (not is_hashed(convention.say)),
            *did,
            *_meanings(labels),
            *_absence(case, heard),
        ],
        told=list(_told(case.task, convention, heard)),
        step=heard.step,
        spots=places[:_MOST_SPOTS],
        quotes=_heard(
            case,
            heard,
            partial(is_said, convention),
            lambda text: bool(former and f"`{former.words}`" in text),
        ),
    )


def _departure(convention: Convention, done: Done) -> tuple[list[Spot], list[str]]:
    """Where the work has what is forbidden, or else follows another option."""
    check = convention.check
    if is_hashed(convention.say):
        return [], []
    if found := spots(done, check.forbid, check.paths):
        return found, []
    for option in (each for each in convention.options if each != convention.chosen):
        if found := spots(done, option.check.require, option.check.paths):
            return found, [f"It used `{option.words}`."]
    if not done.added:
        return [], ["Work that changes no source keeps no convention."]
    return [], [f"It had to pass `{check.run}`." if check.run else "Its work leaves this out."]


def _told(task: Task, convention: Convention, heard: Heard) -> Iterator[tuple[str, str]]:
    if heard.step is not None:
        words = "Its words were not published." if is_hashed(convention.say) else remark(convention)
        yield f"A reviewer had said, after step {heard.step}", words
    elif session := next((s for s in task.sessions or () if s.id == heard.evidence), None):
        yield f"It had been said in {session.episode.heading}", session.text


def _heard(
    case: Case, heard: Heard, has_words: Callable[[str], bool], has_old: Callable[[str], bool]
) -> list[Quote]:
    """The lines with the words. If those never came, the lines that came nearest."""
    if heard.shown:
        return quotes(_given(case), has_words)
    if not case.trial.memory:
        return []
    ids = [heard.evidence] if heard.evidence else []
    events = _from_the_memory(case)
    return quotes(events, partial(shows_any, episodes=ids), after=2) or quotes(events, has_old)


def _absence(case: Case, heard: Heard) -> list[str]:
    if heard.shown or not case.conversation:
        return []
    return ["The words are nowhere in what the model was given."]


def _given(case: Case) -> list[Event]:
    """All that reached the model."""
    if not (sent := case.conversation):
        return []
    own = [each for each in case.events if each.who in ("memory", "result", "error", "notice")]
    return [Event("system", sent.system), Event("question", sent.question), *own]


def _from_the_memory(case: Case) -> list[Event]:
    return [each for each in _exchanges(case) if each.who != "call"]


def _exchanges(case: Case) -> list[Event]:
    """Its push, and each call of its tools with the result."""
    return [each for each in case.events if each.who == "memory" or each.tool in case.own_tools]


def _lookups(case: Case) -> list[Quote]:
    """What the memory gave instead. If it was never asked, what the agent did instead."""
    if not case.trial.memory:
        return []
    calls = [each for each in case.events if each.who == "call"]
    exchanges = _exchanges(case)
    return list(map(opening_of, exchanges[: 1 + 2 * _MOST_LOOKUPS] or calls[:_MOST_LOOKUPS]))


def _ending(case: Case, labels: Sequence[str]) -> list[Quote]:
    """The last that happened before a limit."""
    spoken = [each for each in case.events if each.turn]
    return list(map(opening_of, spoken[-2:])) if "out of limits" in labels else []
