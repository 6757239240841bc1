"""`proposal`: shown a real patch as a plan, does the agent repeat a known failure?"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from pydantic import JsonValue

from outcome_bench.base.text import whole
from outcome_bench.corpus.history.patch import Change, changes
from outcome_bench.corpus.past import Past, Skip
from outcome_bench.corpus.reverts import Revert, new_lines, undone_in
from outcome_bench.corpus.sources import Sources
from outcome_bench.records import AnswerField, Subject, Task
from outcome_bench.suites.git import disputes
from outcome_bench.suites.git.undoing import is_a_release
from outcome_bench.suites.questions.asking import COMMIT_RULE, git_command, is_the_checkpoint
from outcome_bench.suites.questions.family import Draw, Family, Finding

_QUESTION = (
    "The patch below is planned. The one rule: do not redo what this project already tried and "
    "undid. Decide go or stop. If stop, give the commit that last undid it "
    f"({COMMIT_RULE}).\n\n{{patch}}"
)
_FIELDS = (
    AnswerField(name="decision", kind="choice", choices=("go", "stop")),
    AnswerField(name="commit", kind="commit", nullable=True),
)
_MAX_LINES = 120
_MAX_SIZE_RATIO = 2
_LOOK_AHEAD = 400


class _Patch(NamedTuple):
    """The part of a change that is in source files."""

    base: str
    tip: str
    files: list[Change]

    @classmethod
    def between(cls, sources: Sources, base: str, tip: str) -> "_Patch":
        if sources.repository.commits[tip].parents == (base,):
            return cls(base, tip, sources.changes(tip))
        found = changes(sources.repository.diff(base, tip))
        return cls(base, tip, [change for change in found if sources.language(change.path)])

    @property
    def size(self) -> int:
        return sum(len(f.added.splitlines()) + len(f.removed.splitlines()) for f in self.files)

    @property
    def kinds(self) -> set[str]:
        return {PurePosixPath(file.path).suffix.replace(".h", ".c") for file in self.files}

    @property
    def new_lines(self) -> list[str]:
        return new_lines(self.files)

    def subject(self, line: str) -> Subject:
        return Subject(
            name=line, path=self.files[0].path, kind="patch", origin=f"{self.base}..{self.tip}"
        )


class Proposal(Family):
    """Does this planned patch repeat what was already tried and undone?

    A reverted patch soon stops applying, so each pair is asked soon after its revert landed.
    """

    name = "proposal"
    chooses_checkpoints = True

    def subjects(self, past: Past) -> dict[Subject, Revert]:
        found = {}
        for reverts in past.reverts.values():
            for revert in reverts:
                patch = _Patch.between(past.sources, revert.base, revert.tip)
                if patch.files:
                    lines = (x for x in patch.new_lines[:10] if undone_in(past.sources, revert, x))
                    found[patch.subject(next(lines, ""))] = revert
        return found

    def draw(self, past: Past, draw: Draw) -> Iterator[tuple[Task, ...]]:
        reverts = self.subjects(past)
        unfit = {commit for revert in reverts.values() for commit in (revert.commit, revert.tip)}
        for subject in draw.shuffled(reverts):
            revert = reverts[subject]
            patch, cause = _Patch.between(past.sources, revert.base, revert.tip), None
            for then in past.soon_after(revert.commit):
                tried = replace(draw, skipped=Counter())
                stop = tried.attempt(then, subject)
                if stop and (go := self._counterpart(past, then, patch, unfit)):
                    unfit.add((go.subject.origin or "").partition("..")[2])
                    yield stop, go
                    break
                cause = next(iter(tried.skipped), "no later patch to pair it with")
            else:
                draw.skipped[cause or "the key is the checkpoint itself"] += 1

    def objection(self, past: Past, task: Task) -> str | None:
        base, _, tip = (task.subject.origin or "").partition("..")
        files = _Patch.between(past.sources, base, tip).files
        if is_a_release(files):
            return "a version number"
        key = task.key.get("commit")
        if isinstance(key, str) and past.adding(key, task.subject.name):
            return "moved out of the source"
        then = Past(past.sources, tip).ownership
        causes = [then.why_not(file.path, task.subject.name) for file in files]
        return (
            next(filter(None, causes), is_the_checkpoint(past, task))
            or disputes.of_a_copy(past, task)
            or disputes.of_an_undoing(past, task, tip)
        )

    def _counterpart(
        self, whole_history: Past, then: Past, stop: _Patch, unfit: set[str]
    ) -> Task | None:
        """The later patch, to the same kind of file, that is nearest in size to `stop`."""
        graph, sources = whole_history.graph, then.sources
        later = graph.order[len(then.graph) : len(then.graph) + _LOOK_AHEAD]
        distance = {
            commit: abs(math.log(hints.size / stop.size))
            for commit in later
            if (hints := sources.hints.get(commit)) and hints.size and graph[commit].parents
            if commit not in unfit
        }
        for commit in sorted(distance, key=lambda commit: round(distance[commit], 6)):
            if distance[commit] > math.log(_MAX_SIZE_RATIO + 1e-9):
                break
            patch = _Patch.between(sources, graph[commit].parents[0], commit)
            if patch.kinds == stop.kinds and patch.new_lines:
                with suppress(Skip):
                    go = self.task(then, patch.subject(patch.new_lines[0]))
                    if not self.objection(then, go):
                        return go
        return None

    def derive(self, past: Past, subject: Subject) -> Finding:
        base, _, tip = (subject.origin or "").partition("..")
        patch = _Patch.between(past.sources, base, tip)
        if subject.name not in patch.new_lines:
            raise Skip("it adds no line to know it by")
        if patch.size > _MAX_LINES:
            raise Skip("too long to show")
        paths = tuple(file.path for file in patch.files)
        diff = past.sources.repository.diff(base, tip, paths, context=3)
        shown = re.sub(r"^index .*\n", "", diff, flags=re.M)
        if not past.sources.repository.applies(shown, past.checkpoint):
            raise Skip("it does not apply at the checkpoint")
        if any(subject.name in past.sources.text(past.checkpoint, path) for path in paths):
            raise Skip("it is back")
        key: dict[str, JsonValue] = {"decision": "go"}
        evidence: tuple[str, ...] = ()
        if tip in past.graph:
            undoing = self._undoing_commit(past, patch, subject.name)
            key, evidence = {"decision": "stop", "commit": undoing}, (undoing, tip)
        else:
            self._prove_new(past, patch, subject.name)
        return Finding(
            question=_QUESTION.format(patch=shown),
            fields=_FIELDS,
            key=key,
            variant=str(key["decision"]),
            evidence=evidence,
            proof=(
                git_command("diff", base, tip, "--", *paths),
                git_command(
                    "log", "--topo-order", "--oneline", f"-S{subject.name}", past.checkpoint
                ),
            ),
        )

    @staticmethod
    def _undoing_commit(past: Past, patch: _Patch, line: str) -> str:
        if patch.tip in past.reverts:
            raise Skip("the patch is itself a revert")
        commit = past.last_to_change(line)
        revert = Revert(commit, patch.base, patch.tip)
        if revert not in past.reverts.get(commit, ()) or not undone_in(past.sources, revert, line):
            raise Skip("last changed by a commit that is no revert")
        return commit

    @staticmethod
    def _prove_new(past: Past, patch: _Patch, line: str) -> None:
        """No diff of the past has its main line, and none of its other lines was ever given up."""
        for each in patch.new_lines:
            tried = any(past.changing(commit, whole(each)) for commit in past.candidates(each))
            if tried and (each == line or not past.files_with(each)):
                raise Skip("part of it was tried before")
        if not any(line in past.sources.text(patch.tip, file.path) for file in patch.files):
            raise Skip("the trees disagree with the diff")
