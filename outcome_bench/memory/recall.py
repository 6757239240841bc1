"""The baseline memory: every episode verbatim, found by identifier-aware BM25."""

import re
import sqlite3
import threading
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from outcome_bench.base.text import keywords, passage, shorten, whole
from outcome_bench.memory.protocol import RECALL, MemoryFailure, Opening, Receipt
from outcome_bench.records import Episode, Tool

HITS = 5
FILE = "recall.sqlite"
_CHARACTERS_PER_HIT = 300
_AMPLE_ROOM = 100_000
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -32000;
CREATE TABLE IF NOT EXISTS episodes (id TEXT UNIQUE, episode BLOB);
CREATE VIRTUAL TABLE IF NOT EXISTS search
    USING fts5(text, parts, content='', tokenize="unicode61 tokenchars '_'");
"""
_WORD = re.compile(r"\w+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_QUOTED = re.compile(r"`([^`\n]*\w[^`\n]*)`")
_IDENTIFIER = re.compile(r"\w*(?:[^\W_]_|_[^\W_]|[a-z][A-Z])\w*")
_MAX_TERMS = 64
_DIFF_HEADERS = ("index ", "--- ", "+++ ", "@@", "new file mode", "deleted file mode")


class Query:
    """What a question is about: its passage or quoted texts, else its identifiers, else all words."""

    def __init__(self, text: str) -> None:
        described = passage(text)
        quoted, text = _QUOTED.findall(text), described or text
        terms = (
            quoted or keywords(described or "") or _IDENTIFIER.findall(text) or _WORD.findall(text)
        )
        self.terms: list[str] = list(dict.fromkeys(terms))[:_MAX_TERMS]
        self.topic: str = next(iter(quoted), text)
        """One phrase, for a memory that matches nothing longer."""
        self.quoted: str = " ".join(dict.fromkeys(quoted)) or text
        """Without the wording that a family's questions share, which swamps a search by meaning."""

    @property
    def fts(self) -> str:
        return " OR ".join(f'"{" ".join(_WORD.findall(term))}"' for term in self.terms)

    def matching(self, lines: Sequence[str]) -> list[str]:
        """The lines that hold a term. Whole words come first, and a rare one counts for most."""
        lowered, scores = [line.lower() for line in lines], dict[int, float]()
        for term in map(str.lower, self.terms):
            holding = [index for index, line in enumerate(lowered) if term in line]
            exact = {index for index in holding if whole(term).search(lowered[index])}
            for index in holding:
                scores[index] = scores.get(index, 0) + (1 / len(exact) if index in exact else 0)
        if not scores:  # The index ignores punctuation, and knows the parts of a name.
            words = [word for term in self.terms for word in _WORD.findall(term.lower())]
            scores = {
                i: n for i, line in enumerate(lowered) if (n := sum(w in line for w in words))
            }
        return [lines[index] for index in sorted(scores, key=lambda index: (-scores[index], index))]


def placeholders(question: str) -> dict[str, str]:
    """The forms of a question that an arm file can search for."""
    query = Query(question)
    return {"question": question, "quoted": query.quoted, "topic": query.topic}


