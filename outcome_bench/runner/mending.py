"""Brings each life's folder and the journal into agreement, before a run goes on."""

import logging
from collections.abc import Sequence

from outcome_bench.base.text import count
from outcome_bench.memory.sources.experience import Experience
from outcome_bench.memory.sources.states import States
from outcome_bench.memory.sources.stretches import stretches
from outcome_bench.records import Design, Slot, Task
from outcome_bench.store.run_dir import RunDir

log = logging.getLogger(__name__)


def mend_lives(run: RunDir, design: Design, tasks: Sequence[Task]) -> None:
    assert design.life
    scored = {trial.slot for trial in run.trials() if trial.correct is not None}
    living = [arm.name for arm in design.arms if arm.label == Experience.label]
    for corpus, number, own in stretches(tasks, design.life.steps):
        for arm in living:
            for repeat in range(design.task_set.repeats):
                states = States(run.life_path(arm, corpus, number, repeat), len(own))
                _mend(run, states, [(task.id, arm, repeat) for task in own], scored)


def _mend(run: RunDir, states: States, slots: Sequence[Slot], scored: set[Slot]) -> None:
    """A state that no line accounts for is never removed, since it may be the only one."""
    step = next((at for at, slot in enumerate(slots) if slot not in scored), len(slots))
    ahead = states.from_step(step)
    has_moved_on = bool(step and ahead and not states.after(step - 1).exists())
    if has_moved_on or not scored.isdisjoint(slots[step:]):
        log.warning(
            "Step %d of %s is missing from the journal, and the memory has moved on. That life "
            "starts again, and its %s no longer count.",
            *(step, states.folder, count(len(scored.intersection(slots)), "trial")),
        )
        run.withdraw(set(slots))
        ahead = [states.folder] if states.folder.exists() else []
    for path in ahead:
        log.info("Moved %s to %s.", path, run.set_aside(path))
