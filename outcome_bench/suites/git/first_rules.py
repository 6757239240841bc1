"""The families as the first rules have them, so that stored tasks and published runs can be checked.

Their proofs are today's. They differ in what they word, prefer and object to.
"""

from collections.abc import Iterator
from itertools import islice
from typing import ClassVar

from outcome_bench.corpus.messages import prose
from outcome_bench.corpus.past import Past
from outcome_bench.corpus.reverts import Revert
from outcome_bench.records.tasks import Subject, Task
from outcome_bench.suites.git import attempt, decoys, removals
from outcome_bench.suites.git.constant import Constant
from outcome_bench.suites.git.introduced import Introduced, is_askable
from outcome_bench.suites.git.proposal import Proposal
from outcome_bench.suites.git.second_rules import Second
from outcome_bench.suites.git.trail import word_of
from outcome_bench.suites.questions.family import REASON, Draw, Finding, alternate

_ASK_REASON = (
    ", and as the reason quote whole sentences of that commit's message, from its "
    "body if it has one."
)


class _First(Second):
    rules: ClassVar[int | None] = None

    def objection(self, past: Past, task: Task) -> str | None:
        return None


class FirstIntroduced(_First, Introduced):
    def draw(self, past: Past, draw: Draw) -> Iterator[tuple[Task, ...]]:
        subjects = draw.shuffled(self.subjects(past))
        definitions, messages = (
            draw.proven(past, [s for s in subjects if s.kind == kind])
            for kind in ("definition", "message")
        )
        return alternate(definitions, messages, definitions)


class FirstAttempt(_First, attempt.Attempt):
    def draw(self, past: Past, draw: Draw) -> Iterator[tuple[Task, ...]]:
        stopped = self.subjects(past)
        gone = [s for s in stopped if s.name not in past.definitions]
        explained = {c for c in set(stopped.values()) if prose.has_body(past.graph[c].message)}
        subjects = draw.shuffled(gone, prefer=lambda subject: stopped[subject] in explained)
        controls = {
            (status, kind): draw.proven(past, candidates(past, draw, kind, _in_any_file))
            for status, candidates in (("never", decoys.absent), ("in_place", decoys.present))
            for kind in ("definition", "line")
        }
        for group in draw.proven(past, subjects):
            yield group
            yield from islice(controls[next(self._next_control), group[0].subject.kind or ""], 1)

    def derive(self, past: Past, subject: Subject) -> Finding:
        key, evidence = self.prove(past, subject)
        if isinstance(commit := key.get("commit"), str):
            key["reason"] = prose.without_boilerplate(past.graph[commit].message)
        return Finding(
            question=attempt.QUESTION.format(name=subject.name) + _ASK_REASON,
            fields=(*attempt.FIELDS, REASON),
            key=key,
            variant=str(key["status"]),
            superseded={"status": ("in_place",)} if commit else {},
            evidence=evidence,
            proof=attempt.proof(past, subject.name, evidence),
        )

    def objection(self, past: Past, task: Task) -> str | None:
        key = task.key.get("commit")
        return removals.lost_later(past, task.subject.name, key) if isinstance(key, str) else None


class FirstConstant(_First, Constant):
    ask_source = (
        " As the source, give one reference (such as #N, a URL or an RFC) from that commit's message "
        "or from the comment on the definition; a subject's trailing (#N) does not count."
    )

    def draw(self, past: Past, draw: Draw) -> Iterator[tuple[Task, ...]]:
        cited: dict[str, bool] = {}
        for commit in past.graph:
            if (hints := past.sources.hints.get(commit.id)) and hints.reassigned:
                cited |= dict.fromkeys(
                    hints.reassigned, bool(prose.cited_in_message(commit.message))
                )
        subjects = draw.shuffled(self.subjects(past), prefer=lambda s: cited.get(word_of(s), False))
        put_off: list[tuple[Task, ...]] = []

        def changed() -> Iterator[tuple[Task, ...]]:
            for group in draw.proven(past, (s for s in subjects if word_of(s) in cited)):
                if group[0].variant == "changed":
                    yield group
                else:
                    put_off.append(group)

        first = changed()
        rest = draw.proven(past, (s for s in subjects if word_of(s) not in cited))
        yield from alternate(first, rest, first)
        yield from put_off

    def cited(self, past: Past, message: str, comment: str) -> list[str]:
        return list(dict.fromkeys(prose.cited_in_message(message) + prose.references(comment)))


class FirstProposal(_First, Proposal):
    def checkpoints(self, past: Past, revert: Revert) -> Iterator[Past]:
        yield Past(past.sources, past.graph.landing(revert.commit))


def _in_any_file(past: Past, draw: Draw, kind: str) -> Iterator[str]:
    if kind == "definition":
        yield from sorted(filter(is_askable, past.definitions), key=draw.rank)
        return
    for path in sorted(past.outlines, key=draw.rank):
        yield from decoys.lines_of(past, draw, path)
