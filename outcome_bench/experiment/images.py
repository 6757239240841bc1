"""Keeps a task's solution out of the images that its agents work in.

An agent, a plugin or an installer may bring a later release of the project with it. A copy that
nothing needs is removed, in every arm. Any other copy rules the task out.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from outcome_bench.base.files import cache
from outcome_bench.base.progress import track
from outcome_bench.base.record import Record, digest
from outcome_bench.base.text import count
from outcome_bench.errors import Fault, InputError, Stopped
from outcome_bench.experiment.experiment import Experiment
from outcome_bench.records.tasks import Task
from outcome_bench.runner.services import sandboxes
from outcome_bench.sandbox import spare
from outcome_bench.sandbox.packages import Packages
from outcome_bench.sandbox.protocol import Sandboxes, SandboxSpec
from outcome_bench.store.run_dir import read_json, write_json
from outcome_bench.suites.parts import ChangesCode

log = logging.getLogger(__name__)

_VERSION = 1
"""Raise this when the search changes, so that what it found before is not used."""


class _Found(Record):
    paths: tuple[str, ...]


class Screening(NamedTuple):
    tasks: Sequence[Task]
    copies: Mapping[str, Sequence[str]]
    """By task, the files that hold its solution."""

    def usable(self) -> list[Task]:
        """The tasks that no image gives away."""
        if len(held := self._held) == len(self.tasks) > 0:
            raise self._refusal("No task is left. Use another agent, plugin or repository.")
        for caveat in self.caveats():
            log.warning("%s", caveat)
        return [task for task in self.tasks if task.id not in held]

    def caveats(self) -> Iterator[str]:
        if held := self._held:
            yield f"Left out {len(held)} of {count(len(self.tasks), 'task')}. {self._explained()}"

    def removals(self, kept: Sequence[Task]) -> dict[str, Packages]:
        names = [task.id for task in kept if task.id in self.copies]
        if self._held.keys() & names:
            raise self._refusal("The image has changed since the run began. Start a new run.")
        return {
            name: spare.without(filter(None, map(spare.folder_of, self.copies[name])))
            for name in names
        }

    @property
    def _held(self) -> dict[str, str]:
        """By task, a copy that cannot be removed."""
        return {
            task: path
            for task, paths in self.copies.items()
            for path in reversed(paths)
            if not spare.folder_of(path)
        }

    def _explained(self) -> str:
        (task, path), *rest = self._held.items()
        others = f", and those of {count(len(rest), 'other task')}" if rest else ""
        return (
            f"The agent's image has the solution of {task}, in {path}{others}. "
            "A program there may need that file, so it cannot be removed."
        )

    def _refusal(self, advice: str) -> InputError:
        return InputError(f"{self._explained()} {advice}")


def screened(experiment: Experiment, tasks: Sequence[Task]) -> Screening:
    return Screening(tasks, _copies(experiment, tasks))


def _copies(experiment: Experiment, tasks: Sequence[Task]) -> dict[str, list[str]]:
    if not (isinstance(suite := experiment.suite, ChangesCode) and experiment.design.containers):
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
            _search(suite, boxes, places[image], wanted)
    for (name, _), file in files.items():
        for path in read_json(file, _Found).paths:
            copies[name].append(path)
    return copies


def _search(
    suite: ChangesCode, boxes: Sandboxes, place: SandboxSpec, wanted: Sequence[tuple[Task, Path]]
) -> None:
    try:
        with boxes.open(place) as box, track("Searching an image", len(wanted)) as advance:
            for task, file in wanted:
                paths = sorted(set(suite.copies_of_the_key(task, box)))
                write_json(file, _Found(paths=tuple(paths)))
                advance()
    except Fault as fault:
        raise Stopped(f"Could not search the agent's image: {fault}. Repeat the command.") from None


def _remembered(file: Path) -> _Found | None:
    with suppress(InputError):  # It is missing, or damaged.
        return read_json(file, _Found)
    return None


def _places(experiment: Experiment, task: Task) -> list[SandboxSpec]:
    """Each image that an arm has for this task, with no checkout in it."""
    asked, kept = experiment.suite.sandbox(task), ("image", "dockerfile", "layers", "dependencies")
    places: list[SandboxSpec] = []
    wanted = (s.workplace(experiment.sandbox(s, task, asked)) for s in experiment.setups)
    for place in filter(None, wanted):
        bare = SandboxSpec.empty().replace(**{name: getattr(place, name) for name in kept})
        places += [bare] * (bare not in places)
    return places


def _sandboxes(experiment: Experiment) -> AbstractContextManager[Sandboxes]:
    if not experiment.start.scheduler:
        return sandboxes(experiment.design, 1)
    from outcome_bench.runner.executors.dask.remote import sandboxes_of_workers

    return sandboxes_of_workers(experiment.start.scheduler, experiment.design)
