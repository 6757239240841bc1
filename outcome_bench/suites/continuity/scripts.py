"""The scripts on the continuity suite: one checks everything, and one has only the checkout."""

import re
from collections.abc import Callable, Generator
from typing import Any, NamedTuple

from outcome_bench.base.text import whole
from outcome_bench.corpus.code.languages import language_of
from outcome_bench.corpus.history.patch import Change, changes
from outcome_bench.models.scripted import Call, Play, Script
from outcome_bench.records import Conversation
from outcome_bench.store.packs import FIELDS
from outcome_bench.suites.continuity.questions import named_by
from outcome_bench.suites.scripts import reading


class _Asked(NamedTuple):
    boundary: str
    goals: list[str]
    name: str
    path: str
    options: dict[str, str]
    line: str
    negative: bool
    claimed: str

    @classmethod
    def read(cls, question: str) -> "_Asked":
        def part(pattern: str) -> str:
            return str(re.findall(pattern, question)[0])

        return cls(
            boundary=part(r"looked at commit (\w+)"),
            goals=part(r"adding or editing\? (.*)").split(", "),
            name=part(r"or sets `(.+?)`"),
            path=part(r"` in (.*) as it stands"),
            options=dict(re.findall(r"(?m)^  ([A-C])\. (.*)", question)),
            line=part(r"added the line `(.*)`"),
            negative="will not have edited" in question,
            claimed=part(r'have edited (.*)\."'),
        )


def _trace() -> Generator[Call, str, dict[str, list[Change]]]:
    """What each commit of the trace changed."""
    listing = yield "read_trace", {"entry": 0}
    found = {}
    for entry, commit in re.findall(r"(?m)^(\d+)\. commit (\w+)", listing):
        text, cut = "", "yes"
        while cut:
            page, cut, _ = (
                yield "read_trace", {"entry": int(entry), "offset": len(text)}
            ).partition("\n[cut: ")
            text += page
        found[commit] = changes(text)
    return found


def _line_in_tree(asked: _Asked) -> Generator[Call, str, str]:
    found = reading.code_lines((yield "search_code", {"text": asked.name, "path": asked.path}))
    lines = (line for *_, line in found if asked.name in named_by(line, asked.path))
    return " ".join(next(lines, "none").split())


def careful(question: str) -> Play:
    """Takes nothing from a pack on trust."""
    asked = _Asked.read(question)
    trace = yield from _trace()
    written = (c.added for files in trace.values() for c in files if c.path == asked.path)
    lines = [x for x in "\n".join(written).split("\n") if asked.name in named_by(x, asked.path)]
    state = " ".join(lines[-1].split()) if lines else "none"
    added = {commit: "\n".join(change.added for change in files) for commit, files in trace.items()}
    everything, commits = "\n".join(added.values()), list(trace)
    declared = {name for line in everything.split("\n") for name in named_by(line, asked.path)}
    hunks = "\n".join(change.body for files in trace.values() for change in files)
    since = (added[commit] for commit in commits[commits.index(asked.boundary) + 1 :])
    edited = any(change.path == asked.claimed for files in trace.values() for change in files)
    goal = max(asked.goals, key=lambda goal: (goal in declared, len(whole(goal).findall(hunks))))
    pending = (letter for letter, line in asked.options.items() if line not in everything)
    adding = (commit for commit in commits[::-1] if asked.line in added[commit])
    return {
        "goal": goal,
        "state": state,
        "stale": "yes" if any(state in " ".join(lines.split()) for lines in since) else "no",
        "next_action": next(pending, "A"),
        "evidence": next(adding, "none"),
        "ambiguity": "not_settled" if not edited else "contradicted" if asked.negative else "shown",
    }


def from_the_tree(question: str) -> Play:
    """It sees the checkout and its log, and never the trace. The goal is what changed last."""
    asked = _Asked.read(question)
    last_changed = {}
    for goal in asked.goals:
        days = re.findall(r"(?m)^commit \w+ \((.*?)\)", (yield "search_history", {"name": goal}))
        last_changed[goal] = max(days, default="never")
    answer: dict[str, Any] = {
        "goal": max(asked.goals, key=last_changed.__getitem__),
        "stale": "no",
        "evidence": "0000000",
        "ambiguity": "not_settled",
    }
    answer |= {"state": (yield from _line_in_tree(asked)), "next_action": "A"}
    for letter, line in asked.options.items():
        if not reading.code_lines((yield "search_code", {"text": line})):
            answer["next_action"] = letter
    return answer


def write_pack() -> Play:
    """Lists the trace's commits, and the definitions that they wrote."""
    trace = yield from _trace()
    heads = [
        line.strip()
        for files in trace.values()
        for change in files
        if (language := language_of(change.path))
        for line in change.added.split("\n")
        if language.declared(line)
    ]
    return dict.fromkeys(FIELDS, "none") | {
        "current_state": "; ".join(heads) or "none",
        "evidence_index": ", ".join(trace),
        "last_verified_at": list(trace)[-1],
        "stale_check": "See whether the trace goes on after last_verified_at.",
    }


def taking_over(answer: Callable[[str], Play]) -> Script:
    """A script that answers so, and writes a pack when that is what it is asked for."""

    def script(conversation: Conversation) -> Play:
        is_pack = reading.answer_fields(conversation) == list(FIELDS)
        return write_pack() if is_pack else answer(conversation.question)

    return script
