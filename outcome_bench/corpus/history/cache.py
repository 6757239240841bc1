"""What was worked out about git objects, kept so that it is worked out once."""

import json
import sqlite3
from collections.abc import Callable, Iterable
from typing import Any

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS notes (topic TEXT, id TEXT, note TEXT, PRIMARY KEY (topic, id))"
)


class ObjectCache:
    """Plain data by topic and object id, so an entry can never go out of date."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.execute(_SCHEMA)

    def has(self, topic: str, name: str) -> bool:
        query = "SELECT 1 FROM notes WHERE topic = ? AND id = ?"
        return bool(self._db.execute(query, (topic, name)).fetchall())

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
