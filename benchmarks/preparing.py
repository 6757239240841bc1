"""What each trial costs before its agent starts, on a small repository and on a large one."""

import json
import sys
from collections.abc import Iterator

from benchmarks.measure import CHILDREN, Bench, Row


def prepare(bench: Bench) -> Iterator[Row]:
    def measured(name: str) -> dict[str, float]:
        entry = f"{name}={bench.corpus(name)[0]}"
        found: dict[str, float] = json.loads(
            bench.run(sys.executable, CHILDREN / "prepare.py", entry).output
        )
        return found

    small, large = measured("click"), measured("redis")
    yield Row(
        "opening a trial's workspace and memory on redis",
        large["seconds"] * 1000,
        "on click",
        small["seconds"] * 1000,
        "no copy that grows",
        large["bytes"] <= small["bytes"] + 1000,
        unit="ms",
        note=f"{large['bytes']:,.0f} bytes read and written, against {small['bytes']:,.0f}",
    )
