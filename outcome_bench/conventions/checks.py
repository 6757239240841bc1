"""Whether a piece of work keeps a convention."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

from outcome_bench.conventions.patterns import finder, is_among
from outcome_bench.corpus.history.patch import changes, path_of, sections
from outcome_bench.records import Check, Deed, Patterns
from outcome_bench.sandbox.protocol import Output, Sandboxes, SandboxSpec

RUN_SECONDS = 300

_APPLY = "git apply --whitespace=nowarn /tmp/reviewed.patch && git add --all"
_OUTPUT_BYTES = 64 << 20


class Done(NamedTuple):
    """What the patterns see of an attempt, or of a commit."""

    added: Mapping[str, Sequence[str]]
    """The lines that each changed file gained."""
    deleted: Collection[str] = ()
    commands: Sequence[str] = ()

    @classmethod
    def of(cls, patch: str, commands: Iterable[str] = ()) -> Self:
        files = [(path_of(each), each) for each in sections(patch) if each.startswith("diff --")]
        added: dict[str, Sequence[str]] = {path: () for path, _ in files}
        added |= {each.path: re.findall(r"\n\+(.*)", each.body) for each in changes(patch)}
        deleted = {path for path, text in files if "\ndeleted file mode " in text}
        return cls(added, deleted, tuple(commands))

    def plus(self, deed: Deed) -> Self:
        if not deed.path:
            return self._replace(commands=(*self.commands, deed.script))
        lines = (*self.added.get(deed.path, ()), *deed.text.splitlines())
        return self._replace(added={**self.added, deed.path: lines})

    def changed(self, globs: Sequence[str]) -> list[str]:
        """Without globs, every file."""
        return [path for path in self.added if not globs or is_among(path, globs)]

    def lines(self, globs: Sequence[str]) -> Iterator[str]:
        return (line for path in self.changed(globs) for line in self.added[path])


class Spot(NamedTuple):
    """A file, a line that it gained, or without a path a command."""

    path: str | None
    line: str | None = None


def spots(done: Done, patterns: Patterns, paths: Sequence[str]) -> list[Spot]:
    """Where the work has any of the patterns."""
    return [spot for found in _matches(done, patterns, paths) for spot in found]


def keeps(done: Done, check: Check) -> bool:
    """By its patterns. `run` has to be tried besides."""
    # To delete the changelog is not to write in it.
    left = done._replace(added={p: done.added[p] for p in done.added if p not in done.deleted})
    return all(_found(left, check.require, check.paths)) and not any(
        _found(done, check.forbid, check.paths)
    )


def commit_keeps(commit: Done, check: Check) -> bool | None:
    """By the patterns that a commit can show. None if the check has nothing else but commands."""
    require, forbid = check.require.replace(command=None), check.forbid.replace(command=None)
    if not (require.path or require.added or forbid.path or forbid.added or check.run):
        return None
    return keeps(commit, check.replace(require=require, forbid=forbid))


def tried(command: str, patch: bytes, boxes: Sandboxes, place: SandboxSpec) -> Output:
    """Runs it in a new container, on a checkout in which the whole patch is applied and staged."""
    with boxes.open(place) as box:
        if patch:
            box.put("/tmp/reviewed.patch", patch)
            if (applied := box.run(["sh", "-c", _APPLY], {}, RUN_SECONDS, _OUTPUT_BYTES)).status:
                return applied
        return box.run(["bash", "-c", command], {}, RUN_SECONDS, _OUTPUT_BYTES)


def _found(done: Done, patterns: Patterns, paths: Sequence[str]) -> Iterator[bool]:
    """For each pattern that is given, whether the work has it."""
    return map(any, _matches(done, patterns, paths))


def _matches(done: Done, patterns: Patterns, paths: Sequence[str]) -> Iterator[Iterator[Spot]]:
    def among(path: str | None, lines: Iterable[str], pattern: str) -> Iterator[Spot]:
        for line in filter(finder(pattern), lines):
            if not (patterns.unless and finder(patterns.unless)(line)):
                yield Spot(path, line)

    if patterns.path:
        yield map(Spot, done.changed(patterns.path))
    if added := patterns.added:
        yield (
            each for path in done.changed(paths) for each in among(path, done.added[path], added)
        )
    if patterns.command:
        typed = "\n".join(done.commands).replace("\\\n", " ")
        yield among(None, typed.splitlines(), patterns.command)
