"""The git suite: questions about a repository, with its commits as the episodes."""

import functools
import logging
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Any, ClassVar

from outcome_bench.base.record import digest
from outcome_bench.base.text import count
from outcome_bench.corpus import corpora
from outcome_bench.corpus.agent_files.first_withheld import as_first_withheld
from outcome_bench.corpus.agent_files.instruction_file import InstructionFile
from outcome_bench.corpus.agent_files.withheld import Withheld, hiding_caveats, withheld_in
from outcome_bench.corpus.history.graph import Commit
from outcome_bench.corpus.history.workspace import objects_outside, workspace
from outcome_bench.corpus.sessions import Sessions
from outcome_bench.corpus.sessions.embargo import Ahead, Embargo, session_leaks
from outcome_bench.corpus.sessions.unlanded import Unlanded
from outcome_bench.corpus.sources import Sources
from outcome_bench.corpus.timeline import Timeline
from outcome_bench.errors import InputError
from outcome_bench.memory.arm import Arm
from outcome_bench.memory.sources.protocol import Course
from outcome_bench.memory.sources.stretches import stretches
from outcome_bench.models.scripted import Script
from outcome_bench.records.design import Design, Life, TaskSet
from outcome_bench.records.episodes import Episode, Stage
from outcome_bench.records.tasks import RULES, Task
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.store.run_dir import tasks_sha256
from outcome_bench.suites.git.scripts.git import use_git
from outcome_bench.suites.git.scripts.guess import guess
from outcome_bench.suites.git.scripts.keywords import search_messages
from outcome_bench.suites.git.scripts.reader import read_memory
from outcome_bench.suites.options import RunOptions
from outcome_bench.suites.protocol import Hindsight, Lacking, Opened, Suite
from outcome_bench.suites.questions.families import family_named, family_names
from outcome_bench.suites.questions.mining import Mined, grid_after, mine, require_tasks
from outcome_bench.suites.questions.revisits import Revisits, check_revisits
from outcome_bench.suites.questions.verify import discrepancies
from outcome_bench.suites.repositories.courses import course, in_order
from outcome_bench.suites.repositories.holdings import Holdings
from outcome_bench.suites.repositories.opening import read_inputs
from outcome_bench.suites.repositories.stores import current_at
from outcome_bench.suites.tasks.files import read_tasks
from outcome_bench.suites.tasks.sets import chosen_task_set, task_source

log = logging.getLogger(__name__)

FOR_LIVES = frozenset({"memory_from", "feedback", "revisit", "life_steps"})
_DRAWN_FOR_A_CHANGE = 8


