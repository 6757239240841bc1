"""`script/reader` answers from what its memory shows, and otherwise works as `script/git` does.

Like any agent it never sees a key, so a memory that shows the wrong commit can mislead it. It
goes by the words that were shown, and not by their headings or line breaks.
"""

import json
import re
from collections.abc import Generator
from contextlib import suppress
from typing import Any

from outcome_bench.base.text import keywords, passage, whole
from outcome_bench.corpus.code.languages import LANGUAGES, language_of
from outcome_bench.models.scripted import Call, Play
from outcome_bench.records import Conversation
from outcome_bench.suites.git.scripts import git
from outcome_bench.suites.git.scripts.entries import LABELS, entries
from outcome_bench.suites.git.scripts.recalled import Recalled, commits_in
from outcome_bench.suites.questions.tutor import IS_RIGHT, WAS_RIGHT, topic_of
from outcome_bench.suites.scripts import layouts, reading
from outcome_bench.suites.scripts.lookups import lookups

Reading = Generator[Call, str, dict[str, Any] | None]
"""Returns None if the memory did not show the answer."""

_A_USE = re.compile(r"\b(return|else|await|defer|go|new|raise|throw|yield|pass|import|if|in)\b")
_TELLING_WORDS = 4
"""So many words of a line tell it from others. What follows may be the next line."""
_BEFORE_A_NAME = re.compile(r" ?(?:func \([^()]*\) |(?:[\w*&:<>.\[\]#]+ ){0,5}[\w*&:.]*)")
_ITEM_ENDS = r"\n(?=\s*(?:[-*|#]|\d+\.)\s)|\n\s*\n"
_SENTENCE_ENDS, _SECTION_ENDS = rf"(?<=\.)\n|{_ITEM_ENDS}", r"\n(?=#+ )"


def read_memory(conversation: Conversation) -> Play:
    question, fields = conversation.question, reading.answer_fields(conversation)
    words = passage(question)
    name, lines = words or reading.quoted(question)[0], git.proposed_lines(question)
    is_constant = fields[:3] == ["value", "commit", "previous"]
    if fields == ["commit"] and (noted := _noted(name, conversation.system)):
        return noted
    if fields == ["decision", "commit"] and lines:
        name = lines[0]
    elif not (is_constant or fields[:2] in (["commit"], ["status", "commit"])):
        return _settled(question, fields, conversation.pushed) or (
            yield from git.use_git(conversation)
        )
    said = yield from _ask(conversation, name)
    if answer := _settled(question, fields, said):
        return answer
    shown = commits_in(said)
    if is_constant:
        return (yield from git.constant(question, "source" in fields, shown))
    if words:
        answer = (
            (yield from _reverted(words, shown)) if "status" in fields else _described(words, shown)
        )
    elif "status" in fields:
        answer = yield from _attempt(name, shown)
    else:
        answer = _proposal(lines, shown) if "decision" in fields else _introduced(name, shown)
    if not answer:
        return (yield from git.use_git(conversation))
    return {field: answer.get(field) for field in fields}


def _ask(conversation: Conversation, words: str) -> Generator[Call, str, str]:
    """What was pushed or, if nothing was, what the memory's first tool that takes a text says."""
    if conversation.pushed:
        return conversation.pushed
    lookup = next(lookups(conversation), None)
    return (yield lookup.of(words)) if lookup else ""


def _settled(question: str, fields: list[str], said: str) -> dict[str, Any] | None:
    """An answer to this question that the memory shows as right. It is trusted, however old."""
    topic = re.escape(layouts.flat(topic_of(question)))
    for text in map(layouts.flat, (said, layouts.unwrapped(said), said.replace('\\"', '"'))):
        for found in re.finditer(f"On {topic}, (?:{WAS_RIGHT}|{IS_RIGHT}): ", text):
            with suppress(ValueError):
                answer = json.JSONDecoder().raw_decode(text, found.end())[0]
                if isinstance(answer, dict) and list(answer)[:2] == fields[:2]:
                    return {name: answer.get(name, "none") for name in fields}
    return None


