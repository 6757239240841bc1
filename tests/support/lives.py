"""A history in which things stay and things change, and memories for lives on it."""

import re
from pathlib import Path

from outcome_bench.memory.protocol import Opening
from outcome_bench.memory.recall import RecallMemory, unpacked
from tests.support.command import lines
from tests.support.histories import History, function

LIFE = {"model": "script/reader", "memory_from": "experience", "repeats": 1}


def workshop(path):
    """Each of 30 tools has a function. The first twelve have a size, which changes later."""
    history = History.started(path)
    for n in range(10, 40):
        size = {f"size{n}.py": f"TOOL_SIZE_{n} = {1000 + n}\n"} if n < 22 else {}
        history.commit(f"Add tool {n}", {f"tool{n}.py": function(f"use_tool_{n}")} | size)
    for n in range(10, 22):
        history.commit(f"Enlarge tool {n}", {f"size{n}.py": f"TOOL_SIZE_{n} = {2000 + n}\n"})
    return history


def memory(name, recall="return []", ingest="pass"):
    """An arm that keeps each episode in a numbered file."""
    Path(f"{name}.py").write_text(
        f"""import os
class Memory:
    def __init__(self, state):
        self.state = state
    @property
    def notes(self):
        return [path.read_text() for path in sorted(self.state.iterdir())]
    def ingest(self, episode):
        {ingest}
        (self.state / f"{{len(self.notes):04}}").write_text(episode.text)
        return True
    def recall(self, query):
        {recall}
"""
    )
    Path(f"{name}.toml").write_text(f'[python]\nclass = "{name}.py:Memory"')
    return f"{name}.toml"


def trials_of(arm, run="run"):
    found = (
        t for t in lines(f"{run}/trials.jsonl") if t["arm"] == arm and t["correct"] is not None
    )
    return sorted(found, key=lambda trial: (trial["repeat"], trial["step"]))


def final_store(arm, repeat=0, run="run"):
    (store,) = Path(run, "lives", arm).glob(f"*-{repeat}/final")
    return store


def episodes_in(store):
    opened = RecallMemory(Opening(store, None))
    found = [unpacked(row) for (row,) in opened.db.execute("SELECT episode FROM episodes")]
    opened.close()
    return found


def without_times(report):
    return re.sub(
        r'"(\w*seconds|latency\w*|started)":("[^"]*"|\[[^]]*\]|[^,}]*)',
        "",
        report.model_dump_json(),
    )
