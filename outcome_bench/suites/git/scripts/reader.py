"""`script/reader` answers from what its memory shows, and otherwise works as `script/git` does.

Like any agent it never sees a key, so a memory that shows the wrong commit can mislead it.
"""

import json
import re
from collections.abc import Generator
from contextlib import suppress
from typing import Any

from outcome_bench.agents.builtin import guided
from outcome_bench.chat import ANSWER, Conversation
from outcome_bench.models.scripted import Call, Play
from outcome_bench.suites import prose
from outcome_bench.suites.git.languages import LANGUAGES, language_of
from outcome_bench.suites.git.scripts import git, reading
from outcome_bench.suites.git.scripts.recalled import Recalled, commits_in
from outcome_bench.suites.tutor import IS_RIGHT, WAS_RIGHT, topic_of
from outcome_bench.text import keywords, passage, whole

Reading = Generator[Call, str, dict[str, Any] | None]
"""Returns None if the memory did not show the answer."""

_EVERY_ARMS = (
    guided.SEARCH_HISTORY,
    guided.SEARCH_MESSAGES,
    guided.SHOW_COMMIT,
    guided.SEARCH_CODE,
    guided.READ_FILE,
)
_A_USE = re.compile(r"\s*(return|else|await|defer|go|new|raise|throw|yield)\b")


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
    for tool in conversation.tools:
        parameters = tool.parameters.get("properties", {})
        needed = tool.parameters.get("required") or list(parameters)[:1]
        is_the_memorys = tool not in _EVERY_ARMS and tool.name not in (ANSWER, "shell")
        kinds = [parameters.get(name, {}).get("type", "string") for name in needed]
        if is_the_memorys and kinds == ["string"]:
            return (yield tool.name, {needed[0]: words})
    return ""


def _settled(question: str, fields: list[str], said: str) -> dict[str, Any] | None:
    """An answer to this question that the memory shows as right. It is trusted, however old."""
    sentence = re.escape(f"On {topic_of(question)}, ") + f"(?:{WAS_RIGHT}|{IS_RIGHT}): "
    for text in (said, said.replace('\\"', '"')):  # A memory may answer in JSON.
        for found in re.finditer(sentence, text):
            with suppress(ValueError):
                answer = json.JSONDecoder().raw_decode(text, found.end())[0]
                if isinstance(answer, dict) and list(answer)[:2] == fields[:2]:
                    return {name: answer.get(name, "none") for name in fields}
    return None


def _noted(name: str, instructions: str) -> dict[str, Any] | None:
    """The commit on a line of an instruction file that has the name in backticks."""
    lines = (line for line in instructions.split("\n") if f"`{name}`" in line)
    found = re.search(r"\b[0-9a-f]{7,64}\b", "\n".join(lines))
    return {"commit": found[0]} if found else None


def _introduced(name: str, shown: list[Recalled]) -> dict[str, Any] | None:
    for hit in (each.hit for each in shown):
        if _defines(hit.added, name) and not _holds(hit.removed, name):
            return {"commit": hit.commit}
    return None


def _attempt(name: str, shown: list[Recalled]) -> Reading:
    """Only the tree can say that a name is still there, and only all of history that it never was."""
    last = _last_to_change(name, shown)
    if not (last and _defines(last.hit.removed, name)) or _holds(last.hit.added, name):
        return None
    return {"status": "removed", "commit": last.hit.commit, "reason": (yield from _reason(last))}


def _reason(shown: Recalled) -> Generator[Call, str, str]:
    reason = prose.without_boilerplate(shown.message)
    if shown.is_whole_message:
        return reason
    first_sentence = re.split(r"(?<=[.!?])\s", reason.rpartition("\n\n")[2])[0]
    return (yield from git.message_of(shown.hit.commit)) or first_sentence


def _described(words: str, shown: list[Recalled]) -> dict[str, Any] | None:
    """The commit that shares the most words. A memory that shows just one is taken at its word."""
    best = max(reversed(shown), key=lambda each: _shared(words, each), default=None)
    return (
        {"commit": best.hit.commit} if best and (len(shown) == 1 or _shared(words, best)) else None
    )


def _reverted(words: str, shown: list[Recalled]) -> Reading:
    """Only all of history can say that a change was kept."""
    tried = next(
        (e for e in shown if _is_about(words, e.message) and not git.says_revert(e.hit.subject)),
        None,
    )
    for each in shown:
        names_it = _is_about(words, each.message) or (tried and tried.hit.commit in each.message)
        takes_it_out = tried and {line for _, line in tried.hit.added} & {
            line for _, line in each.hit.removed
        }
        if each is not tried and git.says_revert(each.message) and (names_it or takes_it_out):
            return {
                "status": "undone",
                "commit": each.hit.commit,
                "reason": (yield from _reason(each)),
            }
    return None


def _is_about(words: str, message: str) -> bool:
    return set(keywords(words)) <= set(keywords(message))


def _shared(words: str, shown: Recalled) -> int:
    lines = (line for _, line in shown.hit.added + shown.hit.removed)
    return len(set(keywords(words)).intersection(keywords(" ".join([shown.message, *lines]))))


def _proposal(lines: list[str], shown: list[Recalled]) -> dict[str, Any] | None:
    for line in lines:
        last = _last_to_change(line, shown)
        if last and not _holds(last.hit.added, line):
            return {"decision": "stop", "commit": last.hit.commit}
    return None


def _last_to_change(text: str, shown: list[Recalled]) -> Recalled | None:
    """Of two commits of one day, the one that removes is taken to be the later."""
    changing = [each for each in shown if _holds(each.hit.added + each.hit.removed, text)]
    return max(changing, key=lambda e: (e.date, _holds(e.hit.removed, text)), default=None)


def _holds(lines: list[tuple[str, str]], text: str) -> bool:
    pattern = whole(" ".join(text.split()))
    return any(pattern.search(" ".join(line.split())) for _, line in lines)


def _defines(lines: list[tuple[str, str]], name: str) -> bool:
    """A line that only uses a name says nothing about where it came from. A text has no definition."""
    lines = [(path, line) for path, line in lines if reading.is_source(path)]
    if not name.isidentifier():
        return _holds(lines, name)
    return any(
        name in language.declared(code)
        for path, line in lines
        if not _A_USE.match(line)
        for language in filter(None, [language_of(path)] if path else LANGUAGES)
        for code in (line, line.strip())
    )
