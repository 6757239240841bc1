"""`mine`: write tasks to a file."""

from pathlib import Path

from outcome_bench.errors import InputError, again_after_damage
from outcome_bench.experiment.options import Options
from outcome_bench.files import write_atomically
from outcome_bench.store.run_dir import RunDir, as_lines
from outcome_bench.suites.git import corpora, mining
from outcome_bench.suites.git.families import family_named, family_names
from outcome_bench.suites.git.mining import Mined
from outcome_bench.suites.git.suite import require_tasks
from outcome_bench.suites.task_file import read_tasks
from outcome_bench.suites.task_sets import chosen_task_set, task_source


@again_after_damage
def mine(options: Options, *, everything: bool = False) -> Mined:
    """Mine tasks, and write them to `options.out` if that is given.

    With `everything`, all that can be proven, in every family unless some are named.
    """
    if everything and options.limit:
        raise InputError("Give --limit or --all, not both.")
    if options.out and options.out.is_dir():
        raise InputError(f"{options.out} is a folder. Give --out a file, such as tasks.jsonl.")
    if (
        options.out
        and options.out.is_file()
        and options.out.stat().st_size
        and not _is_mined(options.out)
    ):
        raise InputError(
            f"{options.out} holds something that mining would not bring back. Choose another --out."
        )
    task_set = chosen_task_set(options, task_source(options, "standard"))
    if not (options.tasks or options.checkpoints):
        task_set = task_set.replace(checkpoints=1)
    if everything:
        families = (
            task_set.families
            if options.tasks or options.families
            else tuple(name for name in family_names() if not family_named(name).needs_suite)
        )
        task_set = task_set.replace(count=None, families=families)
    corpora.check_families(task_set)
    with corpora.opened(corpora.find_places(options)) as sources:
        mined = mining.mine(list(sources.values()), task_set, options.since)
        require_tasks(mined, list(sources.values()))
    if options.out:
        write_atomically(options.out, as_lines(mined.tasks))
    return mined


def _is_mined(path: Path) -> bool:
    try:
        return all(task.proven for task in read_tasks(path)) and not RunDir(path.parent).exists()
    except InputError:
        return False
