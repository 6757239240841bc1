"""Which of the differences that Continual Learning Bench recorded on code are more than chance?

    git clone https://github.com/Racktic/continual-learning-bench
    python studies/recordings/analyse.py continual-learning-bench OUT

The recordings are by that benchmark's authors (arXiv 2606.05661, Apache 2.0). This writes them to
OUT as trials.csv and as a table for each system, which `outcome-bench report` reads, and prints the
figures of docs/findings.md.
"""

import argparse
import csv
import gzip
import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from scipy.special import ndtri, stdtrit

from outcome_bench import api

RECORDINGS = "final_results/runs/*/tasks/codebase_adaptation.json.gz"
METRICS = {"correct": "Accuracy", "turns": "Steps", "cost": "Dollars"}
ALPHA, POWER = 0.05, 0.8
POINTS, SHARE = 0.1, 0.2
"""The changes worth finding: in accuracy, and as a share of the control's steps or dollars."""


class Trial(NamedTuple):
    system: str
    arm: str
    repeat: int
    step: int
    task: str
    correct: int
    turns: int
    cost: float
    seconds: float


class Difference(NamedTuple):
    """Of one system in one metric."""

    found: api.Comparison
    naive: api.Comparison
    """As if the trials of a life were independent."""
    lives: int

    @property
    def shown(self) -> str:
        found = self.found
        return f"{100 * found.delta:+.0f}" if found.metric == "correct" else f"{found.ratio:.2f}x"

    def lives_needed(self, comparisons: int) -> int | None:
        """To be clear on these tasks, if it and its spread stayed as they are: see docs/method.md."""
        tail, naive, found = ALPHA / comparisons / 2, self.naive, self.found
        if not is_clear(naive, comparisons) or naive.se is None or found.se is None:
            return None
        room = found.delta**2 - (stdtrit(found.clusters - 1, tail) * naive.se) ** 2
        of_one_life = self.lives * (found.se**2 - naive.se**2)
        enough = (
            n for n in range(self.lives, 1000) if stdtrit(n - 1, tail) ** 2 * of_one_life / n < room
        )
        return next(enough, None)

    @property
    def times_needed(self) -> float:
        """How many such experiments, on new tasks, find a change that is worth finding."""
        found = self.found
        wanted = POINTS if found.metric == "correct" else SHARE * found.control_mean
        return float(((ndtri(1 - ALPHA / 2) + ndtri(POWER)) * (found.se or 0) / wanted) ** 2)


def is_clear(found: api.Comparison, comparisons: int = 1) -> bool:
    """A report's p already allows for the few comparisons that its level does."""
    if found.verdict is None or found.p is None:
        return False
    return comparisons * found.p * (1 - found.level) / ALPHA <= ALPHA


def trials_in(recording: Path) -> Iterator[Trial]:
    """One pass that forgets after each task, and then each life."""
    summary = json.loads(gzip.decompress(recording.read_bytes()))["summary"]
    lives = [("memory", life["run_index"], life) for life in summary["runs"]]
    for arm, repeat, each in [("none", 0, summary["baseline"]), *lives]:
        for step, outcome in enumerate(each["instance_outcomes"]):
            yield Trial(
                system=recording.parts[-3],
                arm=arm,
                repeat=repeat,
                step=step,
                task=outcome["instance_id"],
                correct=int(outcome["success"]),
                turns=outcome["metadata"]["steps"],
                cost=outcome["cost_usd"],
                seconds=round(outcome["latency_seconds"], 1),
            )


def write(trials: Iterable[Trial], path: Path) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([Trial._fields, *trials])
    return path


def differences(trials: list[Trial], table: Path) -> list[Difference]:
    found, naive = api.report(write(trials, table)), api.report(table, columns="step=")
    lives = len({trial.repeat for trial in trials if trial.arm == "memory"})
    return [
        Difference(found.comparison("memory", metric), naive.comparison("memory", metric), lives)
        for metric in METRICS
    ]


def findings(systems: dict[str, list[Difference]]) -> Iterator[str]:
    judged = [each for own in systems.values() for each in own if each.found.verdict]
    count = len(judged)

    def cell(each: Difference) -> str:
        if is_clear(each.found, count):
            return f"**{each.shown}**"
        if not is_clear(each.found):
            return each.shown
        lives = each.lives_needed(count)
        return f"{each.shown} †" + (f" ({lives} lives)" if lives else "")

    yield f"| System | {' | '.join(METRICS.values())} |\n|---|--:|--:|--:|"
    for system, own in systems.items():
        yield f"| `{system}` | {' | '.join(map(cell, own))} |"
    yield f"\n† is clear by itself, and bold also among all {count} comparisons."
    for metric, name in METRICS.items():
        if own := [each for each in judged if each.found.metric == metric]:
            times = math.ceil(median(each.times_needed for each in own))
            yield (
                f"{name}: of {len(own)}, {sum(is_clear(each.naive) for each in own)} look clear, "
                f"{sum(is_clear(each.found) for each in own)} once lives are counted, and "
                f"{sum(is_clear(each.found, count) for each in own)} among all comparisons. "
                f"The median system needs {times} times its experiment."
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("checkout", type=Path, help="a clone of continual-learning-bench")
    parser.add_argument("out", type=Path, help="a folder for the tables")
    given = parser.parse_args()
    if not (recordings := sorted(given.checkout.glob(RECORDINGS))):
        parser.error(f"{given.checkout} has no {RECORDINGS}")
    systems = {each.parts[-3]: list(trials_in(each)) for each in recordings}
    given.out.mkdir(parents=True, exist_ok=True)
    write((trial for own in systems.values() for trial in own), given.out / "trials.csv")
    found = {name: differences(own, given.out / f"{name}.csv") for name, own in systems.items()}
    print(*findings(found), sep="\n")


if __name__ == "__main__":
    main()