@dataclass(frozen=True)
class GitSuite(Suite):
    """Questions about a repository's history, with keys that git proves."""

    corpora: Mapping[str, Sources]
    task_set: TaskSet
    since: date | None = None
    checkpoints: Sequence[str] = ()
    """Where stores were current. Without them, checkpoints are spread evenly."""
    full_history: bool = True
    given: Sequence[Task] = ()
    """The tasks of a task file. Without them, tasks are mined."""
    sessions: Sessions = field(default_factory=Sessions)
    holdings: Holdings = field(default_factory=Holdings)
    withheld: Mapping[str, Withheld] = field(default_factory=dict)
    """By corpus. Empty in a run of release 0.2 that measures no instruction file."""
    hides_setup: bool = True
    """False in any run of that release."""
    life: Life | None = None
    rules: int = RULES
    _workspaces: dict[tuple[str, str], Path] = field(default_factory=dict, init=False)

    system = (
        "You answer a question about a git repository's history. Look up the text that the "
        "question has in backticks, exactly as it is written, then answer from what you found."
    )
    takes = frozenset(
        {
            "repo",
            "corpus",
            "rev",
            "store",
            "transcripts",
            "since",
            "history",
            "checkpoints",
            "judge",
            *FOR_LIVES,
        }
    )
    scripts: ClassVar[Mapping[str, Script]] = {
        "git": use_git,
        "guess": guess,
        "keywords": search_messages,
        "reader": read_memory,
    }
    has_sandboxes = has_instruction_files = True
    usual_tasks: ClassVar[str] = "smoke"

    @classmethod
    def open(
        cls, options: RunOptions, arms: Sequence[Arm], stack: ExitStack, earlier: Design | None
    ) -> Opened:
        inputs = read_inputs(options, arms, stack, earlier, cls.usual_tasks, cls.read_tasks)
        cls.check_tasks(inputs.task_set, inputs.given)
        hides_setup = not earlier or bool(earlier.hides_setup)
        withheld = (withheld_in if hides_setup else as_first_withheld)(inputs.corpora, arms)
        own_paths = [path for each in withheld.values() for path in each.given_paths]
        suite = cls(
            withheld=withheld,
            hides_setup=hides_setup,
            corpora=inputs.corpora,
            task_set=inputs.task_set,
            since=options.since,
            checkpoints=current_at(inputs.stores),
            full_history=options.history == "full",
            given=inputs.given,
            sessions=inputs.sessions,
            holdings=inputs.holdings,
            life=earlier.life if earlier else options.life,
            rules=options.rules or RULES,
        )
        return Opened(
            suite,
            inputs.task_set,
            corpora=tuple(sources.corpus for sources in inputs.corpora.values()),
            task_file=tasks_sha256(inputs.given) if inputs.given else None,
            transcripts=inputs.sessions_sha256,
            stores=inputs.stores,
            repositories=inputs.repositories,
            hidden=digest(*own_paths) if own_paths else None,
            hides_setup=any(each.files.versions for each in withheld.values()),
        )

    @classmethod
    def check_tasks(cls, task_set: TaskSet, given: Sequence[Task]) -> None:
        if not given:
            corpora.check_families(task_set)
        for name in set(task_set.families).intersection(family_names()):
            if other := family_named(name).needs_suite:
                raise InputError(f"Tasks of the family {name} need --suite {other}.")

    @classmethod
    def read_tasks(cls, path: Path) -> list[Task]:
        return read_tasks(path)

    @classmethod
    def mine(cls, options: Any, *, everything: bool) -> Mined:
        """With `everything`, all that can be proven, in every family unless some are named."""
        rules = options.rules or RULES
        task_set = chosen_task_set(options, task_source(options, "standard"))
        if not (options.tasks or options.checkpoints):
            task_set = task_set.replace(checkpoints=1)
        if everything:
            every = [name for name in family_names(rules) if not family_named(name).needs_suite]
            is_chosen = options.tasks or options.families
            task_set = task_set.replace(
                count=None, families=task_set.families if is_chosen else (*every,)
            )
        corpora.check_families(task_set)
        with corpora.opened(corpora.find_places(options)) as sources:
            mined = mine(list(sources.values()), task_set, options.since, rules=rules)
            require_tasks(mined, list(sources.values()))
        return mined

    @classmethod
    def discrepancies(
        cls, tasks: Sequence[Task], sources: Mapping[str, Sources], options: RunOptions
    ) -> Iterator[str]:
        """Each way in which a key differs from what its repository gives."""
        return discrepancies(tasks, sources)

    @classmethod
    def whole_history(cls, sources: Sources) -> Stage:
        """As a run with one checkpoint would offer it, so that the two share a snapshot."""
        corpus = sources.corpus
        suite = cls({corpus.name: sources}, TaskSet(), withheld={corpus.name: Withheld(sources)})
        return next(suite._timeline(corpus.name, ()).chains({corpus.commit}))[0]

    def tasks(self) -> Sequence[Task]:
        return self._chosen

    @functools.cached_property
    def _chosen(self) -> Sequence[Task]:
        tasks = self.drawn()
        if not self.life:
            return [task.replace(encounter=None) if task.encounter else task for task in tasks]
        tasks = in_order(tasks, self.corpora)
        if wanted := min(round(self.life.revisit * len(tasks)), len(tasks) // 2):
            tasks = in_order(self.revisited(tasks, wanted), self.corpora)
            check_revisits(tasks, wanted)
        return tasks

    def revisited(self, tasks: Sequence[Task], wanted: int) -> Sequence[Task]:
        """As many tasks, of which up to `wanted` bring the subject of another back."""
        seed = self.task_set.seed
        at_the_end = self.task_set.replace(checkpoints=1, count=_DRAWN_FOR_A_CHANGE * wanted)
        changes = () if self.given else self._mined(at_the_end).tasks
        grids = {name: self._grid(each) for name, each in self.corpora.items()}
        pool = sorted(tasks, key=lambda task: digest(seed, task.id))
        return Revisits(self.corpora, grids, seed).among(pool, changes, wanted, self._store_at)

    @property
    def _store_at(self) -> str | None:
        return next(iter(self.checkpoints), None)

    def _grid(self, sources: Sources) -> list[str]:
        return grid_after(self._store_at, sources, self.task_set.checkpoints, self.rules)

    def drawn(self) -> Sequence[Task]:
        if self.given:
            for problem in discrepancies(self.given, self.corpora):
                raise InputError(
                    f'{problem}. Mine it again, or set "proven" to false to run it as your own.'
                )
            return self.given
        sources = list(self.corpora.values())
        checkpoints = self._grid(sources[0]) if self.life and self.checkpoints else self.checkpoints
        mined = self._mined(self.task_set, checkpoints)
        require_tasks(mined, sources)
        found = Counter(task.family for task in mined.tasks)
        families = ", ".join(f"{found[name]} {name}" for name in mined.skipped)
        log.info("Found %s: %s.", count(len(mined.tasks), "task"), families)
        return mined.tasks

    def _mined(self, task_set: TaskSet, checkpoints: Sequence[str] = ()) -> Mined:
        sources, held = list(self.corpora.values()), self.holdings.has_lived
        return mine(sources, task_set, self.since, checkpoints, rules=self.rules, unwanted=held)

    def task_caveats(self, tasks: Sequence[Task]) -> Iterator[str]:
        yield from self.caveats_of_sessions(tasks)
        mined = Counter(task.family for task in tasks if task.proven)
        lookups = {name: n for name, n in mined.items() if family_named(name).is_lookup}
        if lookups:
            yield (
                f"Lookups, which one search of history for the quoted name answers, are "
                f"{sum(lookups.values())} of {count(len(tasks), 'task')} ({', '.join(lookups)})."
            )

    def caveats_of_sessions(self, tasks: Sequence[Task]) -> Iterator[str]:
        return self.embargo.caveats(self._aheads(tasks))

    def sandbox(self, task: Task) -> SandboxSpec:
        return SandboxSpec(workspace=self.workspace(task))

    def workspace(self, task: Task) -> Path:
        place = corpus, commit = task.corpus, self.checked_out(task)
        if place not in self._workspaces:  # Checking its seal reads all of it.
            hidden = self.withheld[corpus].files if self.withheld else None
            self._workspaces[place] = workspace(
                self.corpora[corpus].repository,
                commit,
                full_history=self.full_history,
                hidden=hidden,
            )
        return self._workspaces[place]

    def leaks(self, tasks: Sequence[Task]) -> Iterator[str]:
        for folder, checkpoint in {self.workspace(t): self.checked_out(t) for t in tasks}.items():
            if later := objects_outside(folder, checkpoint):
                yield (
                    f"The workspace of {checkpoint[:7]} has {len(later)} objects from outside its "
                    "past. Rebuild it with `outcome-bench clean --cache`."
                )
        if aheads := self._aheads(tasks):
            for timeline in self.timelines(tasks):
                commits = self.corpora[timeline[0].corpus].repository.commits
                yield from session_leaks(aheads, timeline, commits)

    def instruction_file(self, task: Task) -> InstructionFile | None:
        return self.withheld[task.corpus].at(task.checkpoint).own_file()

    def instruction_file_named(self, name: str, task: Task) -> InstructionFile | None:
        return self.withheld[task.corpus].at(task.checkpoint).own_file(name)

    def as_found(self, file: InstructionFile, task: Task) -> InstructionFile:
        return self.withheld[task.corpus].as_found(file, self.checked_out(task))

    def hidden_paths(self, task: Task) -> Collection[str]:
        """What must be taken out of its solution, before an arm is shown that."""
        return self.withheld[task.corpus].files.versions if self.hides_setup else ()

    def lacking(self, task: Task) -> Lacking | None:
        commit, repository = self.checked_out(task), self.corpora[task.corpus].repository
        if not (paths := self.hides_setup and self.withheld[task.corpus].paths_at(commit)):
            return None
        return Lacking(paths, workspace(repository, commit, full_history=False))

    def why_apart(self, task: Task) -> str | None:
        if self.hides_setup and task.fields and self.withheld[task.corpus].is_subject_of(task):
            return "the question is about a hidden file"
        if task.id in self.holdings.counted:
            return None
        if self.holdings.stores and (arm := self.holdings.holder(task, self.unlanded(task))):
            return f"the store of {arm} already holds the answer"
        if any(map(self.embargo.gives_away, self._aheads([task]))):
            return "a session of --transcripts holds the solution"
        return None

    def hindsight(self, text: str, task: Task) -> Hindsight:
        withheld = self.withheld[task.corpus]
        return withheld.at(task.checkpoint).hindsight(text, withheld.files.versions)

    def hiding_caveats(self, tasks: Sequence[Task]) -> Iterator[str]:
        return hiding_caveats(self.withheld, tasks)

    def commit_episode(self, corpus: str, commit: str) -> Episode:
        episode = self.corpora[corpus].repository.episode(commit)
        return self.withheld[corpus].from_commit(episode) if self.withheld else episode

    def session_episode(self, corpus: str, episode: Episode) -> Episode:
        return self.withheld[corpus].from_session(episode) if self.withheld else episode

    def timelines(self, tasks: Sequence[Task]) -> Iterator[list[Stage]]:
        for name in self.corpora:
            checkpoints = {task.memory_checkpoint for task in tasks if task.corpus == name}
            yield from self._timeline(name, tasks).chains(checkpoints)

    def courses(self, tasks: Sequence[Task]) -> Iterator[Course]:
        assert self.life
        for stretch in stretches(tasks, self.life.steps):
            stage = self._timeline(stretch.corpus, tasks).of_span
            yield course(
                self.corpora[stretch.corpus], stretch, self._store_at, stage, self.solved_by
            )

    def unlanded(self, task: Task) -> Unlanded | None:
        """The work that gives the task away. A question about the past has none."""
        return None

    @functools.cached_property
    def embargo(self) -> Embargo:
        return Embargo(self.sessions)

    def _aheads(self, tasks: Sequence[Task]) -> list[Ahead]:
        def cut(task: Task) -> datetime:
            return self.cut_at(self.corpora[task.corpus].repository.commits[task.memory_checkpoint])

        works = ((task, self.unlanded(task)) for task in tasks if self.sessions.kept)
        return [Ahead(task, work, cut(task)) for task, work in works if work]

    def solved_by(self, task: Task) -> str:
        """The commit from which on the task's solution is in the past."""
        return task.checkpoint

    def cut_at(self, checkpoint: Commit) -> datetime:
        """The last moment whose sessions belong to a checkpoint's past."""
        return checkpoint.time

    def _timeline(self, corpus: str, tasks: Sequence[Task]) -> Timeline:
        return Timeline(
            self.corpora[corpus],
            self.embargo.sessions(self._aheads(tasks)),
            functools.partial(self.commit_episode, corpus),
            functools.partial(self.session_episode, corpus),
            self.cut_at,
            self.withheld[corpus].key if self.withheld else None,
        )
