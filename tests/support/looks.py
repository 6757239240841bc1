"""Questions about boxes, and a model that knows some of the answers only from a file of notes."""

import json
import re
from pathlib import Path

from tests.support.command import write_lines
from tests.support.provider import chat

TASKS, TOKENS = 48, 4000
"""Of a run, and of each of its trials."""


def boxes(tasks=TASKS):
    """The options of a run. Every sixth box is in the cluster of the one before it."""
    Path("notes.md").write_text("Count twice.\n")
    asked = (
        {
            "id": f"box-{n}",
            "cluster": f"shelf-{n - (n % 6 == 1)}",
            "question": f"How many are in box {n + 100}?",
            "key": {"value": 7},
        }
        for n in range(tasks)
    )
    given = {"tasks": write_lines("boxes.jsonl", asked), "arms": "notes.md,none", "repeats": 1}
    return given | {"price": "1000,1000,1000,1000", "call_tokens": 100}


def number_of(request):
    return int(re.search(r"in box (\d+)", json.dumps(request))[1]) - 100


def with_notes(request, helps):
    knows = "Count twice." in json.dumps(request) and helps(number_of(request))
    return chat("answer", {"value": "7" if knows else "0"}, (TOKENS - 10, 10))
