"""How scripts read questions and tool results, which are all that they get."""

import re
from typing import NamedTuple

from outcome_bench.base.text import whole
from outcome_bench.corpus.code.languages import language_of
from outcome_bench.corpus.code.values import Value, evaluate
from outcome_bench.records import Conversation

_TEST_OR_DOC = re.compile(r"(^|[/_.])(tests?|spec|docs?|examples?|deps|vendor|benchmarks)[/_.]")
_LONGEST_VALUE = 300


class Hit(NamedTuple):
    commit: str
    subject: str
    added: list[tuple[str, str]]
    """Paths and lines."""
    removed: list[tuple[str, str]]


def answer_fields(conversation: Conversation) -> list[str]:
    return list(conversation.tools[-1].parameters["properties"])


def quoted(question: str) -> list[str]:
    return re.findall(r"`([^`\n]+)`", question) or [question[:100]]


def asked_path(question: str) -> str:
    found = re.search(r"` in ([^`]+)\? ", question)
    return found[1] if found else "."


def is_source(path: str) -> bool:
    """A path that is not known is given the benefit of the doubt."""
    return not path or (bool(language_of(path)) and not _TEST_OR_DOC.search(path))


def hits(listing: str) -> list[Hit]:
    """The commits in a result of `search_history`."""
    found: list[Hit] = []
    for line in listing.split("\n"):
        if heading := re.match(r"commit (\w+) \(.*?\) ?(.*)", line):
            found.append(Hit(heading[1], heading[2], [], []))
        elif found and (change := re.match(r"  (added to|removed from) (.+?): (.*)", line)):
            lines = found[-1].added if change[1] == "added to" else found[-1].removed
            lines.append((change[2], change[3]))
    return found


def code_lines(listing: str) -> list[tuple[str, int, str]]:
    """The paths, line numbers and lines in a result of `search_code`."""
    return [(p, int(n), line) for p, n, line in re.findall(r"(?m)^(.+?):(\d+):(.*)", listing)]


def assigned(word: str, text: str, *, runs_on: bool = False) -> Value | None:
    """The first literal that `text` gives to `word`. If it `runs_on`, other lines may follow it."""
    name = whole(word).pattern
    for found in re.finditer(
        rf"define\s+{name}(.*)|{name}(?:\s*:[^=\n]*|\s+\w+)?\s*=(?!=)(.*)", text
    ):
        rest = found[1] or found[2] or ""
        ends = [end.start() for end in re.finditer(r"[,;)#]|/[/*]|$", rest)]
        if runs_on:
            ends += [end.start() for end in re.finditer(" ", rest[:_LONGEST_VALUE])][::-1]
        for end in ends:
            if (value := evaluate(rest[:end])) is not None:
                return value
    return None
