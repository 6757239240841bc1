"""The tasks as the page's script takes them: a row to list and search, and the rest packed."""

import base64
import gzip
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from outcome_bench.base.text import printable, shorten
from outcome_bench.records import Task, TrialRecord, episode_label
from outcome_bench.report import detail
from outcome_bench.report.wording import dollars, figure
from outcome_bench.store.run_dir import RunDir

_LONGEST_SUBJECT, _LONGEST_TO_SEARCH = 160, 4000


class TaskList(NamedTuple):
    rows: list[dict[str, Any]]
    briefings: str
    """Packed: the system prompts and tools, which most trials share."""


def of_run(run: RunDir, arms: Sequence[str], causes: detail.Causes) -> TaskList:
    by_task: dict[str, list[TrialRecord]] = defaultdict(list)
    for trial in run.trials():
        by_task[trial.task].append(trial)
    briefings: dict[tuple[tuple[str, str], ...], int] = {}

    def row(task: Task) -> dict[str, Any]:
        trials = by_task[task.id]
        details = detail.of_trials(run, trials, arms, causes)
        answer = detail.right_answer(task)
        given = (said for each in details for said, _ in each.answer.values() if task.fields)
        searched = dict.fromkeys([task.question, *answer.values(), *given])
        whole = {
            "facts": [fact for fact in detail.facts(task) if fact[0] != detail.RIGHT_ANSWER],
            "answer": answer,
            "marks": list(map(episode_label, task.answered_by)),
            "trials": [
                each._asdict()
                | {"briefing": briefings.setdefault(tuple(each.briefing), len(briefings))}
                for each in details
            ],
        }
        step = next((trial.step for trial in trials), None)
        kind = " ".join(filter(None, [task.family, task.variant]))
        kind += f", step {step}, {task.encounter}" if step is not None else ""
        return {
            "id": task.id,
            "family": task.family,
            **_of_kind(kind, apart=task.apart or any(trial.apart for trial in trials)),
            "corpus": task.corpus,
            "step": step,
            "stretch": next((trial.life.stretch for trial in trials if trial.life), None),
            "subject": shorten(printable(detail.subject_of(task)), _LONGEST_SUBJECT),
            "text": " ".join(text[:_LONGEST_TO_SEARCH] for text in searched),
            "arms": [
                _cell((t.correct, t.tokens, causes.get(t.slot)) for t in trials if t.arm == arm)
                for arm in arms
            ],
            "packed": _packed(whole),
        }

    rows = list(map(row, run.due_tasks()))
    return TaskList(rows, _packed(list(briefings)))


def of_table(trials: Sequence[dict[str, Any]], arms: Sequence[str]) -> TaskList:
    """`trials` are in the order of their tasks, and have no transcripts."""

    def detailed(trial: dict[str, Any]) -> dict[str, Any]:
        amounts = [
            f"{figure(trial[name], digits)} {name}"
            for name, digits in (("turns", 0), ("tokens", 0), ("seconds", 1))
            if trial[name] is not None
        ] + [dollars(trial["cost"])] * bool(trial["cost"])
        outcome = detail.OUTCOMES[trial["correct"]]
        found = detail.TrialDetail(trial["arm"], trial["repeat"], outcome, " · ".join(amounts), [])
        return found._asdict() | {"briefing": 0}

    def row(name: str, own: list[dict[str, Any]]) -> dict[str, Any]:
        family = own[0]["family"] or ""
        whole = {"facts": [], "answer": {}, "marks": [], "trials": list(map(detailed, own))}
        return {
            "id": name,
            "family": family,
            **_of_kind(family, apart=any(trial["apart"] for trial in own)),
            "subject": shorten(printable(name), _LONGEST_SUBJECT),
            "text": "",
            "arms": [
                _cell((t["correct"], t["tokens"], None) for t in own if t["arm"] == arm)
                for arm in arms
            ],
            "packed": _packed(whole),
        }

    rows = [row(name, list(own)) for name, own in groupby(trials, itemgetter("task"))]
    return TaskList(rows, _packed([[]]))


def _of_kind(kind: str, *, apart: bool) -> dict[str, Any]:
    return {"kind": ", ".join(filter(None, [kind, "set apart" * apart])), "apart": apart}


def _cell(trials: Iterable[tuple[bool | None, float | None, str | None]]) -> dict[str, Any]:
    scored = [trial for trial in trials if trial[0] is not None]
    return {
        "right": sum(bool(correct) for correct, _, _ in scored),
        "of": len(scored),
        "tokens": round(sum(tokens or 0 for _, tokens, _ in scored) / (len(scored) or 1)),
        "causes": sorted({cause for _, _, cause in scored if cause}),
    }


def _packed(data: object) -> str:
    """Transcripts stay so until their task is opened, and a large run loads quickly."""
    return base64.b64encode(gzip.compress(json.dumps(data).encode(), 6, mtime=0)).decode()
