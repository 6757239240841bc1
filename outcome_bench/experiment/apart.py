"""Tasks that a run tries and reports, but leaves out of its verdict, as they cannot test an arm."""

from outcome_bench.corpus.agent_files.instruction_file import InstructionFile
from outcome_bench.experiment.instructions import file_for
from outcome_bench.experiment.resolve import Experiment
from outcome_bench.records.tasks import Task
from outcome_bench.suites.parts import ChangesCode
from outcome_bench.suites.repositories.suite import OnRepositories
from outcome_bench.suites.scoring.typed_fields import keys_in


def why_apart(experiment: Experiment, task: Task) -> str | None:
    for arm in experiment.arms if experiment.design.hides_setup else ():
        file = file_for(experiment, arm, task)
        if arm.traits.is_instruction_file and not file:
            return f"{arm.name} has no file at the checkpoint"
        if arm.file and file and _holds_the_answer(experiment, file, task):
            return f"{arm.name} already holds the answer"
    suite = experiment.suite
    return suite.repositories.why_apart(task) if isinstance(suite, OnRepositories) else None


def _holds_the_answer(experiment: Experiment, file: InstructionFile, task: Task) -> bool:
    """A file that the repository had at the checkpoint is the past, and may hold what it likes."""
    suite, agent_files = experiment.suite, experiment.agent_files
    if agent_files and agent_files.hindsight(file.text, task).is_of_its_time:
        return False
    text = "\n".join(text for path, text in file.files.items() if path not in file.committed)
    if isinstance(suite, ChangesCode):
        return suite.holds_solution(text, task)
    return bool(keys_in(text, task))
