"""`constant`: what value was decided, by which commit, after what, and on what source?"""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import JsonValue

from outcome_bench.records import AnswerField, Subject, Task
from outcome_bench.suites import prose
from outcome_bench.suites.git.family import (
    COMMIT_RULE,
    Draw,
    Family,
    Finding,
    alternate,
    git_command,
)
from outcome_bench.suites.git.outline import Setting
from outcome_bench.suites.git.past import Past, Skip
from outcome_bench.suites.values import same
from outcome_bench.text import whole

_FIELDS = (
    AnswerField(name="value", kind="value"),
    AnswerField(name="commit", kind="commit"),
    AnswerField(name="previous", kind="value", nullable=True),
)
_SOURCE = AnswerField(name="source", kind="reference")
_ASK_SOURCE = (
    " As the source, give one reference (such as #N, a URL or an RFC) from that commit's message "
    "or from the comment on the definition; a subject's trailing (#N) does not count."
)
_VERSION_NAME = re.compile(r"version|release|(^|_)ver(_|$)", re.I)


class Constant(Family):
    """What value was decided, by which commit, after what, and on what source?"""

    name = "constant"

    def subjects(self, past: Past) -> Iterator[Subject]:
        for path, outline in past.outlines.items():
            for setting in outline.settings:
                if setting.value is not None:
                    kind = "default" if setting.name.endswith(")") else "constant"
                    yield Subject(name=setting.name, path=path, kind=kind)

    def draw(self, past: Past, draw: Draw) -> Iterator[tuple[Task, ...]]:
        """Changed values are rare, so they get two turns in three, the cited ones first."""
        cited: dict[str, bool] = {}
        for commit in past.graph:
            if (hints := past.sources.hints.get(commit.id)) and hints.reassigned:
                cited |= dict.fromkeys(
                    hints.reassigned, bool(prose.cited_in_message(commit.message))
                )
        subjects = draw.shuffled(self.subjects(past), prefer=lambda s: cited.get(_word(s), False))
        put_off: list[tuple[Task, ...]] = []

        def changed() -> Iterator[tuple[Task, ...]]:
            for group in draw.proven(past, (s for s in subjects if _word(s) in cited)):
                if group[0].variant == "changed":
                    yield group
                else:
                    put_off.append(group)

        first = changed()
        rest = draw.proven(past, (s for s in subjects if _word(s) not in cited))
        yield from alternate(first, rest, first)
        yield from put_off

    def derive(self, past: Past, subject: Subject) -> Finding:
        trail = _Trail(past, subject)
        path = subject.path or ""
        now = trail.read(past.checkpoint, path)
        if now is None or now.value is None:
            raise Skip("not one literal value")
        if _VERSION_NAME.search(_word(subject)) or re.fullmatch(
            r"v?\d+\.\d+\.\d+\S*", str(now.value)
        ):
            raise Skip("a version number")
        steps = list(trail.walk(path))
        if not steps:
            raise Skip("no diff sets it")
        step = steps[0]
        trail.prove(step, now, steps[1:])

        previous = step.before.value if step.before else None
        if any(
            str(value).strip().lower() in ("", "none", "null")
            for value in (now.value, previous)
            if value is not None
        ):
            raise Skip("a value that reads as no value")
        key: dict[str, JsonValue] = {
            "value": now.value,
            "commit": step.commit,
            "previous": previous,
        }
        message = past.graph[step.commit].message
        cited = list(dict.fromkeys(prose.cited_in_message(message) + prose.references(now.comment)))
        older = (s.before.value for s in steps if s.before and s.before.value is not None)
        stale = tuple(dict.fromkeys(value for value in older if not same(value, now.value)))
        return Finding(
            question=_question(subject) + (_ASK_SOURCE if cited else ""),
            fields=(*_FIELDS, _SOURCE) if cited else _FIELDS,
            key=key | ({"source": [*cited]} if cited else {}),
            variant="changed" if step.before else "unchanged",
            superseded={"value": stale} if stale else {},
            evidence=(step.commit,),
            proof=(
                git_command("grep", "-nwF", "-e", _word(subject), past.checkpoint, "--", path),
                git_command(
                    "log",
                    "--topo-order",
                    "--oneline",
                    f"-G{_word(subject)}",
                    past.checkpoint,
                    "--",
                    *sorted(trail.paths),
                ),
                git_command("show", step.commit, "--", *dict.fromkeys((step.path, step.old_path))),
            ),
        )


def _word(subject: Subject) -> str:
    """The word on the line that holds the value: a constant's name, or a parameter's."""
    return subject.name.rstrip(")").rpartition("(")[2]


