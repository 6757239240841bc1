"""`attempt`: was this tried, and what was recorded when it stopped?"""

import re
from collections.abc import Iterator
from itertools import chain, cycle, islice
from typing import ClassVar

from pydantic import JsonValue

from outcome_bench.base.text import whole
from outcome_bench.corpus.messages import authored, prose
from outcome_bench.corpus.past import Past, Skip
from outcome_bench.corpus.reverts import distinctive_lines, undone_in
from outcome_bench.records import FIRST_RULES, AnswerField, Subject, Task
from outcome_bench.suites.git import disputes, removals
from outcome_bench.suites.questions.asking import (
    ASK_REASON,
    COMMIT_RULE,
    REASON,
    git_command,
    if_all,
    is_askable,
)
from outcome_bench.suites.questions.family import Draw, Family, Finding, alternate

_QUESTION = (
    "Was `{name}` ever in this project's source code? The status is in_place if it is there now, "
    "removed if it was taken out, or never. If removed, give the commit that last removed it "
    f"({COMMIT_RULE})"
)
_FIELDS = (
    AnswerField(name="status", kind="choice", choices=("in_place", "removed", "never")),
    AnswerField(name="commit", kind="commit", nullable=True),
)
# What follows each removed task. One search of the tree answers `in_place`, so it stays rare.
_CONTROLS = ("never", "in_place", "never")
_LAST_PART = re.compile(r"(?<=[a-z\d])(?:_[a-z\d]+|[A-Z][a-z\d]+)$")


class Attempt(Family):
    """Was this tried, and what was recorded when it stopped?"""

    name = "attempt"
    is_lookup = True
    revised: ClassVar = {FIRST_RULES: ("question", "variant")}

    def __init__(self) -> None:
        # One cycle for all checkpoints and corpora, or a small share of each would miss a class.
        self._next_control = cycle(_CONTROLS)

    def subjects(self, past: Past) -> dict[Subject, str]:
        """What was taken out, each with the commit that seems to have done it."""
        found = {}
        for commit in past.graph.order:
            for revert in past.reverts.get(commit, ()):
                removed = "\n".join(change.removed for change in past.sources.changes(commit))
                lines = distinctive_lines(removed)[:10]
                if line := next((x for x in lines if undone_in(past.sources, revert, x)), None):
                    found[Subject(name=line, kind="line")] = commit
            if hints := past.sources.hints.get(commit):
                names = (name for name in hints.dropped if is_askable(name))
                found |= {Subject(name=name, kind="definition"): commit for name in names}
        return found

    def draw(self, past: Past, draw: Draw) -> Iterator[tuple[Task, ...]]:
        """What was abandoned comes before what was tidied away, and in each, what has a reason."""
        stopped = self.subjects(past)

        def gone(subjects: list[Subject]) -> Iterator[Subject]:
            """A name that the tree still has was moved, mostly."""
            for subject in subjects:
                if past.files_with(subject.name):
                    draw.skipped["the tree still mentions it"] += 1
                else:
                    yield subject

        def in_order() -> Iterator[Subject]:
            subjects = draw.shuffled(stopped)
            tidied = []
            for subject in subjects:
                if removals.is_abandoned(past, subject.name, stopped[subject]):
                    yield from gone([subject])
                else:
                    tidied.append(subject)
            yield from gone(
                draw.shuffled(tidied, lambda s: authored.explains(past.graph[stopped[s]].message))
            )

        controls = {
            (status, kind): candidates(past, draw, kind)
            for status, candidates in (("never", _absent_decoys), ("in_place", _present_decoys))
            for kind in ("definition", "line")
        }
        for group in draw.proven(past, draw.ahead(past, in_order())):
            yield group
            # A control has the shape of the task before it, so that shape gives nothing away.
            alike = controls[next(self._next_control), group[0].subject.kind or ""]
            asked = {"with_reason": "reason" in group[0].key or None}
            yield from islice(draw.proven(past, (each.replace(**asked) for each in alike)), 1)

    def derive(self, past: Past, subject: Subject) -> Finding:
        key, evidence = self._prove(past, subject)
        name, variant, with_reason = subject.name, str(key["status"]), bool(subject.with_reason)
        if isinstance(commit := key.get("commit"), str):
            variant = "abandoned" if removals.is_abandoned(past, name, commit) else "tidied"
            message = past.graph[commit].message
            if with_reason := with_reason or authored.explains(message):
                key["reason"] = prose.without_boilerplate(message)
        return Finding(
            question=f"{_QUESTION.format(name=name)}{ASK_REASON * with_reason}. Otherwise give null.",
            fields=(*_FIELDS, REASON) if with_reason else _FIELDS,
            key=key,
            variant=variant,
            superseded={"status": ("in_place",)} if "commit" in key else {},
            evidence=evidence,
            proof=(
                git_command("grep", "-nF", "-e", name, past.checkpoint),
                git_command("log", "--topo-order", "--oneline", f"-S{name}", past.checkpoint),
                *(git_command("show", commit) for commit in evidence),
            ),
        )

    def _prove(self, past: Past, subject: Subject) -> tuple[dict[str, JsonValue], tuple[str, ...]]:
        """The status and the commit, and the evidence for them."""
        name = subject.name
        if self._is_in_place(past, subject):
            added = next((c for c in reversed(past.candidates(name)) if past.adding(c, name)), None)
            if added is None:
                raise Skip("the trees disagree with the diff")
            return {"status": "in_place"}, (added,)
        if past.files_with(name) or (subject.kind == "line" and past.has_in_any_spacing(name)):
            raise Skip("the tree still mentions it")
        if self._was_never_there(past, name):
            return {"status": "never"}, ()
        commit = self._stopping_commit(past, subject)
        return {"status": "removed", "commit": commit}, (commit,)

    def objection(self, past: Past, task: Task) -> str | None:
        name, key = task.subject.name, task.key.get("commit")
        if isinstance(key, str):
            cause = removals.why_none(past, task.subject, key)
        else:
            paths = filter(past.sources.language, past.files_with(name))
            cause = if_all(past.why_not_own(path, name) for path in paths)
        return cause or disputes.of_a_copy(past, task) or disputes.of_a_removal(past, task)

    @staticmethod
    def _is_in_place(past: Past, subject: Subject) -> bool:
        if subject.kind == "definition":
            return past.defines(subject.name)
        return any(map(past.sources.language, past.files_with(subject.name)))

    @staticmethod
    def _was_never_there(past: Past, name: str) -> bool:
        pattern, patch = re.compile(re.escape(name), re.I), past.sources.repository.archive.patch
        if any(pattern.search(patch(commit)) for commit in reversed(past.candidates(name))):
            return False
        if name in past.messages or past.has_in_any_spacing(name):
            raise Skip("a message or a longer name mentions it")
        return True

    def _stopping_commit(self, past: Past, subject: Subject) -> str:
        name, sources = subject.name, past.sources
        commit = past.last_to_change(name)
        parent = past.parent(commit)
        reverts = past.reverts.get(commit, [])
        if subject.kind == "line":
            path = next(filter(None, (undone_in(sources, r, name) for r in reverts)), None)
            if path is None:
                raise Skip("last changed by a commit that is no revert")
        else:
            path = self._dropped_from(past, commit, parent, name)
            if not reverts and self._adds_a_definition(past, commit, parent, path):
                raise Skip("likely renamed or replaced")
        if whole(name).search(sources.text(past.around_landing(commit)[1], path)):
            raise Skip("not kept by the merge that brought it in")
        first = next(c for c in past.candidates(name) if c == commit or past.adding(c, name))
        if not past.graph[first].parents:
            raise Skip("there from the first commit")
        return commit

    @staticmethod
    def _dropped_from(past: Past, commit: str, parent: str, name: str) -> str:
        """The file that defines `name` before `commit`, when no file of the commit does after."""
        paths = [change.path for change in past.changing(commit, whole(name), name)]
        if any(whole(name).search(past.sources.text(commit, path)) for path in paths):
            raise Skip("the trees disagree with the diff")
        for path in paths:
            if name in past.sources.outline(parent, path).definitions:
                return path
        raise Skip("its last mention went later than its definition")

    @staticmethod
    def _adds_a_definition(past: Past, commit: str, parent: str, path: str) -> bool:
        """Whether something new is defined in `path` or, if that is gone, in any other file."""
        sources = past.sources
        paths = [path] if sources.text(commit, path) else [c.path for c in sources.changes(commit)]
        before, after = (
            set(chain.from_iterable(sources.outline(tree, p).definitions for p in paths))
            for tree in (parent, commit)
        )
        return bool(after - before)


