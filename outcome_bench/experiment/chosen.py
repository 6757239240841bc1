"""A run's tasks, and what is worked out about them once for each start."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from outcome_bench.analysis.sufficiency import FEWEST_CLUSTERS
from outcome_bench.base.text import count
from outcome_bench.experiment import images
from outcome_bench.experiment.apart import why_apart
from outcome_bench.experiment.attaching import reviewed
from outcome_bench.experiment.experiment import Experiment
from outcome_bench.records import Task
from outcome_bench.sandbox.packages import Packages
from outcome_bench.suites.parts import Handoff, HandsOver


class Chosen:
    """Nothing is worked out until it is asked for, so a finished run mines and searches nothing."""

    def __init__(self, experiment: Experiment, stored: Sequence[Task] = ()) -> None:
        """`stored` are those of a run that has begun. Without them, the suite finds some."""
        self._experiment, self._stored = experiment, stored

    @cached_property
    def as_stored(self) -> Sequence[Task]:
        """Without marks: which tasks are set apart depends on the arms, and not on the tasks."""
        return self._stored or self._screening.usable()

    @cached_property
    def tasks(self) -> list[Task]:
        """Each is marked if it is set apart."""
        return [t.replace(apart=True) if t.id in self.why_apart else t for t in self.as_stored]

    @cached_property
    def why_apart(self) -> dict[str, str]:
        """By task, for those that this run sets apart."""
        found = ((task.id, why_apart(self._experiment, task)) for task in self.as_stored)
        return {task: why for task, why in found if why}

    @cached_property
    def removals(self) -> dict[str, Packages]:
        """By task, the layer that takes the copies of its solution out of the image."""
        return self._screening.removals(self.as_stored)

    @cached_property
    def handoffs(self) -> dict[str, Handoff]:
        suite = self._experiment.suite
        return {t.id: suite.handoff(t) for t in self.tasks} if isinstance(suite, HandsOver) else {}

    def caveats(self) -> Iterator[str]:
        tasks = self.as_stored
        is_all = len(tasks) == len(self._found)
        yield from self._review if is_all else reviewed(self._experiment, tasks)
        for why, number in Counter(self.why_apart.values()).items():
            yield f"Left out of the verdict: {number} of {count(len(tasks), 'task')}, because {why}."
        yield from self._experiment.suite.task_caveats(tasks)
        yield from self._screening.caveats()

    def too_little_left(self) -> Iterator[str]:
        """A run that would be too small for a verdict anyway needs only one task to count."""
        meant = [task for task in self.as_stored if not task.apart] or self.as_stored
        left = {task.cluster for task in meant if task.id not in self.why_apart}
        if not left:
            lack = "No task is left for a verdict"
        elif len(left) < FEWEST_CLUSTERS <= len({task.cluster for task in meant}):
            lack = (
                f"A verdict needs {FEWEST_CLUSTERS} unrelated tasks or groups of tasks (clusters), "
                f"and the run is left with {len(left)}"
            )
        else:
            return
        yield (
            f"{lack}, because {' or '.join(dict.fromkeys(self.why_apart.values()))}. Choose other "
            "tasks, or give each the committed file of its own time, with --arms instructions,none."
        )

    @cached_property
    def _found(self) -> Sequence[Task]:
        if self._stored:
            return self._stored
        found, used = self._experiment.suite.tasks(), self._experiment.used
        return used.fresh(found) if used else found

    @cached_property
    def _review(self) -> list[str]:
        return reviewed(self._experiment, self._found)

    @cached_property
    def _screening(self) -> images.Screening:
        _ = self._review  # An arm is refused before any image is built.
        return images.screened(self._experiment, self._found)
