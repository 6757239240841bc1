"""What a memory's author repeats all day: a free run on code, after an edit to the memory."""

import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from benchmarks import generated
from benchmarks.measure import OURS, Bench, Measured, Row, Unavailable

_MEMORY = Path(__file__).parents[1] / "examples/notes.py"
_SECONDS = 60


def coder(bench: Bench, tasks: int = 20) -> Iterator[Row]:
    shop = generated.shop(bench.folder / "shop", tasks)
    where = ("--suite", "changes", "--repo", shop)
    bench.run(
        *OURS, "mine", *where, "--decisions", "--all", "--out", "tasks.jsonl", registries=True
    )
    if (found := len((bench.folder / "tasks.jsonl").read_bytes().splitlines())) < tasks:
        raise Unavailable(f"the generated project gave only {found} of {tasks} tasks.")
    memory, edits = Path(shutil.copy(_MEMORY, bench.folder)), count()

    def after_an_edit() -> Measured:
        edit = next(edits)
        memory.write_text(f"{memory.read_text()}\n\nEDIT = {edit}\n")
        work = ("--tasks", "tasks.jsonl", "--repeats", 1, "--model", "script/coder")
        arms = ("--arms", f"{memory.name}:Notes,oracle,none")
        return bench.run(*OURS, "run", *where, *work, *arms, "--out", edit, registries=True)

    first = after_an_edit()
    (again,) = bench.in_turns(after_an_edit)
    yield Row(
        f"script/coder on {tasks} tasks and three arms, after an edit to the memory",
        again.seconds,
        "the first run",
        first.seconds,
        f"at most {_SECONDS} s",
        again.seconds <= _SECONDS,
    )
