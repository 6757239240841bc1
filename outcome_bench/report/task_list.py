"""The tasks as the page's script takes them: a row to list and search, and the rest packed."""

import base64
import gzip
import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from outcome_bench.base.text import printable, shorten
from outcome_bench.records import Task, TrialRecord, episode_label
from outcome_bench.report import detail, work
from outcome_bench.report.causes import Tallies, Tally
from outcome_bench.report.wording import dollars, figure
from outcome_bench.store.run_dir import RunDir

_LONGEST_SUBJECT, _LONGEST_TO_SEARCH = 160, 4000


class TaskList(NamedTuple):
    rows: list[dict[str, Any]]
    paragraphs: str
    """Packed: those of the system prompts and tools, nearly all of which the trials share."""
    tallies: list[Tally]
    """Each that occurs. A row has their places in this list."""


class _Try(NamedTuple):
    arm: str
    repeat: object
    correct: bool | None
    tokens: float | None
    answer: Sequence[str] = ()


class _Lister:
    def __init__(self, arms: Sequence[str], tallies: Tallies) -> None:
        self._arms, self._tallies = arms, tallies
        self.places: dict[Tally, int] = {}

    def row(self, task: str, kind: str, tries: Sequence[_Try], *, apart: bool) -> dict[str, Any]:
        # The analysis leaves out a look that is not whole yet.
        waits = bool(tries) and not any(self._of(task, each) for each in tries)
        notes = kind, "set apart" * apart, "waits for the next look" * waits
        return {
            "id": task,
            "kind": ", ".join(filter(None, notes)),
            "apart": apart or waits,
            "arms": [self._cell(task, [t for t in tries if t.arm == arm]) for arm in self._arms],
        }

    def _placed(self, task: str, tried: _Try) -> list[int]:
        return [self.places.setdefault(each, len(self.places)) for each in self._of(task, tried)]

    def _of(self, task: str, tried: _Try) -> Sequence[Tally]:
        return self._tallies.get((task, tried.arm, str(tried.repeat)), ())

    def _cell(self, task: str, tries: Sequence[_Try]) -> dict[str, Any]:
        scored = [each for each in tries if each.correct is not None]
        answers = dict.fromkeys(said[:_LONGEST_TO_SEARCH] for t in tries for said in t.answer)
        return {
            "right": sum(bool(each.correct) for each in scored),
            "of": len(scored),
            "tokens": round(sum(each.tokens or 0 for each in scored) / (len(scored) or 1)),
            "text": " ".join(answers),
            "tallies": [self._placed(task, each) for each in tries],
        }


def of_run(run: RunDir, arms: Sequence[str], tallies: Tallies, explain: detail.Explain) -> TaskList:
    by_task: dict[str, list[TrialRecord]] = defaultdict(list)
    for trial in sorted(run.trials(), key=lambda each: (each.repeat, arms.index(each.arm))):
        by_task[trial.task].append(trial)
    paragraphs: dict[str, int] = {}
    lister = _Lister(arms, tallies)

    def told(found: detail.TrialDetail) -> dict[str, Any]:
        patch = dict(found.findings).get(work.PATCH)
        return found._asdict() | {
            "briefing": [
                (
                    title,
                    [paragraphs.setdefault(each, len(paragraphs)) for each in text.split("\n\n")],
                )
                for title, text in found.briefing
            ],
            "findings": [each for each in found.findings if each[0] != work.PATCH],
            "files": patch and work.files(patch),
            "whys": [each._asdict() for each in found.whys],
        }

    def row(task: Task) -> dict[str, Any]:
        trials = by_task[task.id]
        details = detail.of_trials(run, task, trials, arms, tallies, explain)
        answer = detail.right_answer(task)
        tries = [
            _Try(
                t.arm,
                t.repeat,
                t.correct,
                t.tokens,
                [said for said, _ in each.answer.values()] * bool(task.fields),
            )
            for t, each in zip(trials, details, strict=True)
        ]
        whole = {
            "facts": [
                f for f in detail.facts(task) if f[0] not in (detail.RIGHT_ANSWER, work.REAL_PATCH)
            ],
            "real": work.real_files(task),
            "answer": answer,
            "marks": list(map(episode_label, task.answered_by)),
            "trials": list(map(told, details)),
        }
        step = next((trial.step for trial in trials), None)
        kind = " ".join(filter(None, [task.family, task.variant]))
        kind += f", step {step}, {task.encounter or 'first'}" if step is not None else ""
        apart = task.apart or any(trial.apart for trial in trials)
        return lister.row(task.id, kind, tries, apart=apart) | {
            "family": task.family,
            "corpus": task.corpus,
            "step": step,
            "stretch": next((trial.life.stretch for trial in trials if trial.life), None),
            "subject": shorten(printable(detail.subject_of(task)), _LONGEST_SUBJECT),
            "text": " ".join(t[:_LONGEST_TO_SEARCH] for t in (task.question, *answer.values())),
            "packed": _packed(whole),
        }

    rows = list(map(row, run.due_tasks()))
    return TaskList(rows, _packed(list(paragraphs)), list(lister.places))


def of_table(trials: Sequence[dict[str, Any]], arms: Sequence[str], tallies: Tallies) -> TaskList:
    """`trials` are in the order of their tasks, and have no transcripts."""
    lister = _Lister(arms, tallies)

    def detailed(trial: dict[str, Any]) -> dict[str, Any]:
        amounts = [
            f"{figure(trial[name], digits)} {name}"
            for name, digits in (("turns", 0), ("tokens", 0), ("seconds", 1))
            if trial[name] is not None
        ] + [dollars(trial["cost"])] * bool(trial["cost"])
        outcome = detail.OUTCOMES[trial["correct"]]
        found = detail.TrialDetail(trial["arm"], trial["repeat"], outcome, " · ".join(amounts), [])
        return found._asdict()

    def row(name: str, own: list[dict[str, Any]]) -> dict[str, Any]:
        family = own[0]["family"] or ""
        tries = [_Try(t["arm"], t["repeat"], t["correct"], t["tokens"]) for t in own]
        return lister.row(name, family, tries, apart=any(trial["apart"] for trial in own)) | {
            "family": family,
            "subject": shorten(printable(name), _LONGEST_SUBJECT),
            "text": "",
            "packed": _packed({"trials": list(map(detailed, own))}),
        }

    rows = [row(name, list(own)) for name, own in groupby(trials, itemgetter("task"))]
    return TaskList(rows, _packed([]), list(lister.places))


def _packed(data: object) -> str:
    """Transcripts stay so until their task is opened, and a large run loads quickly."""
    return base64.b64encode(gzip.compress(json.dumps(data).encode(), 6, mtime=0)).decode()