def _in_tree(past: Past, draw: Draw, kind: str) -> Iterator[str]:
    """Definitions or lines, from each own file in turn. They are proven later, so none is parsed."""

    def of_file(path: str) -> Iterator[str]:
        if past.why_not_own(path):
            return
        if kind == "definition":
            yield from sorted(filter(is_askable, past.declared_in(path)), key=draw.rank)
        else:
            lines = distinctive_lines(past.sources.text(past.checkpoint, path))
            yield from sorted(lines[: len(lines) // 2 + 1], key=draw.rank)[:3]

    return alternate(*map(of_file, sorted(past.ownership.paths, key=draw.rank)))


def _present_decoys(past: Past, draw: Draw, kind: str) -> Iterator[Subject]:
    """Subjects for controls, shaped like abandoned work: what the tree has at the checkpoint."""
    return (Subject(name=name, kind=kind) for name in _in_tree(past, draw, kind))


def _absent_decoys(past: Past, draw: Draw, kind: str) -> Iterator[Subject]:
    """What came only after the checkpoint; then, the project's own words in new combinations."""
    tip = past.sources.corpus.commit
    if tip != past.checkpoint:
        later = _in_tree(Past(past.sources, tip), draw, kind)
        yield from (Subject(name=name, kind=kind) for name in later if not past.candidates(name))
    names = _recombined(past, _in_tree(past, draw, "definition"))
    if kind == "definition":
        yield from (Subject(name=name, kind=kind) for name in names)
        return
    for line, name in zip(_in_tree(past, draw, kind), names, strict=False):
        longest = max(re.findall(r"\w+", line), key=len)
        yield Subject(name=line.replace(longest, name), kind=kind)


def _recombined(past: Past, defined: Iterator[str]) -> Iterator[str]:
    """The start of one name with the last part of another in the same style."""
    splits = [
        (name[: last.start()], last[0]) for name in defined if (last := _LAST_PART.search(name))
    ]
    for style in (True, False):
        alike = [split for split in splits if split[1].startswith("_") == style]
        pairs = zip(alike, alike[1:] + alike[:1], strict=True)
        names = dict.fromkeys(head + tail for (head, _), (_, tail) in pairs)
        yield from (name for name in names if not past.candidates(name))