class RecallMemory:
    version = "2"
    """Raise this when what is stored changes, so that cached snapshots are not used."""

    def __init__(self, opening: Opening) -> None:
        self.opening = opening
        self.room = opening.room or _AMPLE_ROOM
        self.most = min(HITS, max(1, self.room // _CHARACTERS_PER_HIT))
        self._file = opening.state / FILE
        is_empty = not self._file.exists()
        self.db = sqlite3.connect(":memory:" if is_empty else self._file, check_same_thread=False)
        if is_empty:
            self.db.executescript(_SCHEMA)
        self._prepared = False
        self._in_use = threading.Lock()

    def ingest(self, episode: Episode) -> Receipt:
        if not self._prepared:  # Only ingestion writes, so trials can share one snapshot.
            self.db.close()
            self.db = sqlite3.connect(self._file, check_same_thread=False)
            self.db.executescript(_SCHEMA)
            self._prepared = True
        stored = zlib.compress(episode.model_dump_json().encode(), 1)
        row = self.db.execute("INSERT INTO episodes VALUES (?, ?)", (episode.id, stored)).lastrowid
        # Only what a hit can show. A hunk's header names a function that the commit need not touch.
        text = "\n".join([episode.heading, episode.subject, *body_lines(episode)])
        compounds = (
            word
            for word in dict.fromkeys(_WORD.findall(text))
            if not (word.isalpha() and word.islower())
        )
        parts = " ".join(_PART.findall(" ".join(compounds)))
        self.db.execute(
            "INSERT INTO search (rowid, text, parts) VALUES (?, ?, ?)", (row, text, parts)
        )
        return Receipt(stored=True, tokens=0)

    def consolidate(self) -> int:
        if self._prepared:
            self.db.execute("INSERT INTO search (search) VALUES ('optimize')")
        return 0

    def instructions(self) -> str:
        return ""

    def tools(self) -> Sequence[Tool]:
        return [RECALL]

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        return self._looked_up(arguments["query"])

    def push(self, question: str) -> str:
        return self._looked_up(question)

    def _looked_up(self, text: str) -> str:
        with self._in_use:
            return self.recall(Query(text))

    def handoff(self, trace: Sequence[Episode]) -> None:
        return None

    def health(self) -> dict[str, Any]:
        return {}

    def failure(self, reason: str) -> MemoryFailure:
        return MemoryFailure(reason)

    def close(self) -> None:
        with self._in_use:  # A trial that ran out of time may have left a lookup behind.
            self.db.commit()
            self.db.close()

    def recall(self, query: Query) -> str:
        return self.shown(self.episodes(self.ranked(query)), query)

    def ranked(self, query: Query) -> list[int]:
        """The rows that match, best first."""
        if not query.terms:
            return []
        found = self.db.execute("SELECT rowid FROM search(?) ORDER BY rank, rowid", (query.fts,))
        return [row for (row,) in found]

    def rows(self, ids: Sequence[str]) -> list[int]:
        select = "SELECT rowid FROM episodes WHERE id = ?"
        return [row for id_ in ids for (row,) in self.db.execute(select, (id_,))]

    def episodes(self, rows: Sequence[int]) -> list[Episode]:
        """The first of `rows`, as many as there is room to show."""
        select = "SELECT episode FROM episodes WHERE rowid = ?"
        stored = (self.db.execute(select, (row,)).fetchone()[0] for row in rows[: self.most])
        return list(map(unpacked, stored))

    def shown(self, episodes: Sequence[Episode], query: Query) -> str:
        room = self.room // max(1, len(episodes))
        return "\n".join(
            hit(episode, query.matching(body_lines(episode)), room, self.room)
            for episode in episodes
        )


def unpacked(stored: bytes) -> Episode:
    return Episode.model_validate_json(zlib.decompress(stored))


def body_lines(episode: Episode) -> list[str]:
    """Everything after the subject line. Of a diff's headers, the line that names the file."""
    detail = (line for line in episode.detail.split("\n") if not line.startswith(_DIFF_HEADERS))
    return [line for line in (*episode.message.split("\n")[1:], *detail) if line.strip()]


def hit(episode: Episode, lines: Sequence[str], room: int, all_room: int) -> str:
    """An episode's id, date and subject, and as many of `lines` as fit in `room` characters."""
    width = max(100, all_room // 12)
    shown = [f"{episode.heading} {shorten(episode.subject, width)}"]
    room -= len(shown[0]) + len("\n  [1000 more]\n")
    for line in lines:
        line = "  " + shorten(" ".join(line.split()), width)
        room -= len(line) + 1
        if room < 0:
            shown.append(f"  [{len(lines) - len(shown) + 1} more]")
            break
        shown.append(line)
    return "\n".join(shown)
