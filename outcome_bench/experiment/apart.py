"""Tasks that a run tries and reports, but leaves out of its verdict, as they cannot test an arm."""

from outcome_bench.experiment.experiment import Experiment
from outcome_bench.records import Task
from outcome_bench.suites.parts import ChangesCode
from outcome_bench.suites.protocol import Suite
from outcome_bench.suites.repositories.suite import OnRepositories
from outcome_bench.suites.scoring.typed_fields import keys_in


def why_apart(experiment: Experiment, task: Task) -> str | None:
    suite = experiment.suite
    for setup in experiment.setups if experiment.design.hides_setup else ():
        for attachment, _, placed in experiment.placements(setup, task):
            if placed.is_absent:
                return f"{attachment.name} has no file at the checkpoint"
            if placed.undated and _holds_the_answer(suite, placed.undated, task):
                return f"{attachment.name} already holds the answer"
    return suite.repositories.why_apart(task) if isinstance(suite, OnRepositories) else None


def _holds_the_answer(suite: Suite, text: str, task: Task) -> bool:
    if isinstance(suite, ChangesCode):
        return suite.holds_solution(text, task)
    return bool(keys_in(text, task))
