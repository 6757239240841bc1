"""The instruction files that a run measures: what each task is given, and what a reader must know."""

import logging
from collections.abc import Iterator, Sequence

from outcome_bench.errors import InputError
from outcome_bench.experiment.resolve import Setup
from outcome_bench.files import write_atomically
from outcome_bench.memory.arm import Arm
from outcome_bench.memory.instruction_file import InstructionFile
from outcome_bench.models.context_window import check_prompt_fits
from outcome_bench.records import Task
from outcome_bench.suites.scoring import keys_in
from outcome_bench.text import count, whole

log = logging.getLogger(__name__)


def file_for(setup: Setup, arm: Arm, task: Task) -> InstructionFile | None:
    if not arm.traits.is_instruction_file:
        return None
    return arm.file or setup.suite.instruction_file(task)


def check_files(setup: Setup, tasks: Sequence[Task]) -> None:
    """Refuse an arm that would give the agent nothing, or more than it can take."""
    for arm in _arms(setup):
        if not (files := _files(setup, arm, tasks)):
            raise InputError(
                f"The arm {arm.name} found no CLAUDE.md or AGENTS.md at any checkpoint. Commit "
                "one and give a --rev that has it, or name a file, as in --arms CLAUDE.md,none."
            )
        longest = max((file.text for file in files.values()), key=len)
        check_prompt_fits(setup.design, setup.options.context_tokens, longest, arm.name)


def keep_files(setup: Setup, tasks: Sequence[Task]) -> None:
    for arm in _arms(setup):
        for checkpoint, file in _files(setup, arm, tasks).items():
            path = setup.run_dir.instruction_copy(arm.name, None if arm.file else checkpoint)
            write_atomically(path, file.text)
        if arm.file and arm.file.imports:
            log.info("%s imports %s.", arm.name, ", ".join(arm.file.imports))


def file_caveats(setup: Setup, tasks: Sequence[Task]) -> Iterator[str]:
    """They are published, so they give counts, and quote neither text nor paths."""
    for arm in _arms(setup):
        files = _files(setup, arm, tasks)
        if left_out := {name for file in files.values() for name in file.left_out}:
            log.warning("%s: could not import %s.", arm.name, ", ".join(sorted(left_out)))
            yield (
                f"{arm.name} ran without {count(len(left_out), 'file')} that it imports: missing, "
                "outside its project, or a dotfile."
            )
        if arm.file:
            yield _leaks(setup, arm.name, arm.file.text, tasks)
        elif without := [task for task in tasks if task.checkpoint not in files]:
            checkpoints = len({task.checkpoint for task in tasks})
            yield (
                f"{arm.name} had no file at {checkpoints - len(files)} of {checkpoints} checkpoints, "
                f"so on {len(without)} of {len(tasks)} tasks it was no different from no memory."
            )
    if _arms(setup):
        yield from setup.suite.hiding_caveats(tasks)
        if setup.stores:
            yield "A genuine store is taken as it is, and may hold the text of an instruction file."


def _leaks(setup: Setup, name: str, text: str, tasks: Sequence[Task]) -> str:
    hindsight = {task.id: setup.suite.hindsight(text, task) for task in tasks}
    if not (exposed := [task for task in tasks if not hindsight[task.id].is_of_its_time]):
        return f"{name} is exactly what the repository had at each checkpoint, so it cannot know the future."
    named = [task for task in exposed if whole(task.subject.name).search(text)]
    keyed = [task for task in exposed if keys_in(text, task)]
    later = {commit for task in exposed for commit in hindsight[task.id].later}
    return (
        f"{name} may have been written after the checkpoint of {len(exposed)} of "
        f"{count(len(tasks), 'task')}, and so may know the future. Of those, it holds a key of "
        f"{len(keyed)} and names the subject of {len(named)}. It names "
        f"{count(len(later), 'commit')} from outside their past. A leak in other words cannot be seen."
    )


def _arms(setup: Setup) -> list[Arm]:
    return [arm for arm in setup.arms if arm.traits.is_instruction_file]


def _files(setup: Setup, arm: Arm, tasks: Sequence[Task]) -> dict[str, InstructionFile]:
    """By checkpoint, where there is one."""
    return {task.checkpoint: file for task in tasks if (file := file_for(setup, arm, task))}
