"""One task in full: its question, key and proof, and what each arm did."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from outcome_bench.chat import Conversation
from outcome_bench.records import Task, TrialRecord
from outcome_bench.report import work
from outcome_bench.report.wording import figure
from outcome_bench.store.run_dir import RunDir
from outcome_bench.text import count

Causes = Mapping[tuple[str, str, int], str]


GIVEN = "given to the memory"


class Attempt(NamedTuple):
    arm: str
    repeat: int
    outcome: str
    """correct, wrong or lost."""
    summary: str
    events: list[tuple[str, str]]
    """Who spoke, and what was said."""
    findings: Sequence[tuple[str, str]] = ()
    """What its work turned out to be, if the task was to change code."""
    drew_on: Sequence[int] = ()
    """The earlier steps of its life that its memory showed."""


def facts(task: Task) -> list[tuple[str, str]]:
    if not task.fields:
        return work.facts(task)
    key = "\n".join(
        f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in task.key.items()
    )
    rows = [
        ("Question", task.question),
        ("Key", key),
        ("Proof", "\n".join(task.proof) if task.proven else "Not proven from git."),
        ("Recorded in", task.recorded_in or ""),
        ("Asked at", f"{task.corpus} {task.checkpoint}"),
    ]
    return [row for row in rows if row[1]]


def attempts(
    run: RunDir, trials: Sequence[TrialRecord], arms: Sequence[str], causes: Causes
) -> list[Attempt]:
    found = []
    for trial in sorted(trials, key=lambda trial: (trial.repeat, arms.index(trial.arm))):
        transcript = run.transcript(trial)
        outcome = "lost" if trial.correct is None else "correct" if trial.correct else "wrong"
        wrong = [name for name, right in trial.fields.items() if not right]
        parts = [
            "" if trial.step is None else f"step {trial.step}, {trial.encounter}",
            trial.fault or trial.status.replace("_", " "),
            count(trial.turns, "turn"),
            f"{figure(trial.tokens)} tokens",
            f"wrong: {', '.join(wrong)}" if wrong else "",
            f"cause: {causes[trial.slot]}" if trial.slot in causes else "",
        ]
        events = list(_events(transcript.conversation)) if transcript else []
        events += [(GIVEN, each.text) for each in (transcript and transcript.given) or ()]
        found.append(
            Attempt(
                trial.arm,
                trial.repeat,
                outcome,
                " · ".join(filter(None, parts)),
                events,
                work.findings(trial),
                trial.life.drew_on if trial.life else (),
            )
        )
    return found


def _events(conversation: Conversation) -> Iterator[tuple[str, str]]:
    if conversation.pushed:
        yield "memory", conversation.pushed
    for step in conversation.steps:
        # A model without native tool calls has nothing but the call in its text.
        if step.reply.text and not (step.reply.calls and step.reply.text.lstrip().startswith("{")):
            yield "agent", step.reply.text
        results = iter(step.results)
        for call in step.reply.calls:
            yield "call", f"{call.name} {call.arguments}"
            if result := next(results, None):
                yield "error" if result.error else "result", result.text
        if step.notice:
            yield "notice", step.notice
