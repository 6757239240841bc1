"""Keeps a task's solution out of the images that its agents work in.

An agent, a plugin or an installer may bring a later release of the project with it. A copy that
nothing needs is removed, in every arm. Any other copy rules the task out.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from outcome_bench.base.files import cache
from outcome_bench.base.progress import track
from outcome_bench.base.record import Record, digest
from outcome_bench.base.text import count
from outcome_bench.errors import Fault, InputError, Stopped
from outcome_bench.experiment.resolve import Experiment
from outcome_bench.memory.plugins.parts import layers_by_arm
from outcome_bench.records.tasks import Task
from outcome_bench.runner.services import sandboxes, workplace_of
from outcome_bench.sandbox import spare
from outcome_bench.sandbox.packages import Packages
from outcome_bench.sandbox.protocol import Sandboxes, SandboxSpec
from outcome_bench.store.run_dir import read_json, write_json

log = logging.getLogger(__name__)

_VERSION = 1
"""Raise this when the search changes, so that what it found before is not used."""


class _Found(Record):
    paths: tuple[str, ...]


def remaining(experiment: Experiment, tasks: Sequence[Task]) -> list[Task]:
    """The tasks that no image gives away."""
    held = _ruled_out(experiment, tasks)
    return [task for task in tasks if task.id not in held]


def usable(experiment: Experiment, tasks: Sequence[Task]) -> tuple[Sequence[Task], list[str]]:
    """The same, and what a report must say of the others."""
    if not (held := _ruled_out(experiment, tasks)):
        return tasks, []
    said = f"Left out {len(held)} of {count(len(tasks), 'task')}. {_explained(held)}"
    log.warning("%s", said)
    return [task for task in tasks if task.id not in held], [said]


def _ruled_out(experiment: Experiment, tasks: Sequence[Task]) -> dict[str, str]:
    held = _held(_copies(experiment, tasks))
    if held and len(held) == len(tasks):
        raise _refusal(held, "No task is left. Use another agent, plugin or repository.")
    return held


def removals(experiment: Experiment, tasks: Sequence[Task]) -> dict[str, Packages]:
    """By task, the layer that takes the copies of its solution out of the image."""
    copies = _copies(experiment, tasks)
    if held := _held(copies):
        raise _refusal(held, "The image has changed since the run began. Start a new run.")
    return {
        task: spare.without(filter(None, map(spare.folder_of, paths)))
        for task, paths in copies.items()
    }


def _held(copies: dict[str, list[str]]) -> dict[str, str]:
    """By task, a copy that cannot be removed."""
    return {
        task: path
        for task, paths in copies.items()
        for path in reversed(paths)
        if not spare.folder_of(path)
    }


def _explained(held: dict[str, str]) -> str:
    task, path = next(iter(held.items()))
    others = f", and those of {count(len(held) - 1, 'other task')}" if len(held) > 1 else ""
    return (
        f"The agent's image has the solution of {task}, in {path}{others}. "
        "A program there may need that file, so it cannot be removed."
    )


def _refusal(held: dict[str, str], advice: str) -> InputError:
    return InputError(f"{_explained(held)} {advice}")


def _copies(experiment: Experiment, tasks: Sequence[Task]) -> dict[str, list[str]]:
    if not (experiment.suite.runs_project_code and experiment.design.containers):
        return {}
    copies = defaultdict(list)
    with _sandboxes(experiment) as boxes:
        places: dict[str, SandboxSpec] = {}
        files: dict[tuple[str, str], Path] = {}
        unsearched = defaultdict(list)
        for task in tasks:
            for place in _places(experiment, task):
                places[image := boxes.image(place)] = place
                name = digest(_VERSION, image, task.checkpoint, task.key)[:32]
                files[task.id, image] = file = cache("searches") / f"{name}.json"
                if _remembered(file) is None:
                    unsearched[image].append((task, file))
        for image, wanted in unsearched.items():
            _search(experiment, boxes, places[image], wanted)
    for (name, _), file in files.items():
        for path in read_json(file, _Found).paths:
            copies[name].append(path)
    return copies


def _search(
    experiment: Experiment,
    boxes: Sandboxes,
    place: SandboxSpec,
    wanted: Sequence[tuple[Task, Path]],
) -> None:
    try:
        with boxes.open(place) as box, track("Searching an image", len(wanted)) as advance:
            for task, file in wanted:
                paths = sorted(set(experiment.suite.copies_of_the_key(task, box)))
                write_json(file, _Found(paths=tuple(paths)))
                advance()
    except Fault as fault:
        raise Stopped(f"Could not search the agent's image: {fault}. Repeat the command.") from None


def _remembered(file: Path) -> _Found | None:
    with suppress(InputError):  # It is missing, or damaged.
        return read_json(file, _Found)
    return None


def _places(experiment: Experiment, task: Task) -> Iterator[SandboxSpec]:
    """Each image that an arm has for this task, with no checkout in it."""
    place = workplace_of(experiment.design, experiment.suite.sandbox(task))
    image = place.model_dump(include={"image", "dockerfile"})
    for layers in dict.fromkeys(layers_by_arm(experiment.arms).values()):
        yield SandboxSpec.empty().replace(
            **image, layers=place.layers + layers, dependencies=place.dependencies
        )


def _sandboxes(experiment: Experiment) -> AbstractContextManager[Sandboxes]:
    if not experiment.options.scheduler:
        return sandboxes(experiment.design, 1)
    from outcome_bench.runner.executors.dask.remote import sandboxes_of_workers

    return sandboxes_of_workers(experiment.options.scheduler, experiment.design)
