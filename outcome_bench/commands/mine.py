"""`mine`: write tasks to a file."""

from dataclasses import replace
from pathlib import Path

from outcome_bench.base.files import write_atomically
from outcome_bench.errors import InputError, again_after_damage
from outcome_bench.experiment.options import Options
from outcome_bench.store.run_dir import RunDir, as_lines
from outcome_bench.suites.parts import Mined, MinesTasks, RewritesTasks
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
        mined = _rewritten(suite, options, everything=everything)
    else:
        mined = suite.mine(options, everything=everything)
    if out:
        write_atomically(out, as_lines(mined.tasks))
    return mined


def _rewritten(suite: type[MinesTasks], options: Options, *, everything: bool) -> Mined:
    from outcome_bench.commands import rewriting
    from outcome_bench.experiment.settings import model_spec

    if not issubclass(suite, RewritesTasks):
        raise InputError(f"--rewrite is not for the {options.suite} suite. Leave it out.")
    writer, caps = model_spec(options), (options.max_cost, options.max_tokens)
    if writer.traits.is_script or "model" not in options.model_fields_set:
        raise InputError("--rewrite needs a model to write. Give --model PROVIDER/NAME.")
    rewriting.require_able(writer, *caps)
    found = suite.mine(options, everything=everything)
    return replace(found, tasks=tuple(rewriting.rewritten(found.tasks, suite, writer, *caps)))


def _is_mined(path: Path) -> bool:
    try:
        tasks = tasks_in(path)
        return all(task.proven for task in tasks) and not RunDir(path.parent).exists()
    except InputError:
        return False
