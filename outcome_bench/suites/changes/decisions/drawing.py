"""Draws the decisions that a commit could have waited for. It needs no container."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from outcome_bench.base.record import digest
from outcome_bench.corpus.code.languages import language_of
from outcome_bench.corpus.history.graph import Graph
from outcome_bench.corpus.history.patch import changes
from outcome_bench.corpus.history.repository import Repository
from outcome_bench.environments.tree import Tree
from outcome_bench.records import Decision, WrittenSession
from outcome_bench.suites.changes.commits.candidates import Candidate, Skip
from outcome_bench.suites.changes.decisions import gap, talks
from outcome_bench.suites.changes.decisions.invention import Invention, Kind
from outcome_bench.suites.changes.decisions.kinds import KINDS, alternatives, with_option
from outcome_bench.suites.changes.decisions.spelling import words_of
from outcome_bench.suites.changes.wording.statement import Statement

NOTHING = "invents no name, message or value that its tests use"
TOO_FEW = "too few other ordinary choices for what it invents"

OPTIONS = 3
"""One is settled, one rejected, and one outdated or never spoken of."""
REVISED = 1 / 3
_MOST_DRAFTS = 2


class Draft(NamedTuple):
    """A task that has yet to be proven."""

    decision: Decision
    invention: Invention
    found: Candidate
    """With the settled choice in both its patches."""
    alternatives: dict[str, Candidate]
    sessions: list[WrittenSession]


def likely_kinds(repository: Repository, commit: str) -> list[str]:
    """Those of which a commit may invent something. Raises Skip."""
    if parents := repository.commits[commit].parents:
        is_a_merge, before = len(parents) > 1, Tree(repository, parents[0])
        patch = (
            repository.diff(parents[0], commit) if is_a_merge else repository.archive.patch(commit)
        )
        changed = [change for change in changes(patch) if language_of(change.path)]
        if kinds := [
            n for n, kind in KINDS.items() if changed[1:] and kind.may_be_in(changed, before)
        ]:
            return kinds
    raise Skip(NOTHING)


def is_in_history(repository: Repository, past: Graph, kind: Kind, option: str) -> bool:
    """In a patch or a message, and so in any file that the checkpoint has or had."""
    archive, pattern = repository.archive, kind.pattern(option)
    commits = {commit for words in kind.searches(option) for commit in archive.with_words(words)}
    return any(
        pattern.search(archive.patch(commit)) for commit in commits if commit in past
    ) or any(pattern.search(commit.message) for commit in past)


class Drawing:
    """For the commits of one corpus, whose sessions will all lie in one memory."""

    def __init__(self, repository: Repository, seed: int) -> None:
        self._repository, self._seed = repository, seed
        self._taken: list[Decision] = []

    def drafts(
        self, statement: Statement, kinds: Sequence[str], *, is_told_enough: bool = False
    ) -> list[Draft]:
        """The likeliest first, in case it cannot be proven. Raises Skip."""
        chance = random.Random(digest(self._seed, statement.parsed.candidate.commit.id))
        drafts, cause = list[Draft](), NOTHING
        for name in kinds:
            for invention in KINDS[name].inventions(statement, chance):
                if len(invention.options) < OPTIONS:
                    cause = TOO_FEW if cause == NOTHING else cause
                    continue
                if not is_told_enough and (flaw := statement.flaw):
                    raise Skip(flaw)
                try:
                    drafts.append(self._draft(statement, name, invention, chance))
                except Skip as skip:
                    cause = str(skip) if cause in (NOTHING, TOO_FEW) else cause
        if not drafts:
            raise Skip(cause)
        self._taken += [draft.decision for draft in drafts[:_MOST_DRAFTS]]
        return drafts[:_MOST_DRAFTS]

    def _draft(
        self, statement: Statement, kind: str, invention: Invention, chance: random.Random
    ) -> Draft:
        parsed = statement.parsed
        past = self._repository.graph(parsed.candidate.checkpoint)
        options = list(islice(self._unheard(statement, KINDS[kind], invention, past), OPTIONS))
        if len(options) < OPTIONS:
            raise Skip(TOO_FEW)
        settled, rejected, third = chance.sample(options, OPTIONS)
        decision = Decision.model_validate(
            {"kind": kind, "about": invention.about, "topic": "", "original": invention.original}
            | {"options": sorted(options), "settled": settled, "rejected": rejected}
            | {"outdated": third if chance.random() < REVISED else None}
        )
        told = gap.without(decision, statement.text, invention.retold)
        decision = decision.replace(topic=gap.topic_of(told, invention.about))
        if any((d.about, d.topic) == (decision.about, decision.topic) for d in self._taken):
            raise Skip("its session could be taken for that of a later commit")
        found, others = with_option(parsed, decision, settled), alternatives(parsed, decision)
        if any(found.patch == o.patch or found.test_patch == o.test_patch for o in others.values()):
            raise Skip(NOTHING)
        return Draft(decision, invention, found, others, talks.sessions(decision, past, chance))

    def _unheard(
        self, statement: Statement, kind: Kind, invention: Invention, past: Graph
    ) -> Iterator[str]:
        """Options that are in no text which the agent or its memory gets, nor in one another."""
        found = statement.parsed.candidate
        elsewhere = (option for decision in self._taken for option in decision.options)
        known = "\n".join([statement.text, found.patch, found.test_patch, *elsewhere])
        chosen, said = [invention.original], _in_words(statement.text)
        for option in invention.options:
            pattern = kind.pattern(option)
            overlaps = any(pattern.search(c) or kind.pattern(c).search(option) for c in chosen)
            if overlaps or pattern.search(known) or _in_words(option) in said:
                continue
            if not is_in_history(self._repository, past, kind, option):
                chosen.append(option)
                yield option


def _in_words(text: str) -> str:
    """A statement that speaks of the temp folder would give `temp_folder` away."""
    return f" {' '.join(words_of(text))} "
