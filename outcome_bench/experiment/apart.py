"""Tasks that a run tries and reports, but leaves out of its verdict, as they cannot test an arm."""

from collections import Counter
from collections.abc import Iterator, Sequence

from outcome_bench.analysis.sufficiency import FEWEST_CLUSTERS
from outcome_bench.base.text import count
from outcome_bench.corpus.agent_files.instruction_file import InstructionFile
from outcome_bench.experiment.instructions import file_for
from outcome_bench.experiment.resolve import Experiment
from outcome_bench.records.tasks import Task
from outcome_bench.suites.scoring.typed_fields import keys_in


def why_apart(experiment: Experiment, task: Task) -> str | None:
    for arm in experiment.arms if experiment.design.hides_setup else ():
        file = file_for(experiment, arm, task)
        if arm.traits.is_instruction_file and not file:
            return f"{arm.name} has no file at the checkpoint"
        if arm.file and file and _holds_the_answer(experiment, file, task):
            return f"{arm.name} already holds the answer"
    return experiment.suite.why_apart(task)


def marked(experiment: Experiment, task: Task) -> Task:
    return task.replace(apart=True) if why_apart(experiment, task) else task


def _holds_the_answer(experiment: Experiment, file: InstructionFile, task: Task) -> bool:
    """A file that the repository had at the checkpoint is the past, and may hold what it likes."""
    if experiment.suite.hindsight(file.text, task).is_of_its_time:
        return False
    text = "\n".join(text for path, text in file.files.items() if path not in file.committed)
    return bool(keys_in(text, task)) or experiment.suite.hindsight(text, task).holds_answer


def apart_caveats(experiment: Experiment, tasks: Sequence[Task]) -> Iterator[str]:
    for why, number in _reasons(experiment, tasks).items():
        yield f"Left out of the verdict: {number} of {count(len(tasks), 'task')}, because {why}."


def too_little_left(experiment: Experiment, tasks: Sequence[Task]) -> Iterator[str]:
    """A run that would be too small for a verdict anyway needs only one task to count."""
    meant = [task for task in tasks if task.family not in experiment.suite.families_apart] or tasks
    left = {task.cluster for task in meant if not why_apart(experiment, task)}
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
        f"{lack}, because {' or '.join(_reasons(experiment, meant))}. Choose other tasks, "
        "or give each the committed file of its own time, with --arms instructions,none."
    )


def _reasons(experiment: Experiment, tasks: Sequence[Task]) -> Counter[str]:
    return Counter(filter(None, (why_apart(experiment, task) for task in tasks)))
