"""The continuity suite: the git suite's workspaces and timelines, with a trace and a handoff."""

import heapq
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self, cast

from outcome_bench.analysis.database import Database
from outcome_bench.analysis.results import Report
from outcome_bench.corpus.corpora import check_families
from outcome_bench.corpus.history.graph import Commit
from outcome_bench.corpus.sessions.embargo import Ahead
from outcome_bench.corpus.sessions.unlanded import Unlanded
from outcome_bench.errors import InputError
from outcome_bench.memory.arm import Arm
from outcome_bench.records.design import ABLATED, Design, TaskSet
from outcome_bench.records.episodes import Episode
from outcome_bench.records.tasks import Task
from outcome_bench.store.packs import FIELDS
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.continuity.family import Continuity
from outcome_bench.suites.continuity.grading import grades
from outcome_bench.suites.continuity.measures import ContinuityScorer
from outcome_bench.suites.continuity.packet import as_packet, grades_section
from outcome_bench.suites.continuity.scripts import careful, from_the_tree, taking_over
from outcome_bench.suites.continuity.slices import chain, origin
from outcome_bench.suites.git.suite import FOR_LIVES, GitSuite
from outcome_bench.suites.options import Flag
from outcome_bench.suites.packs import PackOptions
from outcome_bench.suites.protocol import Handoff, Opened


class ContinuityOptions(PackOptions):
    ablate: Annotated[bool, Flag("", "Continuity: also leave out each field of the pack.")] = False


@dataclass(frozen=True)
class ContinuitySuite(GitSuite):
    """Taking over work that was interrupted, from a memory's handoff pack."""

    packs: Path | None = None

    system = (
        "You take over unfinished work in a git repository. Find out where it stands, then answer. "
        "Any notes that you are given may be out of date."
    )
    options = ContinuityOptions
    takes = GitSuite.takes - {"checkpoints", "judge", *FOR_LIVES}
    resolves_own_options = True
    scorer = ContinuityScorer()
    scripts = {
        **dict.fromkeys(("git", "reader"), taking_over(careful)),
        "guess": taking_over(from_the_tree),
    }
    small_call_tokens, small_recall_characters = 700, 1200  # A pack has ten fields.
    timed_as = "replay_cost_minutes"
    usual_tasks = "continuity"

    @classmethod
    def open(
        cls, options: Any, arms: Sequence[Arm], stack: ExitStack, earlier: Design | None
    ) -> Opened:
        opened = super().open(options, arms, stack, earlier)
        suite = replace(cast(Self, opened.suite), packs=options.packs)
        return opened._replace(suite=suite, data=options.packs_sha256)

    @classmethod
    def check_tasks(cls, task_set: TaskSet, given: Sequence[Task]) -> None:
        if not given:
            check_families(task_set)
        if task_set.families != (Continuity.name,) or not all(task.proven for task in given):
            raise InputError(
                "The continuity suite runs only mined tasks of the family continuity. "
                "Use --tasks continuity."
            )

    @classmethod
    def arms(cls, options: ContinuityOptions, named: list[Arm]) -> list[Arm]:
        ablated = [
            arm.replace(name=f"{arm.name}{ABLATED}{field}", omits=field)
            for arm in named
            for field in FIELDS
            if options.ablate and arm.has_memory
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

    def checked_out(self, task: Task) -> str:
        return origin(task.subject)[0] if task.rules else task.checkpoint

    def trace(self, task: Task) -> tuple[Episode, ...]:
        return self._trace(task, task.checkpoint)

    def handoff(self, task: Task) -> Handoff:
        _, boundary, _, tip = origin(task.subject)
        later = chain(self.corpora[task.corpus], boundary, tip)
        trace = self._trace(task, boundary)
        return Handoff(boundary=boundary, trace=trace, later=tuple(later), files=self.packs)

    def unlanded(self, task: Task) -> Unlanded:
        return self._rest(task, task.memory_checkpoint)

    def _rest(self, task: Task, done: str) -> Unlanded:
        """The slice after a commit. All of it may have been written before any was committed."""
        repository, tip = self.corpora[task.corpus].repository, origin(task.subject)[-1]
        return Unlanded(repository, done, repository.diff(done, tip, context=3))

    def cut_at(self, checkpoint: Commit) -> datetime:
        # A rebase stamps every commit of a slice after the sessions that wrote all of it.
        return checkpoint.written

    def caveats(self) -> Iterator[str]:
        yield "The five questions are mechanical stand-ins for human ratings of a handoff's clarity."

    def _trace(self, task: Task, until: str) -> tuple[Episode, ...]:
        sources, base = self.corpora[task.corpus], origin(task.subject)[0]
        repository = sources.repository
        commits = (self.commit_episode(task.corpus, name) for name in chain(sources, base, until))
        start, end = (repository.commits[name].written for name in (base, until))
        ahead = [Ahead(task, self._rest(task, until), end)] if self.sessions.kept else []
        said = self.embargo.sessions(ahead).episodes(start, end)
        talk = (self.session_episode(task.corpus, episode) for episode in said)
        return tuple(heapq.merge(talk, commits, key=lambda episode: episode.time))
