"""A repository's patches, read from git once and indexed by word, and what was worked out from it."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import zstandard
from filelock import FileLock

from outcome_bench.base.progress import track
from outcome_bench.base.text import decode
from outcome_bench.corpus.history.git import DIFF, Git
from outcome_bench.errors import DamagedCache

_NOTES = (
    "CREATE TABLE IF NOT EXISTS notes (topic TEXT, id TEXT, note TEXT, PRIMARY KEY (topic, id))"
)
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -12000;
CREATE TABLE IF NOT EXISTS patches (id TEXT UNIQUE, patch BLOB);
CREATE VIRTUAL TABLE IF NOT EXISTS words
    USING fts5(text, content='', detail=none, tokenize="ascii tokenchars '_'");
"""
_BATCH = 1000
_NOT_OF_ITS_CONTENT = (
    *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY),
    *(sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY),
)
_NOT_ASCII = bytes.maketrans(bytes([0, *range(128, 256)]), b" " * 129)

Reader = Callable[[str, str], None]
"""Takes a commit and its patch."""


class ObjectCache:
    """Plain data by topic and object id, so an entry can never go out of date."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.execute(_NOTES)

    def one(self, topic: str, name: str, work_out: Callable[[], Any]) -> Any:
        return self.of(topic, [name], lambda _: work_out())[name]

    def of(self, topic: str, ids: Iterable[str], work_out: Callable[[str], Any]) -> dict[str, Any]:
        """The note on each object, from `work_out` where there is none yet."""
        wanted = list(ids)
        query = (
            "SELECT id, note FROM notes WHERE topic = ? AND id IN (SELECT value FROM json_each(?))"
        )
        notes = dict(self._db.execute(query, (topic, json.dumps(wanted))))
        if fresh := {name: json.dumps(work_out(name)) for name in wanted if name not in notes}:
            with self._db:
                rows = [(topic, name, note) for name, note in fresh.items()]
                self._db.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", rows)
        notes |= fresh
        # One call for all is several times as fast as one for each.
        together = f"[{','.join(map(notes.__getitem__, wanted))}]"
        try:
            return dict(zip(wanted, json.loads(together), strict=True))
        except ValueError:
            raise sqlite3.DatabaseError("a note is damaged") from None


class Archive:
    """Keyed by object id throughout, so an entry can never go out of date."""

    def __init__(self, db: sqlite3.Connection, lock: FileLock) -> None:
        self._db, self._lock = db, lock
        self._packer = zstandard.ZstdCompressor(level=1, write_checksum=True)
        with lock:
            db.executescript(_SCHEMA)
            if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("it failed its check")
            self.notes = ObjectCache(db)

    @classmethod
    @contextmanager
    def open(cls, path: Path) -> Iterator["Archive"]:
        """If the file turns out to be damaged, then or later, it is removed."""
        try:
            with closing(sqlite3.connect(path, timeout=600, check_same_thread=False)) as db:
                yield cls(db, FileLock(f"{path}.lock"))
        except (sqlite3.DatabaseError, zstandard.ZstdError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _NOT_OF_ITS_CONTENT:
                raise
            for end in ("", "-wal", "-shm"):
                Path(f"{path}{end}").unlink(missing_ok=True)
            raise DamagedCache(path) from None

    def fill(self, git: Git, commits: Sequence[str], reader: Reader | None = None) -> None:
        """Add the patches that are missing.

        `reader` gets each as it arrives, and so works while git does.
        """
        with self._lock:
            have = {commit for (commit,) in self._db.execute("SELECT id FROM patches")}
            missing = [commit for commit in commits if commit not in have]
            if not missing:
                return
            # Two processes keep this one busy. Each takes neighbours, which share their deltas.
            half = max(len(missing) // 2, _BATCH)
            passes = (_log(git, part) for part in (missing[:half], missing[half:]) if part)
            records = filter(None, chain.from_iterable(zip_longest(*passes)))
            with track("Reading history", len(missing)) as advance:
                for _ in range(0, len(missing), _BATCH):
                    with self._db:
                        for record in islice(records, _BATCH):
                            name, _, patch = record.removeprefix(b"\0").partition(b"\n")
                            commit, patch = name.decode(), patch.strip(b"\n")
                            self._add(commit, patch)
                            if reader:
                                reader(commit, decode(patch))
                            advance()

    def _add(self, commit: str, patch: bytes) -> None:
        stored = self._packer.compress(patch)
        row = self._db.execute("INSERT INTO patches VALUES (?, ?)", (commit, stored)).lastrowid
        words = patch.translate(_NOT_ASCII).decode()
        self._db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (row, words))

    def patch(self, commit: str) -> str:
        """A commit's diff without context lines. Of a merge, only what the merge itself changed."""
        (stored,) = self._db.execute("SELECT patch FROM patches WHERE id = ?", (commit,)).fetchone()
        return decode(zstandard.decompress(stored))

    def with_words(self, text: str) -> list[str]:
        """Every commit whose patch holds all the words of `text`, in any order and letter case."""
        words = re.findall(r"\w+", text, re.ASCII)
        if not words:
            return [commit for (commit,) in self._db.execute("SELECT id FROM patches")]
        query = "SELECT id FROM patches WHERE rowid IN (SELECT rowid FROM words(?))"
        rows = self._db.execute(query, (" ".join(f'"{word}"' for word in words),))
        return [commit for (commit,) in rows]


def _log(git: Git, commits: Sequence[str]) -> Iterator[bytes]:
    return git.records(
        *("log", "--no-walk=unsorted", "--stdin", "--format=%x00%H", "--cc", "-U0", *DIFF),
        stdin="\n".join(commits).encode(),
        separator=b"\n\0",
    )
