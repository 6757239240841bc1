"""One task in full: its question, key and proof, and what each arm did."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from pydantic import JsonValue

from outcome_bench.base.text import count
from outcome_bench.records import AnswerField, Conversation, Task, TrialRecord
from outcome_bench.report import quoting, work
from outcome_bench.report.causes import Tallies, Tally, cause_among
from outcome_bench.report.quoting import Event, Quote
from outcome_bench.report.wording import figure
from outcome_bench.store.redaction import is_hashed
from outcome_bench.store.run_dir import RunDir

RIGHT_ANSWER = "Right answer"
OUTCOMES = {True: "correct", False: "wrong", None: "lost"}
_WAYS = {"commit": "{:.12}", "quote": "a sentence from “{}”"}


class Case(NamedTuple):
    """All that is known of one trial."""

    task: Task
    trial: TrialRecord
    tallies: Sequence[Tally]
    conversation: Conversation | None
    events: Sequence[Event]
    own_tools: Collection[str]
    """Those that a trial without memory lacked."""


class Why(NamedTuple):
    """What became of a task, its decision or one of its conventions, and the grounds for saying so."""

    title: str
    about: str
    labels: Sequence[str]
    """Its cause, and its mistakes."""
    sentences: Sequence[str]
    """The first can stand alone."""
    is_miss: bool = True
    told: Sequence[tuple[str, str]] = ()
    """Where it had been said, and the words."""
    step: int | None = None
    """The earlier step of its life that bears on it."""
    spots: Sequence[tuple[str | None, str | None]] = ()
    """Where the work departs from it: a path, a path and an added line, or a command alone."""
    quotes: Sequence[Quote] = ()

    @property
    def parts(self) -> list[tuple[str, str]]:
        """As titled texts."""
        spots = (": ".join(filter(None, each)) for each in self.spots)
        said = "\n".join([" ".join(self.sentences), *spots])
        return [(self.title, said), *self.told, *(quote[:2] for quote in self.quotes)]


Explain = Callable[[Case], Iterable[Why]]


class TrialDetail(NamedTuple):
    arm: str
    repeat: int
    outcome: str
    summary: str
    events: list[tuple[str, str]]
    """Who spoke, and what was said."""
    findings: Sequence[tuple[str, str]] = ()
    """What its work turned out to be, if the task was to change code."""
    drew_on: Sequence[int] = ()
    """The earlier steps of its life that its memory showed."""
    answer: Mapping[str, tuple[str, bool]] = {}
    """For each field, what it said and whether that was right."""
    briefing: Sequence[tuple[str, str]] = ()
    """Its system prompt and its tools."""
    whys: Sequence[Why] = ()


def in_words(value: JsonValue) -> str:
    if isinstance(value, list):
        return " or ".join(dict.fromkeys(map(in_words, value))) or "none"
    if isinstance(value, dict):
        return "; ".join(f"{name} {in_words(each)}" for name, each in value.items())
    return "none" if value is None else value if isinstance(value, str) else json.dumps(value)


def right_answer(task: Task) -> dict[str, str]:
    def said(field: AnswerField) -> str:
        words = in_words(task.key[field.name])
        return _WAYS.get(field.kind, "{}").format(words) if task.key[field.name] else words

    return {field.name: said(field) for field in task.fields if field.name in task.key}


def subject_of(task: Task) -> str:
    """An entry of a ledger may have only its hash."""
    return task.id if is_hashed(task.subject.name) else " ".join(task.subject.name.split())


def facts(task: Task) -> list[tuple[str, str]]:
    if not task.fields:
        return work.facts(task)
    key = "\n".join(f"{name}: {words}" for name, words in right_answer(task).items())
    rows = [
        ("Question", task.question),
        (RIGHT_ANSWER, key),
        ("Proof", "\n".join(task.proof) if task.proven else "Not proven from git."),
        ("Recorded in", task.recorded_in or ""),
        ("Asked at", f"{task.corpus} {task.checkpoint}"),
    ]
    return [row for row in rows if row[1]]


def of_trials(
    run: RunDir,
    task: Task,
    trials: Sequence[TrialRecord],
    arms: Sequence[str],
    tallies: Tallies,
    explain: Explain,
) -> list[TrialDetail]:
    ordered = sorted(trials, key=lambda trial: (trial.repeat, arms.index(trial.arm)))
    if len({trial.model for trial in trials}) == 1:  # Then its name tells no arm from another.
        ordered = [trial.replace(model=None) for trial in ordered]
    details = [_of_case(case, explain) for case in _cases(run, task, ordered, tallies)]
    if any(trial.sections_given for trial in trials) and (found := run.manifest().design.ablation):
        for at, trial in enumerate(ordered):
            names = (found.sections[number - 1].name for number in trial.sections_given or ())
            given = f"The {found.noun}s that it got", "\n".join(names) or "None."
            details[at] = details[at]._replace(findings=[given, *details[at].findings])
    return details


def _cases(run: RunDir, task: Task, trials: Sequence[TrialRecord], tallies: Tallies) -> list[Case]:
    transcripts = list(map(run.transcript, trials))
    tools = [{tool.name for tool in t.conversation.tools} if t else set() for t in transcripts]
    without = [own for own, trial in zip(tools, trials, strict=True) if own and not trial.memory]
    usual = set.intersection(*without or [own for own in tools if own] or [set()])
    return [
        Case(
            task,
            trial,
            tallies.get((trial.task, trial.arm, str(trial.repeat)), ()),
            transcript.conversation if transcript else None,
            list(quoting.events(transcript)) if transcript else [],
            own - usual,
        )
        for trial, transcript, own in zip(trials, transcripts, tools, strict=True)
    ]


def _of_case(case: Case, explain: Explain) -> TrialDetail:
    trial, cause = case.trial, cause_among(case.tallies)
    given = trial.answer or {}
    wrong = [name for name, right in trial.fields.items() if not right]
    parts = [
        "" if trial.step is None else f"step {trial.step}, {trial.encounter}",
        trial.model,
        trial.fault or trial.status.replace("_", " "),
        count(trial.turns, "turn"),
        f"at least {trial.least_tokens:,} tokens"
        if trial.least_tokens
        else f"{figure(trial.tokens)} tokens",
        *(f"{part}: {n:,}" for own in (trial.uses or {}).values() for part, n in own.items() if n),
        f"wrong: {', '.join(wrong)}" if wrong else "",
        f"cause: {cause}" if cause else "",
    ]
    return TrialDetail(
        trial.arm,
        trial.repeat,
        OUTCOMES[trial.correct],
        " · ".join(filter(None, parts)),
        [(each.who, each.text) for each in case.events],
        work.findings(trial),
        trial.life.drew_on if trial.life else (),
        {
            name: (in_words(given[name]) if name in given else "no answer", right)
            for name, right in trial.fields.items()
        },
        _briefing(case.conversation) if case.conversation else (),
        list(explain(case)),
    )


def _briefing(conversation: Conversation) -> list[tuple[str, str]]:
    tools = (
        f"{tool.name}: {tool.description}\n{json.dumps(tool.parameters, ensure_ascii=False)}"
        for tool in conversation.tools
    )
    return [
        ("System prompt", conversation.system or "None."),
        (count(len(conversation.tools), "tool"), "\n\n".join(tools) or "None."),
    ]
