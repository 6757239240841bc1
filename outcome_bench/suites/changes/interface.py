"""What a commit invents and its tests rely on: names and texts that nobody could guess."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from outcome_bench.history.git import GitError
from outcome_bench.history.patch import Change, changes
from outcome_bench.history.repository import Repository
from outcome_bench.suites.changes.candidates import Candidate, CommitTree, is_code
from outcome_bench.suites.changes.toolchains.protocol import Role
from outcome_bench.suites.git.languages import language_of
from outcome_bench.suites.git.outline import NOT_VERBATIM, signatures
from outcome_bench.text import decode

_WORD = re.compile(r"[A-Za-z_]\w*")
_COMMENT = re.compile(r'(?ms)^[ \t]*r?""".*?"""|(?<![^\s])/\*.*?\*/|(?:^|[ \t])(?:#|//)[^\n]*')
_STRING = re.compile(r""""((?:[^"\\\n]|\\.)+)"|'((?:[^'\\\n]|\\.)+)'|`([^`\n]+)`""")
# A constant, a field, an attribute or an option, where it is set or read.
_MEMBER = re.compile(
    r"(?m)^\s*(?:(?:export|const|var|let) )*([A-Za-z_]\w*)\b(?!\()|\.(\w+)\b(?!\()"
)
_ASSERTION = re.compile(
    r"(self\.|\.|await )?(assert|expect|check|require\.|want)|with .*raises\(|if .*[!=]= *[\"`\d]"
)
_SHORTEST_TEXT = 6


def written(change: Change, after: CommitTree) -> str:
    """The added lines, without comments. Only the whole file shows where a long one begins."""
    code = set(_COMMENT.sub("", after.text(change.path)).split("\n"))
    lines = (_COMMENT.sub("", line) for line in change.added.split("\n"))
    return "\n".join(line for line in lines if line in code)


class Interface:
    def __init__(self, repository: Repository, candidate: Candidate) -> None:
        self._repository, self._candidate = repository, candidate
        self._before = CommitTree(repository, candidate.checkpoint)
        self._after = CommitTree(repository, candidate.commit.id)
        self._tests = "\n".join(written(c, self._after) for c in changes(candidate.test_patch))
        self._used = set(_WORD.findall(self._tests))

    def names(self, complaints: str = "") -> list[str]:
        """Each as a sentence that says where it belongs. `complaints` are the compiler's."""
        found: dict[str, str] = {}
        for change in self._candidate.code:
            module = PurePosixPath(change.path).stem
            if change.path not in self._before.paths and module in self._used:
                found[module] = f"the file {change.path}"
            found |= self._definitions(change)
        missed = self._used.intersection(_WORD.findall(complaints))
        members: dict[str, str] = {}
        for change in self._candidate.code:
            for match in _MEMBER.findall(_STRING.sub("", written(change, self._after))):
                name = "".join(match)
                if name not in found and (name in missed or self._is_used_as_a_member(name)):
                    members.setdefault(name, change.path)
        new = self._not_in_the_source(list(members), "--word-regexp")
        placed = {name: f"`{name}`, in {members[name]}" for name in new}
        for owner in found:  # A new type's field may have a common name.
            for literal in re.findall(rf"\b{re.escape(owner)}\{{([^{{}}]*)", self._tests):
                keys = (key for key in re.findall(r"(\w+):", literal) if key in members)
                placed |= {key: f"the field `{key}` of `{owner}`" for key in keys}
        return [*dict.fromkeys(found.values()), *placed.values()]

    def assertions(self) -> list[str]:
        """The new lines of its tests that check something."""
        lines = map(str.strip, self._tests.split("\n"))
        return list(dict.fromkeys(filter(_ASSERTION.match, lines)))

    def texts(self) -> list[str]:
        """Pieces of the commit's strings that its tests have, and the checkpoint's code has not."""
        own = _pieces("\n".join(written(each, self._after) for each in self._candidate.code))
        expected = _pieces(self._tests)
        shared = [text for text in own if any(text in each for each in expected)]
        shared += [text for text in expected if any(text in each for each in own)]
        new = self._not_in_the_source(list(dict.fromkeys(shared)))
        return [text for text in new if not any(text in other for other in new if other != text)]

    def _definitions(self, change: Change) -> Iterator[tuple[str, str]]:
        if not (language := language_of(change.path)):
            return
        old, new = (
            signatures(tree.text(change.path).encode(), language)
            for tree in (self._before, self._after)
        )
        for name, now in new.items():
            *owners, last = name.split(".")
            called = owners[-1] if owners and last in ("__init__", "constructor") else last
            if name not in old:
                if called in self._used:
                    yield last, f"`{name}{now}`, in {change.path}"
                continue
            had, has = _named(old[name].parameters), _named(now.parameters)
            if used := [
                word for word in has if word not in had and self._is_used_as_a_member(word)
            ]:
                yield from ((word, f"the parameter `{has[word]}` of `{name}`") for word in used)
            elif len(had) != len(has) and re.search(rf"\b{re.escape(called)}\(", self._tests):
                yield last, f"`{name}{now}`, in {change.path}"

    def _is_used_as_a_member(self, name: str) -> bool:
        if name not in self._used:
            return False
        as_a_member = re.search(
            rf"\.{name}\b|[(,{{]\s*{name}\s*[:=]|import .*\b{name}\b", self._tests
        )
        return bool(as_a_member or name[0].isupper())

    def _not_in_the_source(self, texts: list[str], *how: str) -> list[str]:
        runner, checkpoint = self._candidate.project.runner, self._candidate.checkpoint

        def is_new(text: str) -> bool:
            with suppress(GitError):  # No match.
                listed = self._repository.git("grep", "-lzIF", *how, "-e", text, checkpoint)
                paths = (each.partition(":")[2] for each in decode(listed).split("\0")[:-1])
                return not any(is_code(path) and runner.role(path) is Role.SOURCE for path in paths)
            return True

        return [text for text in texts if "\0" not in text and is_new(text)]


def _named(parameters: tuple[str, ...]) -> dict[str, str]:
    return {word[0]: each for each in parameters if (word := _WORD.search(each))}


def _pieces(code: str) -> list[str]:
    strings = ("".join(match) for match in _STRING.findall(code))
    pieces = (piece.strip(" .:,$") for text in strings for piece in NOT_VERBATIM.split(text))
    return [piece for piece in pieces if len(piece) >= _SHORTEST_TEXT and _WORD.search(piece)]
