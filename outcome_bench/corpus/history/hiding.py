"""Takes files out of a history without changing any commit's hash.

Each tree that holds one is given a stand-in without it, by a ref under refs/replace/, which git
follows in every command. The files' own contents are never copied, so ignoring those refs shows
only their names.
"""

import hashlib
import os
import re
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from outcome_bench.base.record import digest
from outcome_bench.base.text import decode
from outcome_bench.corpus.history.git import Git
from outcome_bench.corpus.history.patch import path_of, sections
from outcome_bench.corpus.history.repository import Repository

LINK = "120000"
_TREE, _FOLDER = 2, b"40000"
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

    @cached_property
    def _as_patches_say(self) -> set[str]:
        return {decode(os.fsencode(path)) for path in self.versions}

    def from_patch(self, patch: str) -> str:
        """A patch without the sections of these files."""
        parts = sections(patch)
        kept = [each for each in parts if path_of(each) not in self._as_patches_say]
        return patch if len(kept) == len(parts) else "".join(kept).removesuffix("\n")

    def copy_past(self, repository: Repository, git: Git, commit: str, *, whole: bool) -> None:
        """Fill the new repository `git` with `commit`, and with its ancestors if `whole`."""
        walk = ("rev-list", "--objects", *(() if whole else ("--no-walk",)), commit)
        roots = repository.git("log", "--format=%T", *walk[2:]).decode().split()
        stand_ins = dict(self._stand_ins(repository, set(roots)))
        packs = git.dir / "objects/pack"
        new = {tree: object_id(repository, "tree", rest) for tree, rest in stand_ins.items()}
        # There is one for each commit, and git's own commands would write a file for each.
        refs = (f"{new[tree]} refs/replace/{tree}\n" for tree in sorted(new))
        (git.dir / "packed-refs").write_text("".join(refs))
        draft = _pack_of_trees(repository, set(stand_ins.values()))
        git("index-pack", "--stdin", str(packs / "draft.pack"), stdin=draft)
        temporary = [*packs.iterdir(), git.dir / "objects/info/alternates"]
        temporary[-1].write_text(f"{repository.location.objects}\n")
        if not whole:
            (git.dir / "shallow").write_text(f"{commit}\n")
        # A pack that is not thin keeps no delta against an object that it lacks.
        git("pack-objects", "--quiet", str(packs / "pack"), stdin=git(*walk))
        made = "".join(f"{name}\n" for name in new.values()).encode()
        git("pack-objects", "--quiet", "--no-reuse-delta", str(packs / "pack"), stdin=made)
        for path in temporary:
            path.unlink()
        git("config", "gc.auto", "0")

    def _stand_ins(self, repository: Repository, roots: set[str]) -> Iterator[tuple[str, bytes]]:
        """Each tree that holds a hidden file or a folder of them, and the rest as git stores that."""
        files = {os.fsencode(path) for path in self.versions}
        folders = {os.fsencode(up) for path in self.versions for up in PurePosixPath(path).parents}
        entry = re.compile(rb"((\d+) ([^\0]+)\0(.{%d}))" % (len(min(roots)) // 2), re.S)
        kept: dict[str, list[bytes]] = {}

        def is_hidden(mode: bytes, path: bytes, name: bytes) -> bool:
            if mode != _FOLDER:
                return path in files
            return path in folders and not keeps_any(name.hex(), path + b"/")

        @cache
        def keeps_any(tree: str, folder: bytes) -> bool:
            entries = entry.findall(repository.tree(tree))
            rest = [e for e, mode, name, to in entries if not is_hidden(mode, folder + name, to)]
            # A folder that is hidden whole needs none, and may be the very tree of one that stays.
            if len(rest) < len(entries) and (rest or not folder):
                kept[tree] = [e for e in rest if e in kept[tree]] if tree in kept else rest
            return bool(rest)

        for root in roots:
            keeps_any(root, b"")
        return ((tree, b"".join(rest)) for tree, rest in kept.items())


def object_id(repository: Repository, kind: str, content: bytes) -> str:
    stored = b"%s %d\0%s" % (kind.encode(), len(content), content)
    return hashlib.new(repository.location.object_format, stored).hexdigest()


def _pack_of_trees(repository: Repository, trees: set[bytes]) -> bytes:
    """In the format of gitformat-pack(5), without deltas."""
    pack = bytearray(struct.pack(">4sII", b"PACK", 2, len(trees)))
    for tree in trees:
        byte, rest = _TREE << 4 | len(tree) & 0xF, len(tree) >> 4
        while rest:
            pack.append(byte | 0x80)
            byte, rest = rest & 0x7F, rest >> 7
        pack += bytes([byte]) + zlib.compress(tree, 1)
    return bytes(pack) + hashlib.new(repository.location.object_format, pack).digest()
