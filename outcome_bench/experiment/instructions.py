"""The instruction files that a run measures: what each task is given, and what a reader must know."""

import logging
from collections.abc import Iterator, Mapping, Sequence

from outcome_bench.agents.external.placement import placed
from outcome_bench.agents.external.program import ProjectFile, program_of
from outcome_bench.base.files import write_atomically
from outcome_bench.base.text import count
from outcome_bench.corpus.agent_files.instruction_file import InstructionFile
from outcome_bench.corpus.agent_files.instructions import Hindsight
from outcome_bench.errors import InputError
from outcome_bench.experiment.resolve import Experiment
from outcome_bench.memory.arm import Arm
from outcome_bench.models.context_window import check_prompt_fits
from outcome_bench.records.tasks import Task

log = logging.getLogger(__name__)


def project_file(experiment: Experiment) -> ProjectFile | None:
    """How the run's agent reads an instruction file from the project, if it does."""
    program = program_of(experiment.design)
    return program.project_file if program else None


def file_for(experiment: Experiment, arm: Arm, task: Task) -> InstructionFile | None:
    if not arm.traits.is_instruction_file:
        return None
    if not (agent_files := experiment.agent_files):
        return arm.file
    if arm.file:
        return agent_files.as_found(arm.file, task)
    way = project_file(experiment)
    return agent_files.instruction_file(task, way.file if way else None)


def check_files(experiment: Experiment, tasks: Sequence[Task]) -> None:
    """Refuse an arm that would give the agent nothing, or more than it can take."""
    for arm in _arms(experiment):
        if not (files := _files(experiment, arm, tasks)):
            raise InputError(
                f"The arm {arm.name} found no CLAUDE.md or AGENTS.md at any checkpoint. Commit "
                "one and give a --rev that has it, or name a file, as in --arms CLAUDE.md,none."
            )
        way = project_file(experiment)
        longest = max((placed(f, way).loaded if way else f.text for f in files.values()), key=len)
        check_prompt_fits(experiment.design, experiment.options.context_tokens, longest, arm.name)


def keep_files(experiment: Experiment, tasks: Sequence[Task]) -> None:
    for arm in _arms(experiment):
        if arm.file:
            write_atomically(experiment.run_dir.instruction_copy(arm.name), arm.file.text)
        for checkpoint, file in _files(experiment, arm, tasks).items():
            if not (arm.file and arm.file.text == file.text):
                write_atomically(
                    experiment.run_dir.instruction_copy(arm.name, checkpoint), file.text
                )
        if arm.file and arm.file.imports:
            log.info("%s imports %s.", arm.name, ", ".join(arm.file.imports))


def file_caveats(experiment: Experiment, tasks: Sequence[Task]) -> Iterator[str]:
    """They are published, so they give counts, and quote neither text nor paths."""
    for arm in _arms(experiment):
        files = _files(experiment, arm, tasks)
        if left_out := {name for file in files.values() for name in file.left_out}:
            log.warning("%s does not import %s.", arm.name, ", ".join(sorted(left_out)))
            yield (
                f"{arm.name} names {count(len(left_out), 'file')} with @ and does not import "
                f"{'it' if len(left_out) == 1 else 'them'}. The file must be in its project, and "
                "the path must have a space on each side and none within."
            )
        yield from _unread(experiment, arm.name, list(files.values()))
        if arm.file:
            yield _age(experiment, arm.name, files, tasks)
    if experiment.agent_files:
        yield from experiment.agent_files.caveats(tasks)
    elif _arms(experiment) and experiment.suite.needs.has_sandboxes:
        yield "This suite hides no instruction file from any arm."
    if _arms(experiment) and experiment.stores:
        yield "A genuine store is taken as it is, and may hold the text of an instruction file."


def _unread(experiment: Experiment, name: str, files: Sequence[InstructionFile]) -> Iterator[str]:
    if not (way := project_file(experiment)):
        return
    agent = experiment.design.agent_name
    if unread := max((placed(file, way).unread_bytes for file in files), default=0):
        yield (
            f"As in any project, {agent} loads only the first {way.max_bytes:,} bytes of {name}, "
            f"and not the other {unread:,}."
        )
    if not way.imports and any(file.imports and way.file not in file.imports for file in files):
        yield f"As in any project, {agent} does not load what {name} imports, but can open it."


def _age(
    experiment: Experiment, name: str, files: Mapping[str, InstructionFile], tasks: Sequence[Task]
) -> str:
    known = experiment.agent_files
    hindsight = [
        known.hindsight(files[t.checkpoint].text, t) if known else Hindsight() for t in tasks
    ]
    if not (exposed := [each for each in hindsight if not each.is_of_its_time]):
        return f"{name} is exactly what the repository had at each checkpoint, so it cannot know the future."
    later = {commit for each in exposed for commit in each.later}
    return (
        f"{name} may have been written after the checkpoint of {len(exposed)} of "
        f"{count(len(tasks), 'task')}, and names {count(len(later), 'commit')} from outside their "
        "past. It was searched for each task's answer, but a hint in other words cannot be seen."
    )


def _arms(experiment: Experiment) -> list[Arm]:
    return [arm for arm in experiment.arms if arm.traits.is_instruction_file]


def _files(experiment: Experiment, arm: Arm, tasks: Sequence[Task]) -> dict[str, InstructionFile]:
    """By checkpoint, where there is one."""
    return {task.checkpoint: file for task in tasks if (file := file_for(experiment, arm, task))}
