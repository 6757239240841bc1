"""`life.py REPO`: prints what steps near the 10th and the 1,000th take, and the sizes on disk."""

import json
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from outcome_bench import api
from outcome_bench.base import progress
from outcome_bench.base.files import cache, tree_bytes
from outcome_bench.store.run_dir import RunDir

STEPS, AROUND = 1000, 40
ends: list[float] = []
sizes: list[int] = []


@contextmanager
def clocked(label: str, total: int) -> Iterator[progress.Advance]:
    def advance(steps: int = 1, detail: str = "") -> None:
        if label == "Trials":
            ends.append(time.perf_counter())
            sizes.append(tree_bytes(Path("run/lives")) + tree_bytes(cache("scratch")))

    yield advance


# What a step is about does not matter here, so one question of each number will do.
questions = (
    {"question": f"Which commit first added `Execute{n}`?", "key": {"commit": "HEAD"}}
    for n in range(STEPS)
)
Path("tasks.json").write_text(json.dumps(list(questions)))
progress.show_with(clocked)
given = {"memory_from": "experience", "model": "script/guess", "sandbox": "host", "repeats": 1}
given |= {"life_steps": STEPS}
api.run(api.Options.gathered(given | {"repo": sys.argv[1], "tasks": "tasks.json", "out": "run"}))

trials = RunDir(Path("run")).trials()
own = [0.0] * STEPS
for trial, (start, end) in zip(trials[1:], pairwise(ends), strict=True):
    intake = trial.life and trial.life.intake
    own[trial.step or 0] += end - start - trial.seconds - (intake.seconds if intake else 0)
final = tree_bytes(Path("run/lives"))
early, late = (statistics.median(own[at : at + AROUND]) for at in (10, STEPS - AROUND))
# A step's copy of the store exists only between two of those readings.
print(json.dumps({"early": early, "late": late, "final": final, "peak": max(sizes) + final}))
