"""`reverted`: this was tried. Was it undone, by which commit, and why?"""

import functools
import re
from collections.abc import Container, Iterator
from itertools import chain, islice

from pydantic import JsonValue

from outcome_bench.corpus.code.ownership import BULK
from outcome_bench.corpus.history.graph import Commit
from outcome_bench.corpus.messages import authored, changelogs, prose
from outcome_bench.corpus.past import Past, Skip
from outcome_bench.records import AnswerField, Subject, Task
from outcome_bench.suites.git import disputes, undoing
from outcome_bench.suites.git.undoing import Effect
from outcome_bench.suites.questions.asking import (
    ASK_REASON,
    REASON,
    git_command,
    if_all,
    is_the_checkpoint,
)
from outcome_bench.suites.questions.family import Draw, Family, Finding

_QUESTION = (
    "Was this change, in its author's words, undone later?\n\n> {words}\n\n"
    "The status is undone or kept. If undone, give the commit that undid it "
    "(at least seven hex digits, and not a merge){reason}. Otherwise give null."
)
_FIELDS = (
    AnswerField(name="status", kind="choice", choices=("undone", "kept")),
    AnswerField(name="commit", kind="commit", nullable=True),
)
_IS_BACK = "it came back"
_IN_PART = re.compile(r"\bpart(?:ial(?:ly)?|ly) revert|\brevert\w* (?:a )?parts? of", re.I)
_LEAST_CHARACTERS = 10
_LARGEST_CONTROL = 30
_MOST = 0.5


class Reverted(Family):
    """This was tried. Was it undone, by which commit, and why?"""

    name = "reverted"

    def __init__(self) -> None:
        self._claims = functools.lru_cache(8)(undoing.claims)
        self._asked_early: set[Subject] = set()

    def subjects(self, past: Past) -> list[Subject]:
        return [_subject(past.graph[commit]) for commit in self._claims(past)]

    def draw(self, past: Past, draw: Draw) -> Iterator[tuple[Task, ...]]:
        """Changes to code come first. Each is followed by one that was kept, and asked alike."""

        def is_code(subject: Subject) -> bool:
            hints = past.sources.hints.get(subject.origin or "")
            return not hints or bool(hints.size)

        claims = self._claims(past)
        small = _small_changes(past, draw, {*claims, *chain.from_iterable(claims.values())})
        for subject in draw.ahead(past, draw.shuffled(self.subjects(past), prefer=is_code)):
            came_back = draw.skipped[_IS_BACK]
            found = list(draw.proven(past, [subject]))
            if draw.skipped[_IS_BACK] > came_back:
                found = list(islice(self._before_it_came_back(past, draw, subject), 1))
            for group in found:
                yield group
                asked = {"with_reason": "reason" in group[0].key or None}
                kept = (_subject(commit).replace(**asked) for commit in small)
                yield from islice(draw.proven(past, kept), 1)

    def _before_it_came_back(
        self, past: Past, draw: Draw, subject: Subject
    ) -> Iterator[tuple[Task, ...]]:
        if subject not in self._asked_early:
            self._asked_early.add(subject)
            for then in past.soon_after(self._claims(past)[subject.origin or ""][0]):
                yield from draw.proven(then, [subject])

    def derive(self, past: Past, subject: Subject) -> Finding:
        tried = subject.origin or ""
        if tried not in past.graph or not past.graph[tried].parents:
            raise Skip("there from the first commit")
        commit, claiming = past.graph[tried], self._claims(past).get(tried, [])
        # What does not call itself a revert may only drop one part of the change.
        is_explicit = any(undoing.says_revert(past.graph[each]) for each in claiming)
        effect = Effect(past.sources, tried, whole=not is_explicit)
        if len(subject.name) < _LEAST_CHARACTERS or subject.name not in changelogs.descriptions(
            _title(commit)
        ):
            raise Skip("its message does not say what it tried")
        if re.match(r"(\w+: )?(revert|undo)", subject.name, re.I):
            raise Skip("the change is itself a revert")
        if not effect.lines or len(effect.files) > BULK:
            raise Skip("it changes no line, or hundreds of files")
        if undoing.is_a_release(effect.files):
            raise Skip("a version number")
        key: dict[str, JsonValue] = {"status": "kept"}
        evidence, with_reason = (tried,), bool(subject.with_reason)
        if claiming:
            undone_by = _undoing(past, effect, claiming)
            message = past.graph[undone_by].message
            key = {"status": "undone", "commit": undone_by}
            if with_reason := authored.explains(message):
                key["reason"] = prose.without_boilerplate(message)
        elif effect.share_in(past.checkpoint) < 1:
            raise Skip("a kept change has been edited since")
        if len(past.by_subject[commit.subject]) > 1:
            raise Skip(_IS_BACK if claiming else "another commit has the same words")
        return Finding(
            question=_QUESTION.format(words=subject.name, reason=ASK_REASON * with_reason),
            fields=(*_FIELDS, REASON) if with_reason else _FIELDS,
            key=key,
            variant=str(key["status"]),
            superseded={"status": ("kept",)} if claiming else {},
            evidence=(undone_by, tried) if claiming else evidence,
            proof=tuple(
                git_command("show", "--first-parent", each)
                for each in (tried, *([undone_by] if claiming else []))
            ),
        )

    def objection(self, past: Past, task: Task) -> str | None:
        files = Effect(past.sources, task.subject.origin or "").code
        is_there = all(past.sources.repository.blob_id(past.checkpoint, f.path) for f in files)
        then = past if is_there else Past(past.sources, task.subject.origin or "")
        return (
            if_all(then.why_not_own(file.path) for file in files)
            or is_the_checkpoint(past, task)
            or disputes.of_a_copy(past, task)
            or disputes.of_an_undoing(past, task, task.subject.origin or "")
        )


def _subject(commit: Commit) -> Subject:
    return Subject(name=changelogs.description(_title(commit)), kind="change", origin=commit.id)


def _title(commit: Commit) -> str:
    """Without hashes. The merge of a pull request has its title as its body."""
    subject, _, body = commit.message.partition("\n")
    title = body.strip().partition("\n")[0] if subject.startswith("Merge ") else subject
    return re.sub(r"\b(?=\w*\d)[0-9a-f]{7,64}\b", "", title)


def _undoing(past: Past, effect: Effect, claiming: list[str]) -> str:
    """The one commit that undid most of the change, and left none of it."""
    proven = [c for c in claiming if effect.share_undone_by(c) > _MOST and effect.is_gone_after(c)]
    if not proven:
        raise Skip("the trees do not show all of it undone")
    if _IN_PART.search(past.graph[proven[0]].message):
        raise Skip("its author says that only a part was undone")
    if len(proven) > 1 or effect.share_in(past.checkpoint) > _MOST:
        raise Skip(_IS_BACK)
    if effect.share_in(past.around_landing(proven[0])[1]) > _MOST:
        raise Skip("not kept by the merge that brought it in")
    return proven[0]


def _small_changes(past: Past, draw: Draw, claimed: Container[str]) -> Iterator[Commit]:
    """Candidates for controls. The lines of a large change seldom all stay as they are."""
    hints = ((commit, past.sources.hints.get(commit)) for commit in past.graph.order)
    small = (c for c, each in hints if each and 0 < each.size <= _LARGEST_CONTROL)
    yield from (past.graph[c] for c in sorted(small, key=draw.rank) if c not in claimed)
