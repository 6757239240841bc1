"""Creates a run directory, or checks that an existing one holds the same run."""

import logging
import re
from collections.abc import Mapping
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from outcome_bench.analysis.setups import has_dollars
from outcome_bench.base.files import file_sha256, write_atomically
from outcome_bench.experiment.attaching import keep_instructions
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.experiment.experiment import Experiment
from outcome_bench.experiment.looking import planned_looks
from outcome_bench.experiment.prepare import caveats
from outcome_bench.records import RULES
from outcome_bench.store.manifest import Manifest, Typed
from outcome_bench.store.run_dir import as_lines, tasks_sha256

log = logging.getLogger(__name__)

_HASHED = {
    "task_file": "--tasks",
    "transcripts": "--transcripts",
    "data": "--data, --packs, --statements or --conventions",
    "hidden": "where the instruction files are",
    "fresh_from.used": "--fresh-from",
}


def open_run(experiment: Experiment, anew: Chosen, stack: ExitStack) -> Chosen:
    """Lock the run directory, and return its frozen tasks. A new one is created with those `anew`."""
    run_dir = experiment.run_dir
    if not run_dir.exists():
        _ = anew.as_stored  # Mining comes first, so that bad input leaves no folder behind.
        if experiment.design.registration.looks:
            planned_looks(experiment.design, anew.tasks)
    stack.enter_context(run_dir.writing())
    if run_dir.exists():
        manifest = run_dir.manifest()
        differences = manifest.design.differences(experiment.design)
        if not differences:
            _restore_tasks(experiment, manifest, anew)
            run_dir.mend()
            keep_instructions(experiment, tasks := run_dir.tasks())
            return Chosen(experiment, tasks)
        if manifest.frozen or run_dir.trials() or run_dir.packs():
            raise experiment.refusal(_described(run_dir.path, differences))
    run_dir.create(_manifest(experiment, anew), anew.as_stored)
    keep_instructions(experiment, anew.as_stored)
    return anew


def _described(run: Path, differences: Mapping[str, tuple[object, object]]) -> str:
    # Limits and tools follow from these, and may then differ in every arm.
    for own in filter(None, (re.match(r"arms\.(.+?)\.(model|agent)\b", n) for n in differences)):
        return f"{run} holds a run from before a change to the {own[2]} of the arm {own[1]}."
    name, values = next(iter(differences.items()))
    if changed := re.fullmatch(r"arms\.(.+)\.sha256", name):
        return f"{run} holds a run from before a change to the arm file of {changed[1]}, or an attachment."
    if changed := re.fullmatch(r"(?:arms\..+?\.)?program\.?(.*)", name):
        return f"{run} holds a run from before a change to the agent's file ({changed[1]})."
    if changed := re.fullmatch(r"arms\.(.+)\.file_sha256", name):
        return f"{run} holds a run from before a change to the text of {changed[1]}."
    if name == "registration.looks":
        return f"{run} holds a run that was registered with --looks {values[0] or 1}. Give that to resume it."
    if name in _HASHED:
        return f"{run} holds a run from before a change to {_HASHED[name]}."
    advice = "Give that commit with --rev" if name.endswith(".commit") else "Repeat its command"
    return f"{run} holds a run whose {name} is {values[0]!r}, not {values[1]!r}. {advice} to resume it."


def _restore_tasks(experiment: Experiment, manifest: Manifest, anew: Chosen) -> None:
    """Lost tasks can be made again, if they come out the same."""
    path = experiment.run_dir.tasks_path
    if path.is_file() and file_sha256(path) == manifest.tasks_sha256:
        return
    if len(experiment.run_dir.tasks()) >= manifest.tasks:
        # Earlier rules mined other tasks, so to delete those would be to lose them.
        remedy = ", or delete it to have it made again" if manifest.design.rules == RULES else ""
        raise experiment.refusal(f"{path} was edited. Restore it{remedy}.")
    if tasks_sha256(tasks := anew.as_stored) != manifest.tasks_sha256:
        raise experiment.refusal(
            f"{path} is damaged, and cannot be made again. Restore it from a copy."
        )
    log.warning("%s was lost or damaged. Made it again.", path)
    write_atomically(path, as_lines(tasks))


def _manifest(experiment: Experiment, chosen: Chosen) -> Manifest:
    design, tasks = experiment.design, chosen.as_stored
    asked = {
        (task.corpus, task.checkpoint): task.checkpoint_time or datetime.now(UTC) for task in tasks
    }
    stages = [
        (s.corpus, s.checkpoint) for timeline in experiment.suite.timelines(tasks) for s in timeline
    ]
    in_order = dict.fromkeys([*stages, *sorted(asked, key=asked.__getitem__)])
    return Manifest(
        fingerprint=design.fingerprint,
        created=datetime.now(UTC),
        design=design,
        checks=experiment.checks,
        compares_cost=has_dollars(design) or None,
        tasks=len(tasks),
        tasks_sha256=tasks_sha256(tasks),
        looks=planned_looks(design, chosen.tasks),
        hand_written=sum(not task.proven for task in tasks) if design.task_file else 0,
        checkpoints=tuple(checkpoint for checkpoint in in_order if checkpoint in asked),
        caveats=(*caveats(experiment), *chosen.caveats()),
        command=experiment.command.public,
        typed=Typed(command=experiment.command.kept, folder=str(Path.cwd())),
        rev=experiment.start.rev,
        repositories=experiment.repositories,
    )