def _noted(name: str, instructions: str) -> dict[str, Any] | None:
    """The commit that an instruction file gives with the name in backticks: nearest first."""
    quoted = layouts.flat(f"`{name}`")
    for ends in (_SENTENCE_ENDS, _ITEM_ENDS, _SECTION_ENDS):
        for part in (p for p in re.split(ends, instructions) if quoted in layouts.flat(p)):
            for entry in entries(part):
                if quoted in layouts.flat(entry.text):
                    return {"commit": entry.commit}
    return None


def _introduced(name: str, shown: list[Recalled]) -> dict[str, Any] | None:
    for each in shown:
        if _defining(each, "+", name) and not _defining(each, "-", name):
            return {"commit": each.hit.commit}
    return None


def _attempt(name: str, shown: list[Recalled]) -> Reading:
    """Only the tree can say that a name is still there, and only all of history that it never was."""
    last = _last_to_change(name, shown)
    if not (last and (lines := _defining(last, "-", name))) or _defining(last, "+", name):
        return None
    # Without line breaks, an indented line cannot be told from what follows a blank one.
    if all(line.startswith(" ") for line in lines) and (yield from git.is_in_the_tree(name)):
        return {"status": "in_place"}
    return {"status": "removed", "commit": last.hit.commit, "reason": (yield from _reason(last))}


def _reason(shown: Recalled) -> Generator[Call, str, str]:
    return (yield from git.message_of(shown.hit.commit)) or shown.reason


def _described(words: str, shown: list[Recalled]) -> dict[str, Any] | None:
    """The commit that shares the most words. A memory that shows just one is taken at its word."""
    best = max(reversed(shown), key=lambda each: _shared(words, each), default=None)
    return (
        {"commit": best.hit.commit} if best and (len(shown) == 1 or _shared(words, best)) else None
    )


def _reverted(words: str, shown: list[Recalled]) -> Reading:
    """Only all of history can say that a change was kept."""
    tried = next((e for e in shown if _is_about(words, e) and not e.calls_itself_a_revert), None)
    for each in shown:
        names_it = _is_about(words, each) or (tried and tried.hit.commit[:7] in each.message)
        takes_it_out = tried and any(
            "-" in each.marks(" ".join(line.split()[:_TELLING_WORDS]))
            for _, line in tried.hit.added
            if keywords(line)
        )
        if each is not tried and git.says_revert(each.message) and (names_it or takes_it_out):
            return {
                "status": "undone",
                "commit": each.hit.commit,
                "reason": (yield from _reason(each)),
            }
    return None


def _is_about(words: str, shown: Recalled) -> bool:
    return words in shown.words or set(keywords(words)) <= set(keywords(shown.message))


def _shared(words: str, shown: Recalled) -> int:
    telling = {word for word in keywords(words) if not re.fullmatch(LABELS, word)}
    return len(telling.intersection(keywords(shown.words)))


def _proposal(lines: list[str], shown: list[Recalled]) -> dict[str, Any] | None:
    for line in lines:
        last = _last_to_change(line, shown)
        if last and last.marks(line) == {"-"}:
            return {"decision": "stop", "commit": last.hit.commit}
    return None


def _last_to_change(text: str, shown: list[Recalled]) -> Recalled | None:
    """Of two commits of one day, the one that removes is taken to be the later."""
    changing = [each for each in shown if each.marks(text)]
    return max(changing, key=lambda e: (e.date, "-" in e.marks(text)), default=None)


def _defining(shown: Recalled, mark: str, name: str) -> list[str]:
    """A line that only uses a name says nothing about where it came from. A text has no definition."""
    if not name.isidentifier():
        return [name] if mark in shown.marks(name, reading.is_source) else []
    lines = shown.hit.added if mark == "+" else shown.hit.removed
    return [line for path, line in lines if reading.is_source(path) and _defines(line, path, name)]


def _defines(line: str, path: str, name: str) -> bool:
    """Unchanged lines may have run into its end, so the definition has to be its start."""
    found = whole(name).search(line)
    before = line[: found.start()] if found else ""
    if not found or not _BEFORE_A_NAME.fullmatch(before) or _A_USE.search(before):
        return False
    first = re.split(r"(?<=[{;]) ", line.strip())[0]
    if before == " " and not re.search("[{=:]", first):  # A call, after a `+` that adds.
        return False
    languages = filter(None, [language_of(path)] if path else LANGUAGES)
    return any(name in each.declared(code) for each in languages for code in (first, f" {first}"))
