"""What a run checks, keeps and says of its arms' attachments, given its tasks."""

from collections.abc import Iterator, Sequence

from outcome_bench.base.files import write_atomically
from outcome_bench.experiment.experiment import Experiment
from outcome_bench.models.context_window import check_prompt_fits
from outcome_bench.records import Task
from outcome_bench.setup.placing import instructions_in
from outcome_bench.setup.setup import Setup


def reviewed(experiment: Experiment, tasks: Sequence[Task]) -> list[str]:
    """What a reader must know. Refuses an arm that gives nothing, or more than its model can take."""
    caveats = list(dict.fromkeys(_reviews(experiment, tasks)))
    for setup in experiment.setups:
        if longest := max(_instructions(experiment, setup, tasks).values(), key=len, default=""):
            with setup.arm.overrides.explaining(arm := setup.arm.name):
                check_prompt_fits(setup.model, setup.limits, setup.context_tokens, longest, arm)
    needs_hiding = any(arm.needs_hiding for arm in experiment.arms)
    if experiment.agent_files:
        caveats += experiment.agent_files.caveats(tasks)
    elif needs_hiding and experiment.suite.needs.has_sandboxes:
        caveats.append("This suite hides no instruction file from any arm.")
    if needs_hiding and experiment.stores:
        caveats.append(
            "A genuine store is taken as it is, and may hold the text of an instruction file."
        )
    return caveats


def keep_instructions(experiment: Experiment, tasks: Sequence[Task]) -> None:
    """The user's own text, and what was given at a checkpoint if that is another."""
    for setup in experiment.setups:
        arm, copy = setup.arm, experiment.run_dir.instruction_copy
        if arm.text:
            write_atomically(copy(arm.name), arm.text)
        for checkpoint, text in _instructions(experiment, setup, tasks).items():
            if text and text != arm.text:
                write_atomically(copy(arm.name, checkpoint), text)


def _reviews(experiment: Experiment, tasks: Sequence[Task]) -> Iterator[str]:
    """Arms that begin alike are reviewed once, as far as they are alike."""
    done = []
    for setup in experiment.setups:
        for place, attachment in enumerate(setup.arm.attachments):
            if (case := (setup.agent, setup.arm.attachments[: place + 1])) not in done:
                done.append(case)
                sites = [experiment.placements(setup, task)[place].site for task in tasks]
                yield from attachment.review(sites)


def _instructions(experiment: Experiment, setup: Setup, tasks: Sequence[Task]) -> dict[str, str]:
    """By checkpoint."""
    return {task.checkpoint: instructions_in(experiment.placed(setup, task)) for task in tasks}
