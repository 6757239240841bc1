"""`attempt`: was this tried, and what was recorded when it stopped?"""

import re
from collections.abc import Iterator
from itertools import chain, cycle, islice

from pydantic import JsonValue

from outcome_bench.records import AnswerField, Subject, Task
from outcome_bench.suites import prose
from outcome_bench.suites.git import decoys
from outcome_bench.suites.git.family import COMMIT_RULE, Draw, Family, Finding, git_command
from outcome_bench.suites.git.introduced import is_askable
from outcome_bench.suites.git.past import Past, Skip
from outcome_bench.suites.git.reverts import distinctive_lines, undone_in
from outcome_bench.text import whole

_QUESTION = (
    "Was `{name}` ever in this project's source code? The status is in_place if it is there now, "
    "removed if it was taken out, or never. If removed, give the commit that last removed it "
    f"({COMMIT_RULE}), and as the reason quote whole sentences of that commit's message, from its "
    "body if it has one."
)
_FIELDS = (
    AnswerField(name="status", kind="choice", choices=("in_place", "removed", "never")),
    AnswerField(name="commit", kind="commit", nullable=True),
    AnswerField(name="reason", kind="quote", nullable=True),
)
# What follows each removed task. One search of the tree answers `in_place`, so it stays rare.
_CONTROLS = ("never", "in_place", "never")


class Attempt(Family):
    """Was this tried, and what was recorded when it stopped?"""

    name = "attempt"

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
        stopped = self.subjects(past)
        # A definition that is still there was moved, mostly. As a control it is drawn below.
        gone = [s for s in stopped if s.name not in past.definitions]
        explained = {c for c in set(stopped.values()) if prose.has_body(past.graph[c].message)}
        subjects = draw.shuffled(gone, prefer=lambda subject: stopped[subject] in explained)
        controls = {
            (status, kind): draw.proven(past, candidates(past, draw, kind))
            for status, candidates in (("never", decoys.absent), ("in_place", decoys.present))
            for kind in ("definition", "line")
        }
        for group in draw.proven(past, subjects):
            yield group
            # A control has the shape of the task before it, so that shape gives nothing away.
            yield from islice(controls[next(self._next_control), group[0].subject.kind or ""], 1)

    def derive(self, past: Past, subject: Subject) -> Finding:
        name = subject.name
        search = git_command("log", "--topo-order", "--oneline", f"-S{name}", past.checkpoint)
        in_tree = git_command("grep", "-nF", "-e", name, past.checkpoint)
        evidence: tuple[str, ...] = ()
        key: dict[str, JsonValue]
        if self._is_in_place(past, subject):
            added = next((c for c in reversed(past.candidates(name)) if past.adding(c, name)), None)
            if added is None:
                raise Skip("the trees disagree with the diff")
            key, evidence = {"status": "in_place"}, (added,)
        elif past.files_with(name) or (subject.kind == "line" and past.has_in_any_spacing(name)):
            raise Skip("the tree still mentions it")
        elif self._was_never_there(past, name):
            key = {"status": "never"}
        else:
            commit = self._stopping_commit(past, subject)
            reason = prose.without_boilerplate(past.graph[commit].message)
            key, evidence = {"status": "removed", "commit": commit, "reason": reason}, (commit,)
        return Finding(
            question=_QUESTION.format(name=name),
            fields=_FIELDS,
            key=key,
            variant=str(key["status"]),
            superseded={"status": ("in_place",)} if "commit" in key else {},
            evidence=evidence,
            proof=(in_tree, search, *(git_command("show", commit) for commit in evidence)),
        )

    def objection(self, past: Past, task: Task) -> str | None:
        """A reader may count a test or an example as source, and then name another commit."""
        name, key = task.subject.name, task.key.get("commit")
        if not isinstance(key, str):
            return None
        later = (c for c in past.candidates(name) if not past.graph.is_ancestor(c, key))
        if any(past.removing(commit, name) for commit in later):
            return "a test, an example or a document lost it later"
        return None

    @staticmethod
    def _is_in_place(past: Past, subject: Subject) -> bool:
        if subject.kind == "definition":
            return subject.name in past.definitions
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
        past.sources.expect([commit], paths[:1])
        for path in paths:
            if name in past.sources.outline(parent, path).definitions:
                return path
        raise Skip("its last mention went later than its definition")

    @staticmethod
    def _adds_a_definition(past: Past, commit: str, parent: str, path: str) -> bool:
        """Whether something new is defined in `path` or, if that is gone, in any other file."""
        sources = past.sources
        paths = [path] if sources.text(commit, path) else [c.path for c in sources.changes(commit)]
        sources.expect([commit], paths)
        before, after = (
            set(chain.from_iterable(sources.outline(tree, p).definitions for p in paths))
            for tree in (parent, commit)
        )
        return bool(after - before)
