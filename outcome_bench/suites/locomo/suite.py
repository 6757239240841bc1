"""The LoCoMo suite: a store for each conversation, and no repository."""

import logging
import statistics
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import zip_longest
from typing import Annotated

from outcome_bench.base.files import file_sha256
from outcome_bench.base.record import digest
from outcome_bench.base.text import count
from outcome_bench.errors import InputError, unknown
from outcome_bench.models.scripted import answering
from outcome_bench.records import AnswerField, Design, Stage, Subject, Task, TaskSet
from outcome_bench.setup.arm import Arm
from outcome_bench.suites.locomo import data
from outcome_bench.suites.locomo.data import CATEGORIES, CREDIT, Conversation, counts
from outcome_bench.suites.options import Flag, RunOptions, UserPath
from outcome_bench.suites.parts import AddsToReport
from outcome_bench.suites.protocol import Opened
from outcome_bench.suites.scoring.free_text import ABSTENTIONS, f1
from outcome_bench.suites.scoring.typed_fields import TypedFields
from outcome_bench.suites.tasks.sets import as_begun, chosen_task_set, task_source

log = logging.getLogger(__name__)

ADVERSARIAL = CATEGORIES[5]


class LocomoScorer(TypedFields):
    """With LoCoMo's own rules for two of its categories."""

    def overlap(self, task: Task, answer: str, key: str) -> float:
        return token_f1(answer, key, task.family)

    def free_answer(self, task: Task, key: str) -> str:
        return _graded_part(key, task.family)


def token_f1(answer: str, gold: str, category: str) -> float:
    gold = _graded_part(gold, category)
    if category == "multi-hop":
        return statistics.fmean(
            max(f1(given, part) for given in answer.split(",")) for part in gold.split(",")
        )
    return f1(answer, gold)


def _graded_part(gold: str, category: str) -> str:
    return gold.partition(";")[0] if category == "open-domain" else gold


class LocomoOptions(RunOptions):
    data: Annotated[UserPath | None, Flag("FILE", "LoCoMo's file. Default: download it.")] = None


@dataclass(frozen=True)
class LocomoSuite(AddsToReport):
    """Questions about long conversations: the benchmark that memory vendors quote."""

    task_set: TaskSet
    conversations: list[Conversation]

    system = (
        "You answer a question about two people's past conversations. Answer in a few words, and "
        f'give dates as dates. If the conversations do not say, answer "{ABSTENTIONS[0]}".'
    )
    options = LocomoOptions
    takes = frozenset({"judge"})
    families_apart = (ADVERSARIAL,)
    scorer = LocomoScorer()
    scripts = dict.fromkeys(("git", "guess"), answering({"answer": "none"}))

    @classmethod
    def open(
        cls, options: LocomoOptions, arms: Sequence[Arm], stack: ExitStack, earlier: Design | None
    ) -> Opened:
        source = task_source(options.tasks or "locomo")
        task_set = as_begun(source, earlier) or chosen_task_set(options.task_choice, source)
        path = options.data or data.downloaded()
        suite = cls(task_set, data.load(path))
        return Opened(suite, task_set, data=file_sha256(path), resolves_own_options=True)

    def tasks(self) -> Sequence[Task]:
        """Categories take turns, so a sample has as many of each."""
        log.info("LoCoMo: %s.", counts(self.conversations))
        for name in set(self.task_set.families) - set(CATEGORIES.values()):
            raise unknown("category", name, CATEGORIES.values())
        every = [task for conversation in self.conversations for task in _tasks(conversation)]
        every.sort(key=lambda task: digest(self.task_set.seed, task.id))
        by_category = (
            [task for task in every if task.family == name] for name in self.task_set.families
        )
        tasks = [task for turn in zip_longest(*by_category) for task in turn if task][
            : self.task_set.count
        ]
        if not tasks:
            raise InputError(
                "The data has no question in these categories. Name others with --families."
            )
        if all(task.apart for task in tasks):
            return [task.replace(apart=False) for task in tasks]
        return tasks

    def timelines(self, tasks: Sequence[Task]) -> Iterator[list[Stage]]:
        asked = {task.corpus for task in tasks}
        for conversation in (each for each in self.conversations if each.name in asked):
            episodes = {episode.id: episode for episode in conversation.sessions.values()}
            end = max(episode.time for episode in episodes.values())
            ids = list(episodes)
            yield [Stage(conversation.name, digest(*ids), end, ids, episodes.__getitem__)]

    def caveats(self) -> Iterator[str]:
        yield (
            "The question is the unit of analysis, so the claim covers only the "
            f"{count(len(self.conversations), 'conversation')} of this file."
        )
        yield "Accuracy is a token F1 of 1. Adversarial questions are left out of it, and reported apart."
        yield CREDIT


def _tasks(conversation: Conversation) -> Iterator[Task]:
    sessions = conversation.sessions
    end = max(episode.time for episode in sessions.values())
    checkpoint = digest(*(episode.id for episode in sessions.values()))
    for number, asked in enumerate(conversation.questions, 1):
        family, name = CATEGORIES[asked.category], f"{conversation.name}-{number}"
        evidence = [sessions[n] for n in dict.fromkeys(asked.sessions) if n in sessions]
        yield Task(
            id=name,
            family=family,
            corpus=conversation.name,
            checkpoint=checkpoint,
            cluster=name,
            question=asked.question,
            subject=Subject(name=asked.question),
            fields=(AnswerField(name="answer", kind="free"),),
            key={"answer": None if family == ADVERSARIAL else asked.answer},
            evidence=tuple(episode.id for episode in evidence),
            checkpoint_time=end,
            age_days=float(min((end - e.time).days for e in evidence)) if evidence else None,
            apart=family == ADVERSARIAL,
        )
