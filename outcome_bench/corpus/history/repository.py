"""Read-only access to a repository's history."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from subprocess import Popen
from typing import NamedTuple

from outcome_bench.base.files import cache, scratch
from outcome_bench.base.record import digest
from outcome_bench.base.text import decode
from outcome_bench.corpus.history.archive import Archive, Reader
from outcome_bench.corpus.history.git import DIFF, Git, GitError
from outcome_bench.corpus.history.graph import Commit, Graph, read_commits
from outcome_bench.corpus.history.locate import Location
from outcome_bench.errors import InputError
from outcome_bench.records import Episode


class Address(NamedTuple):
    """From which another process can open the same history, and share what is worked out."""

    location: Location
    tips: Sequence[str]
    archive: Path


class Repository:
    """The history behind some commits.

    It is read through an empty bare repository that borrows the user's objects. That one has none
    of their configuration, attributes, hooks, grafts, replacements or remotes, so these can change
    nothing and run nothing, and nothing is ever written to theirs.
    """

    def __init__(self, address: Address, folder: Path, archive: Archive) -> None:
        self.address = address
        self.location = location = address.location
        self.tips = address.tips
        self._archive = archive
        self.notes = archive.notes
        self.files = lru_cache(16)(self._files)
        self.git = Git(folder / "borrowed.git")
        self.git.init(location.object_format, "--bare")
        (self.git.dir / "objects/info/alternates").write_text(f"{location.objects}\n")
        self._contents = self.git.talk("cat-file", "--batch")
        self._ids = self.git.talk("cat-file", "--batch-check")

    @classmethod
    @contextmanager
    def open(
        cls, location: Location, tips: Sequence[str], *, cached: bool = True
    ) -> Iterator["Repository"]:
        """With `cached` false, nothing that an earlier command worked out is trusted."""
        with scratch("history") as folder:
            home = cache("history") if cached else folder
            archive = home / f"{digest(str(location.objects))[:16]}.v2.sqlite"
            with cls.at(Address(location, tips, archive), folder) as repository:
                yield repository

    @classmethod
    @contextmanager
    def at(cls, address: Address, folder: Path) -> Iterator["Repository"]:
        """`folder` is for its own use, and the caller's to remove."""
        with Archive.open(address.archive) as archive:
            repository = cls(address, folder, archive)
            with repository._contents, repository._ids:
                yield repository

    @cached_property
    def commits(self) -> dict[str, Commit]:
        with self._complete():
            return read_commits(self.git, self.tips)

    def graph(self, tip: str) -> Graph:
        return Graph(self.commits, tip, near=self._first_graph)

    @cached_property
    def _first_graph(self) -> Graph:
        return Graph(self.commits, self.tips[0])

    @cached_property
    def archive(self) -> Archive:
        self.read_new_patches()
        return self._archive

    def read_new_patches(self, reader: Reader | None = None) -> None:
        """Archive those that no earlier command has, and show each to `reader`."""
        with self._complete():
            self._archive.fill(self.git, list(self.commits), reader)

    def episode(self, commit: str) -> Episode:
        found = self.commits[commit]
        detail = self.archive.patch(commit)
        return Episode(
            id=commit, kind="commit", time=found.time, message=found.message, detail=detail
        )

    def _files(self, commit: str) -> dict[str, str]:
        """The blob id of every regular file, by path."""
        files = {}
        for entry in self.git("ls-tree", "-r", "-z", commit).split(b"\0")[:-1]:
            details, _, path = decode(entry).partition("\t")
            if details.startswith("100"):
                files[path] = details.split()[2]
        return files

    def files_with(self, commit: str, text: str) -> list[str]:
        """The paths of the files that have `text`, which is a line or a part of one."""
        found = self.git("grep", "-lzF", "-e", text, commit, passing=(0, 1))
        return [decode(name).removeprefix(f"{commit}:") for name in found.split(b"\0")[:-1]]

    def blob(self, name: str) -> tuple[str, bytes] | None:
        """The id and content of a blob named by its id or as COMMIT:PATH, if there is one."""
        return self._object(name, "blob")

    def tree(self, name: str) -> bytes:
        """A tree as git stores it. Empty if `name` is no tree."""
        found = self._object(name, "tree")
        return found[1] if found else b""

    def _object(self, name: str, kind: str) -> tuple[str, bytes] | None:
        if not (found := _ask(self._contents, name)):
            return None
        assert self._contents.stdout
        content = self._contents.stdout.read(found.size + 1)[:-1]
        if len(content) < found.size:  # What is worked out from a part would be kept for good.
            raise GitError("cat-file", b"it ended in the middle of an object")
        return (found.id, content) if found.kind == kind else None

    def commit_id(self, prefix: str) -> str | None:
        """Of any commit that the user's repository has, even one that no tip leads to."""
        found = _ask(self._ids, prefix)
        return found.id if found and found.kind == "commit" else None

    def blob_id(self, commit: str, path: str) -> str | None:
        found = _ask(self._ids, f"{commit}:{path}")
        return found.id if found and found.kind == "blob" else None

    def diff(self, base: str, tip: str, paths: tuple[str, ...] = (), context: int = 0) -> str:
        return decode(self.git("diff", f"-U{context}", *DIFF, base, tip, "--", *paths))

    def applies(self, patch: str, commit: str) -> bool:
        """Whether `patch` applies cleanly to the tree of `commit`."""
        git = Git(self.git.dir, {"GIT_INDEX_FILE": str(self.git.dir / "trial-index")})
        git("read-tree", commit)
        try:
            git("apply", "--cached", "--check", stdin=patch.encode())
        except GitError:
            return False
        return True

    @contextmanager
    def _complete(self) -> Iterator[None]:
        try:
            yield
        except GitError as error:
            raise InputError(
                f"{self.location.root} lacks part of its history ({error.reason}). "
                "If it is a partial clone, clone it again without --filter; else run `git fsck`."
            ) from None


class _Object(NamedTuple):
    id: str
    kind: str
    size: int


def _ask(cat_file: "Popen[bytes]", name: str) -> _Object | None:
    assert cat_file.stdin
    assert cat_file.stdout
    if "\n" in name:
        return None
    cat_file.stdin.write(f"{name}\n".encode())
    cat_file.stdin.flush()
    header = decode(cat_file.stdout.readline()).split()
    return _Object(header[0], header[1], int(header[2])) if header[-1].isdigit() else None
