"""Gives each trial of a life what the steps before it left, and keeps what it leaves itself."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path

from outcome_bench.base.text import count
from outcome_bench.memory.sources.experience import Experience, solution_id, tag_of
from outcome_bench.memory.sources.protocol import Course, MemorySource
from outcome_bench.records import Design, Episode, Slot, Stage, TrialRecord, episode_label
from outcome_bench.runner.corrections import with_what_was_said
from outcome_bench.runner.plan import Step, Trial
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.parts import Tutor


class Lives:
    def __init__(
        self,
        design: Design,
        courses: Sequence[Course],
        sources: Mapping[str, MemorySource],
        tutor: Tutor,
        run: RunDir,
    ) -> None:
        self._design, self._tutor = design, tutor
        self._courses = {stop.task.id: course for course in courses for stop in course.stops}
        self._spare_journal = run.spare_journal
        self._living = {arm: each for arm, each in sources.items() if isinstance(each, Experience)}
        self._scored = {each.slot: each for each in run.trials() if each.correct is not None}
        self._drafts: dict[Slot, Path] = {}

    def ready(self, trial: Trial) -> Trial:
        """Once the step before it is in the journal."""
        assert trial.step
        number, course = trial.step.number, self._courses[trial.task.id]
        stop, tag = course.stops[number], tag_of(self._design, course, trial.repeat)
        # A second for each step, so that a memory which goes by time knows their order.
        step = trial.step.replace(tag=tag, time=stop.landed.time + timedelta(seconds=number))
        if stop.earlier is not None:
            task = course.stops[stop.earlier].task
            step = step.replace(earlier=(task, self._scored[task.id, trial.arm.name, trial.repeat]))
        if trial.task.conventions is not None:
            slots = ((s.task.id, trial.arm.name, trial.repeat) for s in course.stops[:number])
            following = next((s.task for s in course.stops[number + 1 :]), None)
            step = with_what_was_said(step, trial.task, following, [self._scored[s] for s in slots])
        if not (source := self._living.get(trial.arm.name)):
            return trial.replace(step=step)
        snapshot, landed, caught_up, into = source.ready(trial.task, trial.repeat)
        self._drafts[trial.slot] = into
        solutions = tuple(self._solutions(course, step))
        step = step.replace(solutions=solutions, caught_up=caught_up, into=into)
        if caught_up.offered:
            step = step.replace(landed=(_listed(landed),))
        return trial.replace(step=step, snapshot=snapshot)

    @contextmanager
    def keeping(self, record: TrialRecord) -> Iterator[None]:
        """Around the writing of a trial's journal line."""
        draft, is_scored = self._drafts.pop(record.slot, None), record.correct is not None
        with (
            self._living[record.arm].keeping(record, draft)
            if draft and is_scored
            else nullcontext()
        ):
            if is_scored:
                self._spare_journal.add(record)
            yield
        if is_scored:
            self._scored[record.slot] = record

    def _solutions(self, course: Course, step: Step) -> Iterator[Episode]:
        assert self._design.life
        assert step.time
        is_wanted = self._design.life.feedback == "solution"
        for number in course.stops[step.number].solved if is_wanted else ():
            message, detail = self._tutor.solution(course.stops[number].task)
            name = solution_id(step.tag, number)
            yield Episode(id=name, kind="solution", time=step.time, message=message, detail=detail)


def _listed(landed: Stage) -> Episode:
    """For `show`. The commits themselves are in git."""
    return Episode(
        id=landed.checkpoint,
        kind="history up to",
        time=landed.time,
        message=f"Before the trial, it was given {count(len(landed.ids), 'episode')} of history:",
        detail=" ".join(map(episode_label, landed.ids)),
    )
