"""The continuity suite: questions about interrupted work, with a trace and a handoff."""

import heapq
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Report
from outcome_bench.corpus.chronology import Chronology
from outcome_bench.corpus.history.graph import Commit
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.corpus.sessions.embargo import Ahead
from outcome_bench.corpus.sessions.unlanded import Unlanded
from outcome_bench.errors import InputError
from outcome_bench.records import ABLATED, Design, Episode, Task
from outcome_bench.setup.arm import Arm
from outcome_bench.store.packs import FIELDS
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.continuity.family import Continuity
from outcome_bench.suites.continuity.grading import ContinuityScorer, grades
from outcome_bench.suites.continuity.packet import as_packet, grades_section
from outcome_bench.suites.continuity.scripts import careful, from_the_tree, taking_over
from outcome_bench.suites.continuity.slices import chain, origin
from outcome_bench.suites.options import PackOptions, RunOptions
from outcome_bench.suites.parts import AddsArms, AddsToReport, Handoff, HandsOver, Mined, MinesTasks
from outcome_bench.suites.protocol import Needs, Opened
from outcome_bench.suites.questions.sample import Sample, for_a_file
from outcome_bench.suites.repositories.opening import open_inputs
from outcome_bench.suites.repositories.suite import OnRepositories


class _OfSlices(Chronology):
    def checked_out(self, task: Task) -> str:
        """Under the first rules, the workspace had the work's commits."""
        return origin(task.subject)[0] if task.rules else task.checkpoint

    def unlanded(self, task: Task, repository: Repository) -> Unlanded:
        return _rest(task, repository, task.memory_checkpoint)

    def cut_at(self, checkpoint: Commit) -> datetime:
        # A rebase stamps every commit of a slice after the sessions that wrote all of it.
        return checkpoint.written


@dataclass(frozen=True)
class ContinuitySuite(OnRepositories, HandsOver, MinesTasks, AddsArms, AddsToReport):
    """Taking over work that was interrupted, from a memory's handoff pack."""

    sample: Sample
    packs: Path | None

    system = (
        "You take over unfinished work in a git repository. Find out where it stands, then answer. "
        "Any notes that you are given may be out of date."
    )
    options = PackOptions
    ablates = True
    # A pack has ten fields.
    needs = Needs(has_sandboxes=True, small_call_tokens=700, small_recall_characters=1200)
    scorer = ContinuityScorer()
    scripts = {
        **dict.fromkeys(("git", "reader"), taking_over(careful)),
        "guess": taking_over(from_the_tree),
    }
    timed_as = "replay_cost_minutes"

    @classmethod
    def open(
        cls,
        options: PackOptions,
        arms: Sequence[Arm],
        stack: ExitStack,
        earlier: Design | None,
    ) -> Opened:
        choice = options.repository_choice
        inputs = open_inputs(choice, arms, stack, earlier, _OfSlices(), usual="continuity")
        sample = Sample.of(inputs)
        if inputs.task_set.families != (Continuity.name,) or not all(
            t.proven for t in inputs.given
        ):
            raise InputError(
                "The continuity suite runs only mined tasks of the family continuity. "
                "Use --tasks continuity."
            )
        return inputs.opened(cls(inputs, sample, options.packs), data=options.packs_sha256)

    @classmethod
    def mine(cls, options: RunOptions, *, everything: bool) -> Mined:
        own = [Continuity.name] if everything else []
        return for_a_file(options.corpus_choice, options.task_choice, "continuity", own)

    @classmethod
    def arms(cls, options: PackOptions, named: list[Arm]) -> list[Arm]:
        ablated = [
            arm.replace(name=f"{arm.name}{ABLATED}{field}", omits=field)
            for arm in named
            for field in FIELDS
            if options.ablate and arm.memory
        ]
        return [*named[:-1], *ablated, named[-1]]

    @classmethod
    def reported(cls, report: Report, database: Database, design: Design) -> Report:
        if not (design.task_set.rule and report.finished):
            return report
        graded = report.replace(grades=tuple(grades(database, report, design.task_set.rule)))
        return graded.replace(sections=(grades_section(graded),))

    @classmethod
    def pages(cls, report: Report, run: RunDir) -> dict[Path, str]:
        return {
            run.packets_path / f"{grade.arm}.md": as_packet(grade, report, run)
            for grade in report.grades
        }

    def tasks(self) -> Sequence[Task]:
        return self.sample.tasks()

    def trace(self, task: Task) -> tuple[Episode, ...]:
        return self._trace(task, task.checkpoint)

    def handoff(self, task: Task) -> Handoff:
        _, boundary, _, tip = origin(task.subject)
        later = chain(self.repositories.corpora[task.corpus].repository, boundary, tip)
        trace = self._trace(task, boundary)
        return Handoff(boundary=boundary, trace=trace, later=tuple(later), files=self.packs)

    def caveats(self) -> Iterator[str]:
        yield "The five questions are mechanical stand-ins for human ratings of a handoff's clarity."

    def _trace(self, task: Task, until: str) -> tuple[Episode, ...]:
        withheld = self.repositories.agent_files.withheld[task.corpus]
        base = origin(task.subject)[0]
        repository, embargo = withheld.sources.repository, self.repositories.timelines.embargo
        commits = map(withheld.episode, chain(repository, base, until))
        start, end = (repository.commits[name].written for name in (base, until))
        ahead = [Ahead(task, _rest(task, repository, until), end)] if embargo.has_sessions else []
        talk = map(withheld.from_session, embargo.sessions(ahead).episodes(start, end))
        return tuple(heapq.merge(talk, commits, key=lambda episode: episode.time))


def _rest(task: Task, repository: Repository, done: str) -> Unlanded:
    """The slice after a commit. All of it may have been written before any was committed."""
    return Unlanded(repository, done, repository.diff(done, origin(task.subject)[-1], context=3))