def _question(subject: Subject) -> str:
    owner = subject.name.partition("(")[0]
    what = (
        f"default of `{_word(subject)}` in `{owner}`"
        if subject.kind == "default"
        else f"value of `{owner}`"
    )
    return (
        f"What is the {what} in {subject.path}? Give the value, the commit that set it to that "
        f"({COMMIT_RULE}), and the previous value (null if it has had no other)."
    )


class _Step(NamedTuple):
    """A commit after which the setting had another value, or none."""

    commit: str
    path: str
    after: Setting | None
    old_path: str
    before: Setting | None


class _Trail:
    """One setting, followed back through the commits that touch its line, and through moves."""

    def __init__(self, past: Past, subject: Subject) -> None:
        self.past = past
        self.name = subject.name
        self.word = _word(subject)
        self.paths: set[str] = set()
        word = whole(self.word).pattern
        self._assigned = re.compile(rf"{word}.*=|define\s+{word}", re.ASCII)
        self._touched = functools.cache(self._paths_touched)
        self._commits = past.candidates(self.word)

    def read(self, commit: str, path: str) -> Setting | None:
        found = [s for s in self.past.sources.outline(commit, path).settings if s.name == self.name]
        if any(not _alike(setting, found[0]) for setting in found):
            return Setting(self.name, " or ".join(setting.text for setting in found), None, "")
        return found[0] if found else None

    def _paths_touched(self, commit: str) -> list[str]:
        return [change.path for change in self.past.changing(commit, self._assigned, self.word)]

    def walk(self, path: str) -> Iterator[_Step]:
        """The changes of value, newest first. A respelling or a move is not one."""
        self.paths.add(path)
        for commit in reversed(self._commits):
            if path not in (touched := self._touched(commit)):
                continue
            parents = self.past.graph[commit].parents
            self.past.sources.expect(parents, [path])
            after, old_path = self.read(commit, path), path
            if after and len(parents) == 1 and not self.read(parents[0], path):
                left = [p for p in touched if self.read(parents[0], p) and not self.read(commit, p)]
                old_path = left[0] if len(left) == 1 else path
            befores = [self.read(parent, old_path) for parent in parents] or [None]
            if not any(_alike(before, after) for before in befores):
                yield _Step(commit, path, after, old_path, befores[0])
            path = old_path
            self.paths.add(path)

    def prove(self, step: _Step, now: Setting, earlier: list[_Step]) -> None:
        """Raise Skip unless diffs and trees agree that `step` alone decided the value."""
        past = self.past
        parent = past.parent(step.commit)
        if not step.after or not _alike(step.after, now):
            raise Skip("the trees disagree with the diff")
        if step.before and step.before.value is None:
            raise Skip("the previous value is not one literal")
        diffs = {change.path: change for change in past.changing(step.commit, self._assigned)}
        if step.after.text not in diffs[step.path].added or (
            step.before and step.before.text not in diffs[step.old_path].removed
        ):
            raise Skip("the trees disagree with the diff")
        if not step.before:
            self._prove_new(step.commit, parent, step.after, earlier)
        if any(self._rivals(step.commit)):
            raise Skip("changed on parallel branches")
        for tree, expected in zip(
            past.around_landing(step.commit), (step.before, now), strict=True
        ):
            found = [setting for path in self.paths if (setting := self.read(tree, path))]
            if not all(_alike(s, expected) for s in found) or (expected and not found):
                raise Skip("not kept by the merge that brought it in")

    def _rivals(self, key: str) -> Iterator[str]:
        """Commits outside the past of `key` that give the setting another value."""
        graph = self.past.graph
        for commit in self._commits:
            if not graph.is_ancestor(commit, key):
                for path in self.paths.intersection(self._touched(commit)):
                    after = self.read(commit, path)
                    befores = [self.read(parent, path) for parent in graph[commit].parents]
                    moved = graph.is_ancestor(key, commit) and not (after and any(befores))
                    if not moved and not any(_alike(before, after) for before in befores):
                        yield commit

    def _prove_new(self, commit: str, parent: str, new: Setting, earlier: list[_Step]) -> None:
        """A value has had no other only if the setting did not exist before, in any form."""
        sources = self.past.sources
        for change in sources.changes(commit):
            if self._assigned.search(change.removed):
                raise Skip("likely a rename or a rewording")
            if new.text in change.removed:
                kept = {setting.name for setting in sources.outline(commit, change.path).settings}
                gone = [
                    s for s in sources.outline(parent, change.path).settings if s.name not in kept
                ]
                if any(_alike(setting, new) for setting in gone):
                    raise Skip("likely a rename or a rewording")
        older = (c for c in self._commits if self.past.graph.is_ancestor(c, parent))
        if earlier or any(self.read(c, path) for c in older for path in self._touched(c)):
            raise Skip("it existed earlier, here or in another file")


def _alike(one: Setting | None, other: Setting | None) -> bool:
    if one is None or other is None:
        return one is other
    return one.text == other.text if one.value is None else same(one.value, other.value)
