"""The git suite: questions about a repository, with its commits as the episodes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import ClassVar

from outcome_bench.analysis.terms import Mistake
from outcome_bench.base.text import count
from outcome_bench.corpus.chronology import Chronology
from outcome_bench.errors import InputError
from outcome_bench.memory.sources.protocol import Course
from outcome_bench.models.scripted import Script
from outcome_bench.records import Design, Task
from outcome_bench.setup.arm import Arm
from outcome_bench.suites.git.scripts.git import use_git
from outcome_bench.suites.git.scripts.guess import guess
from outcome_bench.suites.git.scripts.keywords import search_messages
from outcome_bench.suites.git.scripts.reader import read_memory
from outcome_bench.suites.options import RunOptions
from outcome_bench.suites.parts import AddsToReport, GuidesPlans, HasLives, Mined, MinesTasks
from outcome_bench.suites.protocol import Opened
from outcome_bench.suites.questions.families import FAMILIES, family_named
from outcome_bench.suites.questions.sample import Sample, for_a_file
from outcome_bench.suites.questions.tutor import OfQuestions
from outcome_bench.suites.repositories.opening import open_inputs
from outcome_bench.suites.repositories.suite import OnRepositories


@dataclass(frozen=True)
class GitSuite(OnRepositories, HasLives, MinesTasks, AddsToReport, GuidesPlans):
    """Questions about a repository's history, with keys that git proves."""

    sample: Sample

    system = (
        "You answer a question about a git repository's history. Look up the text that the "
        "question has in backticks, exactly as it is written, then answer from what you found."
    )
    takes = OnRepositories.takes | {"checkpoints", "judge"}
    scripts: ClassVar[Mapping[str, Script]] = {
        "git": use_git,
        "guess": guess,
        "keywords": search_messages,
        "reader": read_memory,
    }
    tutor = OfQuestions()
    mistakes = (
        Mistake("repeated_failure_rate", "proposal", variant="stop", field="decision", choice="go"),
        Mistake("false_stop_rate", "proposal", variant="go", field="decision", choice="stop"),
    )

    @classmethod
    def open(
        cls, options: RunOptions, arms: Sequence[Arm], stack: ExitStack, earlier: Design | None
    ) -> Opened:
        inputs = open_inputs(options.repository_choice, arms, stack, earlier, Chronology())
        for name in set(inputs.task_set.families).intersection(FAMILIES.names()):
            if other := family_named(name).needs_suite:
                raise InputError(f"Tasks of the family {name} need --suite {other}.")
        return inputs.opened(cls(inputs, Sample.of(inputs)))

    @classmethod
    def mine(cls, options: RunOptions, *, everything: bool) -> Mined:
        names = FAMILIES.names() if everything else ()
        own = [name for name in names if not family_named(name).needs_suite]
        return for_a_file(options.corpus_choice, options.task_choice, "standard", own)

    @classmethod
    def for_a_claim(cls, options: RunOptions) -> RunOptions:
        """The default tasks are lookups. One checkpoint is all that every memory can take."""
        if options.tasks:
            return options
        checkpoints = options.checkpoints or (None if options.life else 1)
        return options.replace(tasks="standard", checkpoints=checkpoints)

    @classmethod
    def for_free(cls, options: RunOptions) -> RunOptions:
        return options.replace(model="script/reader", history="none")

    def tasks(self) -> Sequence[Task]:
        return self.sample.tasks()

    def courses(self, tasks: Sequence[Task]) -> Iterator[Course]:
        return self.repositories.courses(tasks)

    def task_caveats(self, tasks: Sequence[Task]) -> Iterator[str]:
        yield from super().task_caveats(tasks)
        mined = Counter(task.family for task in tasks if task.proven)
        if lookups := {name: n for name, n in mined.items() if family_named(name).is_lookup}:
            yield (
                f"Lookups, which one search of history for the quoted name answers, are "
                f"{sum(lookups.values())} of {count(len(tasks), 'task')} ({', '.join(lookups)})."
            )
