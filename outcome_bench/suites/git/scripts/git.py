"""`script/git` uses the guided tools well. Its score shows whether they can reach the keys."""

import re
from collections.abc import Generator, Sequence
from typing import Any

from outcome_bench.base.text import keywords, passage, whole
from outcome_bench.corpus.code.values import Value, same
from outcome_bench.corpus.history.patch import changes
from outcome_bench.corpus.messages import citations, prose
from outcome_bench.corpus.reverts import new_lines
from outcome_bench.models.scripted import Call, Play
from outcome_bench.records import Conversation
from outcome_bench.suites.git.scripts.guess import guess
from outcome_bench.suites.git.scripts.recalled import Recalled
from outcome_bench.suites.scripts import reading
from outcome_bench.suites.scripts.layouts import flat
from outcome_bench.suites.scripts.reading import Hit

_MAX_PAGES = 4


def use_git(conversation: Conversation) -> Play:
    question, fields = conversation.question, reading.answer_fields(conversation)
    if words := passage(question):
        return asked_for(fields, _reverted(words) if "status" in fields else _described(words))
    if fields == ["commit"]:
        return _introduced(reading.quoted(question)[0])
    if fields[:2] == ["status", "commit"]:
        return asked_for(fields, _attempt(reading.quoted(question)[0]))
    if fields[:3] == ["value", "commit", "previous"]:
        return constant(question, "source" in fields)
    if fields == ["decision", "commit"]:
        return _proposal(question)
    return guess(conversation)


def asked_for(fields: list[str], play: Play) -> Play:
    answer = yield from play
    return {field: answer.get(field) for field in fields}


def _described(words: str) -> Play:
    """The newest commit with the longest word: in its message, or else in its diff."""
    word = max(keywords(words), key=len, default=words)
    found = reading.hits((yield "search_messages", {"words": word}))
    found = found or reading.hits((yield "search_history", {"name": word}))
    return {"commit": found[-1].commit if found else "none"}


def _reverted(words: str) -> Play:
    """A revert quotes the subject or the hash of what it undoes."""
    found = reading.hits((yield "search_messages", {"words": words[:500]}))
    tried = next((hit for hit in found if not says_revert(hit.subject)), None)
    undoing = [hit for hit in found if says_revert(hit.subject)]
    if tried and not undoing:
        undoing = reading.hits((yield "search_messages", {"words": f"revert {tried.commit}"}))
    if not undoing:
        return {"status": "kept"}
    message = yield from message_of(undoing[0].commit)
    return {"status": "undone", "commit": undoing[0].commit, "reason": message}


def says_revert(subject: str) -> bool:
    return bool(re.search(r"\b(revert|undo)", subject, re.I))


def _introduced(name: str) -> Play:
    found = reading.hits((yield "search_history", {"name": name}))
    return {"commit": next((hit.commit for hit in found if hit.added), "none")}


def is_in_the_tree(name: str) -> Generator[Call, str, bool]:
    lines = reading.code_lines((yield "search_code", {"text": name}))
    return any(whole(name).search(line) for *_, line in lines)


def _attempt(name: str) -> Play:
    nothing = {"commit": None, "reason": None}
    if (yield from is_in_the_tree(name)):
        return {"status": "in_place", **nothing}
    if not (last := (yield from _last_removal(name))):
        return {"status": "never", **nothing}
    message = yield from message_of(last.commit)
    return {"status": "removed", "commit": last.commit, "reason": message}


def proposed_lines(question: str) -> list[str]:
    """The lines that the question's patch is best known by."""
    return new_lines(changes(question))[:3]


def _proposal(question: str) -> Play:
    for line in proposed_lines(question):
        if not reading.code_lines((yield "search_code", {"text": line})):
            last = yield from _last_removal(line)
            return {"decision": "stop" if last else "go", "commit": last and last.commit}
    return {"decision": "go", "commit": None}


def constant(question: str, with_source: bool, recalled: Sequence[Recalled] = ()) -> Play:
    """History is searched only if no commit of `recalled` sets the value that the tree has."""
    word, *owner = reading.quoted(question)
    path = reading.asked_path(question)
    text = yield from _definition(word, owner[0] if owner else None, path)
    value = reading.assigned(word, text)
    found = _setter([each.hit for each in recalled], word, value)
    found = found or _setter((yield from _history(word)), word, value)
    commit, previous = found or ("none", None)
    answer: dict[str, Any] = {
        "value": repr(value),
        "commit": commit,
        "previous": None if previous is None else repr(previous),
    }
    if with_source:
        shown = "\n".join(each.message for each in recalled if each.hit.commit == commit)
        shown = re.sub(
            r"(?m)^[ \t]+|```\w*", "", shown
        )  # The memory's layout, and no pasted output.
        cited = citations.cited(shown) or citations.cited((yield from message_of(commit)))
        answer["source"] = next(iter(cited + prose.references(text)[::-1]), "none")
    return answer


def _definition(word: str, owner: str | None, path: str) -> Generator[Call, str, str]:
    """The lines that set a constant, with the comment above, or a function's signature."""
    where = {"path": path}
    if not owner:
        lines = reading.code_lines((yield "search_code", {"text": word, **where}))
        line = next((n for _, n, text in lines if reading.assigned(word, text) is not None), 1)
        text = yield "read_file", {"line": max(1, line - 8), **where}
        return text.partition(f"\n{line + 1}: ")[0]
    start = 1
    for part in owner.split("."):
        lines = reading.code_lines((yield "search_code", {"text": f" {part}", **where}))
        defines = re.compile(rf"(def|class|function) {whole(part).pattern}")
        start = next((n for _, n, text in lines if n >= start and defines.search(text)), start)
    return (yield "read_file", {"line": start, **where})


def _history(name: str) -> Generator[Call, str, list[Hit]]:
    """Every commit that changed a line with `name`, oldest first, page by page."""
    older: list[Hit] = []
    for _ in range(_MAX_PAGES):
        listing = yield "search_history", {"name": name, "skip": len(older)}
        before, gap, after = listing.partition("\n[cut: ")
        older += reading.hits(before)
        if not gap:
            return older
    return older + reading.hits(after)


def _setter(
    history: Sequence[Hit], word: str, value: Value | None
) -> tuple[str, Value | None] | None:
    """The last commit that adds `value` without also removing it, as a move or a respelling does."""

    def is_the_value(other: Value) -> bool:
        return same(*(flat(each) if isinstance(each, str) else each for each in (other, value)))

    for hit in reversed(history):
        new, old = (
            [
                v
                for p, line in lines
                if reading.is_source(p)
                and (v := reading.assigned(word, line, runs_on=True)) is not None
            ]
            for lines in (hit.added, hit.removed)
        )
        if any(map(is_the_value, new)) and not any(map(is_the_value, old)):
            return hit.commit, next(iter(old), None)
    return None


def _last_removal(name: str) -> Generator[Call, str, Hit | None]:
    found = reading.hits((yield "search_history", {"name": name}))[::-1]
    removals = [hit for hit in found if any(whole(name).search(line) for _, line in hit.removed)]
    in_source = (hit for hit in removals if any(reading.is_source(path) for path, _ in hit.removed))
    return next(in_source, next(iter(removals), None))


def message_of(commit: str) -> Generator[Call, str, str]:
    shown = yield "show_commit", {"commit": commit}
    return re.split(r"\n(?:diff --git |\[cut: )", shown.partition("\n")[2])[0].strip()
