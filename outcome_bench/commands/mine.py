"""`mine`: write tasks to a file."""

from pathlib import Path

from outcome_bench.base.files import write_atomically
from outcome_bench.errors import InputError, again_after_damage
from outcome_bench.experiment.options import Options
from outcome_bench.store.run_dir import RunDir, as_lines
from outcome_bench.suites.parts import Mined, MinesTasks
from outcome_bench.suites.registry import SUITES, tasks_in


@again_after_damage
def mine(options: Options, *, everything: bool = False, rewrite: bool = False) -> Mined:
    """Mine tasks, and write them to `options.out` if that is given.

    With `everything`, all that can be proven. With `rewrite`, `options.model` words each anew.
    """
    suite, out = SUITES.load(options.suite), options.out
    if not issubclass(suite, MinesTasks):
        others = (name for name in SUITES.shipped if issubclass(SUITES.load(name), MinesTasks))
        raise InputError(
            f"The {options.suite} suite has no tasks to mine. These have: {', '.join(others)}."
        )
    if everything and options.limit:
        raise InputError("Give --limit or --all, not both.")
    if out and out.is_dir():
        raise InputError(f"{out} is a folder. Give --out a file, such as tasks.jsonl.")
    if out and out.is_file() and out.stat().st_size and not _is_mined(out):
        raise InputError(
            f"{out} holds something that mining would not bring back. Choose another --out."
        )
    if rewrite:
        from outcome_bench.commands import rewriting

        mined = rewriting.mined(suite, options, everything=everything)
    else:
        mined = suite.mine(options, everything=everything)
    if out:
        write_atomically(out, as_lines(mined.tasks))
    return mined


def _is_mined(path: Path) -> bool:
    try:
        tasks = tasks_in(path)
        return all(task.proven for task in tasks) and not RunDir(path.parent).exists()
    except InputError:
        return False
