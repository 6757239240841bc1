"""The takeover suite: a second agent finishes a change that the first was stopped in."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated

from outcome_bench.base.files import cache, write_atomically
from outcome_bench.base.record import digest
from outcome_bench.base.text import shorten
from outcome_bench.errors import InputError
from outcome_bench.records import Conversation, Design, Episode, Task
from outcome_bench.setup.arm import Arm
from outcome_bench.store.run_dir import RunDir, as_lines
from outcome_bench.suites.changes import assignment
from outcome_bench.suites.changes.changing import Changing, WithWorkAhead
from outcome_bench.suites.changes.key import Key, is_change, read_changes
from outcome_bench.suites.changes.mining.laboratory import laboratories_for
from outcome_bench.suites.changes.scoring.scorer import Work
from outcome_bench.suites.options import Flag, PackOptions, UserPath
from outcome_bench.suites.parts import Handoff, HandsOver
from outcome_bench.suites.protocol import Opened
from outcome_bench.suites.repositories.opening import open_inputs


class TakeoverOptions(PackOptions):
    attempts: Annotated[
        UserPath | None,
        Flag("RUN", "Takeover: the run whose stopped attempts are finished.", published="RUN"),
    ] = None


@dataclass(frozen=True)
class TakeoverSuite(Changing, HandsOver):
    """Changes that another agent was stopped in, finished from a handoff pack."""

    traces: Mapping[str, tuple[Episode, ...]]
    packs: Path | None

    system = (
        f"{assignment.SYSTEM} Another agent began the task and was stopped. Its changes are in the "
        "checkout, and its steps are in the trace."
    )
    options = TakeoverOptions
    takes = Changing.takes - {"store"}
    needs = Changing.needs._replace(small_recall_characters=1200)  # A pack has ten fields.

    @classmethod
    def open(
        cls, options: TakeoverOptions, arms: Sequence[Arm], stack: ExitStack, earlier: Design | None
    ) -> Opened:
        if options.tasks or not options.attempts:
            raise InputError(
                "The takeover suite takes its tasks from a run of the changes suite. Make one with "
                "a low --max-turns, and give it to --attempts in place of --tasks."
            )
        stopped = list(_stopped(RunDir.existing(options.attempts)))
        if not stopped:
            raise InputError(
                f"No attempt of the last arm of {options.attempts} was stopped by a limit before "
                "it was right. Run the changes suite again with a lower --max-turns."
            )
        tasks, traces = as_lines(task for task, _ in stopped), {t.id: trace for t, trace in stopped}
        file = cache("instances", digest(tasks)[:16]) / "tasks.jsonl"
        write_atomically(file, tasks)
        choice = options.replace(tasks=str(file)).repository_choice
        inputs = open_inputs(choice, arms, stack, earlier, WithWorkAhead(), read=read_changes)
        laboratories = laboratories_for(inputs.repositories.corpora, stack, options.jobs)
        suite = cls(inputs, laboratories, earlier, traces, options.packs)
        steps = (episode.text for trace in traces.values() for episode in trace)
        return inputs.opened(suite, data=digest(options.packs_sha256, *steps))

    def tasks(self) -> Sequence[Task]:
        return self.given_tasks()

    def trace(self, task: Task) -> tuple[Episode, ...]:
        return self.traces[task.id]

    def handoff(self, task: Task) -> Handoff:
        later = tuple(filter(None, [Key.of(task).commit]))
        return Handoff(
            boundary=task.checkpoint, trace=self.trace(task), later=later, files=self.packs
        )


def _stopped(run: RunDir) -> Iterator[tuple[Task, tuple[Episode, ...]]]:
    """For each task, the control's first attempt that a limit ended before it was right."""
    control, tasks = run.manifest().design.arms[-1].name, {task.id: task for task in run.tasks()}
    for trial in sorted(run.trials(), key=lambda trial: trial.slot):
        is_stopped = trial.status.endswith("_limit") and trial.correct is False
        if not (trial.arm == control and is_stopped and (task := tasks.get(trial.task))):
            continue
        if is_change(task.model_dump()) and (transcript := run.transcript(trial)):
            begun = Work.model_validate(trial.answer).patch
            del tasks[task.id]
            yield (
                task.replace(key=task.key | {"begun": begun}, encounter=None),
                tuple(
                    _steps(transcript.conversation, task.checkpoint_time or run.manifest().created)
                ),
            )


def _steps(conversation: Conversation, time: datetime) -> Iterator[Episode]:
    """The task comes first, since whoever writes the pack sees nothing else."""
    yield Episode(id="0", kind="task", time=time, message=conversation.question)
    for number, step in enumerate(conversation.steps, 1):
        calls = [f"{call.name} {call.arguments}" for call in step.reply.calls]
        results = (f"> {c.name} {c.arguments}\n{result.text}" for c, result in step.exchanges)
        said = "\n\n".join(filter(None, [shorten(" ".join(calls), 100), step.reply.text]))
        yield Episode(
            id=str(number), kind="step", time=time, message=said, detail="\n".join(results)
        )
