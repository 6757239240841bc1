"""What follows an ablation: a trimmed copy in its run's folder, and the command that tests that."""

import logging
import shlex
from pathlib import Path

from outcome_bench.base import catalog
from outcome_bench.corpus.history.git import without_credentials
from outcome_bench.experiment.ablating import subject_of
from outcome_bench.experiment.experiment import Experiment
from outcome_bench.experiment.fresh import Used, fresh_ones
from outcome_bench.experiment.options import Options
from outcome_bench.records.ablation import Trimmed
from outcome_bench.results.reporting import report
from outcome_bench.setup.loading import load_arm
from outcome_bench.setup.spelling import parts_in
from outcome_bench.store.run_dir import write_json
from outcome_bench.suites.registry import tasks_in

log = logging.getLogger(__name__)


def trim(experiment: Experiment, options: Options) -> None:
    """A copy that the user may have edited stays, unless lost trials have since changed a verdict."""
    run, setup = experiment.run_dir, experiment.setups[0]
    found = report(run.path).ablation
    if not (found and any(each.advice for each in found.sections)):
        return
    folder, staying = run.trimmed_folder, found.staying
    if folder.exists() and not found.trimmed:
        log.info("Moved the earlier %s to %s.", folder, run.set_aside(folder))
    whole = parts_in(next(entry for entry in options.arms if load_arm(entry).attachments))
    path, arms = None, ("+".join(whole), "+".join(whole[1:]) or "none")
    if 0 < len(staying) < len(found.sections):
        trimmed = subject_of(setup.arm).only(staying, setup.agent)
        if not folder.exists():
            trimmed.save(folder)
        path = str(trimmed.path_under(folder))
        arms = "trimmed=" + "+".join([str(trimmed.arm_under(folder)), *whole[1:]]), arms[0]
    after, is_used_up = _on_fresh_tasks(experiment, options.replace(arms=arms, ablate=False))
    command = shlex.join(map(without_credentials, ("outcome-bench", "run", *after.arguments())))
    write_json(
        run.trimmed_path,
        Trimmed(
            sections=staying,
            path=path,
            command=command,
            is_used_up=is_used_up,
            folder=str(Path.cwd()),
        ),
    )


def _on_fresh_tasks(experiment: Experiment, options: Options) -> tuple[Options, bool]:
    """And whether there seem to be none. Where a file of mined tasks ends, mining goes on."""
    design, runs = experiment.design, (*options.fresh_from, str(experiment.run_dir.path))
    options = options.replace(fresh_from=runs, out=None, pilot=None)
    used, asked = Used.of(runs, options.limit), design.task_set.count
    if not design.task_file:
        return options, not asked or len(used.tasks) < asked
    if fresh_ones(used.spec, tasks_in(Path(options.tasks or ""))):
        return options, False
    if not all(task.proven for task in used.tasks):
        return options, True
    if not (options.repo or options.corpus):  # The file's tasks may have said where they are.
        places = experiment.repositories
        pinned = places.keys() <= catalog.entries("corpora").keys()
        options = options.replace(corpus=tuple(f"{n}={p}" for n, p in places.items() if pinned))
    return options.replace(tasks=None), False
