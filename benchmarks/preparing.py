"""What each trial costs before its agent starts, on a small repository and on a large one."""

import json
import sys
from collections.abc import Iterator

from benchmarks.measure import CHILDREN, Bench, Row


def prepare(bench: Bench) -> Iterator[Row]:
    def measured(name: str) -> tuple[dict[str, float], dict[str, float]]:
        """Of a checkpoint's first trial, and of each later one."""
        entry = f"{name}={bench.corpus(name)[0]}"
        found = json.loads(bench.run(sys.executable, CHILDREN / "prepare.py", entry).output)
        return found["first"], found["later"]

    (_, small), (first, large) = measured("click"), measured("redis")
    yield Row(
        "opening a later trial's container and memory on redis",
        large["seconds"] * 1000,
        "on click",
        small["seconds"] * 1000,
        "no copy that grows",
        large["bytes"] <= small["bytes"] + 1000,
        unit="ms",
        note=f"{large['bytes']:,.0f} bytes read and written, against {small['bytes']:,.0f}. "
        f"The first: {first['bytes'] / 1e6:,.0f} MB in {first['seconds']:.1f} s",
    )
