"""One file of either client, and what reading it takes whichever client wrote it."""

import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from outcome_bench.base.text import well_formed
from outcome_bench.corpus.sessions.episodes import Said

Line = dict[str, Any]
Parts = list[tuple[str, str]]
"""Each is a role and its text."""

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
"""What a line of an unexpected shape raises."""


@dataclass(eq=False)
class Entry:
    """A line that said something."""

    said: list[Said]
    cwd: str | None
    ids: tuple[str, ...] = ()
    """What a copy of the line is also called."""

    @property
    def is_prompt(self) -> bool:
        return self.said[-1].role == "user"


@dataclass
class Transcript:
    entries: list[Entry] = field(default_factory=list)
    cwd: str | None = None
    """Where the latest line was written."""
    lineage: list[str] = field(default_factory=list)
    """The id of its conversation, then of those that it was forked from, if it names them."""
    commits: dict[str, str] = field(default_factory=dict)
    """What was checked out in each folder, if it says."""
    delegated: list[Said] = field(default_factory=list)
    """What subagents said and did."""

    def add(self, line: Line, parts: Parts, ids: tuple[str, ...] = ()) -> Entry:
        entry = Entry(said_in(line, parts), self.cwd, ids)
        self.entries.append(entry)
        return entry


def said_in(line: Line, parts: Parts) -> list[Said]:
    return [Said(_time(line), role, well_formed(text)) for role, text in parts]


def _time(line: Line) -> datetime:
    time = datetime.fromisoformat(line["timestamp"])
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def text_of(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if "text" in block)
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)


class Injections:
    """What a client writes in the user's name: elements, and messages that are known by their start."""

    def __init__(self, tags: str, openings: tuple[str, ...]) -> None:
        names = "|".join(tags.split())
        self._elements = re.compile(rf"(?s)\A(?:\s*<({names})(?:\s[^>]*)?>.*?</\1>\s*)+")
        self._openings = openings

    def typed(self, texts: list[str]) -> str:
        """What is left of a message's blocks, which is the user's own."""
        rests = (self._elements.sub("", text) for text in texts)
        return "\n".join(
            rest for rest in rests if rest.strip() and not rest.lstrip().startswith(self._openings)
        )
