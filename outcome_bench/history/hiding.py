"""Takes files out of a history without changing any commit's hash.

Each tree that holds one is given a stand-in without it, by a ref under refs/replace/, which git
follows in every command. The files' own contents are never copied, so ignoring those refs shows
only their names.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from outcome_bench.history.git import Git
from outcome_bench.history.patch import unquote
from outcome_bench.history.repository import Repository
from outcome_bench.records import digest

LINK = "120000"
_KINDS = {b"40000": b"tree", b"160000": b"commit"}
_CHANGE = re.compile(rb":+((?:\d{6} )+)((?:[0-9a-f]+ )+)[A-Z]+\0([^\0]*)\0")


class Version(NamedTuple):
    mode: str
    blob: str


def every_version(repository: Repository) -> dict[str, set[Version]]:
    """All that each file and link has ever been, by path."""
    log = repository.git(
        *("log", "--no-walk=unsorted", "--stdin", "--format=", "-z"),
        *("--raw", "-c", "--no-abbrev", "--no-renames"),
        stdin="\n".join(repository.commits).encode(),
    )
    versions = defaultdict(set)
    for modes, blobs, path in _CHANGE.findall(log):
        version = Version(modes.split()[-1].decode(), blobs.split()[-1].decode())
        if version.mode.startswith(("100", LINK)):
            versions[os.fsdecode(path)].add(version)
    return dict(versions)


@dataclass(frozen=True)
class Hidden:
    """Files of one repository that an agent must not find."""

    versions: Mapping[str, set[Version]]

    @cached_property
    def key(self) -> str:
        return digest(*sorted(f"{v.blob} {p}" for p in self.versions for v in self.versions[p]))

    def from_patch(self, patch: str) -> str:
        """A patch without the sections of these files."""
        sections = re.split(r"(?m)^(?=diff --(?:git|cc) )", patch)
        kept = [each for each in sections if _path_of(each) not in self.versions]
        return patch if len(kept) == len(sections) else "".join(kept).removesuffix("\n")

    def copy_past(self, repository: Repository, git: Git, commit: str, *, whole: bool) -> None:
        """Fill the new repository `git` with `commit`, and with its ancestors if `whole`."""
        walk = ("rev-list", "--objects", *(() if whole else ("--no-walk",)), commit)
        trees = repository.git(*walk, "--filter=object:type=tree", "--no-object-names").split()
        listings = dict(self._listings(repository, [tree.decode() for tree in trees]))
        # Before any objects are borrowed, or git would touch those that exist already.
        made = git("mktree", "-z", "--batch", "--missing", stdin=b"".join(listings.values()))
        stand_ins = dict(zip(listings, made.decode().split(), strict=True))

        borrowed = git.dir / "objects/info/alternates"
        borrowed.write_text(f"{repository.location.objects}\n")
        refs = (f"create refs/replace/{tree} {new}\n" for tree, new in stand_ins.items())
        git("update-ref", "--stdin", stdin="".join(refs).encode())
        git("pack-refs", "--all")
        if not whole:
            (git.dir / "shallow").write_text(f"{commit}\n")
        # A pack that is not thin keeps no delta against an object that it lacks.
        wanted = git(*walk) + made
        git("pack-objects", "--quiet", str(git.dir / "objects/pack/pack"), stdin=wanted)
        borrowed.unlink()
        git("prune-packed")
        git("config", "gc.auto", "0")

    def _listings(self, repository: Repository, objects: list[str]) -> Iterator[tuple[str, bytes]]:
        """Each tree that holds a hidden file, and the rest of it as `git mktree` takes that."""
        hidden = {
            (os.fsencode(PurePosixPath(path).name), bytes.fromhex(version.blob))
            for path, versions in self.versions.items()
            for version in versions
        }
        names = {b" %s\0" % name for name, _ in hidden}
        entry = re.compile(rb"(\d+) ([^\0]+)\0(.{%d})" % (len(objects[0]) // 2), re.S)
        for tree in objects:
            content = repository.tree(tree)
            entries = entry.findall(content) if any(name in content for name in names) else []
            kept = [
                b"%s %s %s\t%s\0" % (mode, _KINDS.get(mode, b"blob"), raw.hex().encode(), name)
                for mode, name, raw in entries
                if (name, raw) not in hidden
            ]
            if len(kept) < len(entries):
                yield tree, b"".join(kept) + b"\0"


def _path_of(section: str) -> str:
    header = section.partition("\n")[0]
    if header.startswith("diff --cc "):
        return unquote(header.removeprefix("diff --cc "))
    both = header.removeprefix("diff --git ")  # Without renames, the two are the same.
    return unquote(both[: len(both) // 2])[2:]
