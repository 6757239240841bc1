"""A file such as CLAUDE.md, with the files that it imports by `@path`."""

import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

from outcome_bench.base.files import read_text
from outcome_bench.base.record import Record
from outcome_bench.corpus.agent_files.imports import (
    MOST_HOPS,
    beside,
    imported,
    is_read,
    meant,
    respelled,
)
from outcome_bench.errors import InputError

MAX_CHARACTERS = 200_000
"""With its imports."""
MAX_BYTES = 4 * MAX_CHARACTERS

_SURELY_A_FILE = re.compile(r"(\.{1,2}|~)?/.*|\.\w.*")
"""Even without an ending, unlike a person's handle, a package's scope or a decorator."""
_PATH = re.compile(r"(\\ |\S)+|\S+/\S+( \S+){1,2}\.md")
_PROSE = re.compile(r".*\.(md|mdc|mdx|markdown|txt|text|rst|adoc|org)", re.I | re.S)


class InstructionFile(Record):
    text: str
    """Its own and that of its imports, as one."""
    path: str
    root: str = ""
    """The folder of its project, if it is on disk. The other paths start there."""
    imports: tuple[str, ...] = ()
    """The files that follow its own text."""
    left_out: tuple[str, ...] = ()
    """Paths after an @, as they were written, that are not imported."""
    files: dict[str, str] = {}
    """The text of itself, of its imports, and of documents that it only tries to import."""
    real_paths: dict[str, str] = {}
    """Which of `files` each path leads to that one of them names."""
    committed: tuple[str, ...] = ()
    """Those of `files` that are not the user's, but as a task's workspace has them."""

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    def moved(self, path: str, to: str) -> str:
        """The text of one of its files, such that at `to` it names the same files, without links."""
        text, spellings = self.files[path], {}
        for written in (*imported(text), *(way for ways in meant(text) for way in ways)):
            real = self.real_paths.get(beside(path, written))
            if real and beside(to, written) != real:
                way = os.path.relpath(real, Path(to).parent)
                spellings[written] = "@./" + (way.replace(" ", "\\ ") if " " in way else way)
        return respelled(text, spellings)

    def rewritten(self, text: str) -> "InstructionFile":
        """With a part of its own text, and so with only those imports that the part names."""
        read = _Amended(self.real_paths.get, self.files.__getitem__, self.path, text)
        return with_imports(read, self.path).replace(root=self.root)


class Project(Protocol):
    def find(self, path: str) -> str | None:
        """The real path of a file, with links followed. None if the project has no such file."""

    def text(self, path: str) -> str: ...


class _Amended(NamedTuple):
    """A project in which one file has another text."""

    real_path: Callable[[str], str | None]
    saved: Callable[[str], str]
    path: str
    instead: str

    def find(self, path: str) -> str | None:
        return self.real_path(path)

    def text(self, path: str) -> str:
        return self.instead if path == self.path else self.saved(path)


def is_markdown(path: str) -> bool:
    return path.lower().endswith(".md")


def is_prose(name: str) -> bool:
    return bool(_PROSE.fullmatch(name))


def with_imports(project: Project, path: str) -> InstructionFile:
    """Each import follows the text, once. Its mention loses the @, lest an agent import it again."""
    files, real_paths, parts = dict[str, str](), dict[str, str](), dict[str, str]()
    left_out = list[str]()

    def find(current: str, written: str) -> str | None:
        if real := project.find(wanted := beside(current, written)):
            real_paths[wanted] = real
        return real

    def read(current: str, hops: int) -> None:
        text = parts[current] = files[current] = _text(project, current)
        if sum(map(len, parts.values())) > MAX_CHARACTERS:
            raise too_long(path)
        loaded = {}
        for written in imported(text):
            real = find(current, written)
            if real and real not in parts and hops < MOST_HOPS and is_read(real):
                read(real, hops + 1)
            if real in parts:
                loaded[written] = written
            elif real or _SURELY_A_FILE.fullmatch(written):
                left_out.append(written)
        parts[current] = respelled(text, loaded)
        for ways in meant(text):
            if any(each.startswith(ways[0]) for each in loaded):
                continue
            there = {way: real for way in ways if (real := find(current, way))}
            left_out.extend([*there, *filter(_PATH.fullmatch, ways)][:1])
            files.update({real: _text(project, real) for real in there.values() if is_prose(real)})

    read(path, 0)
    own, *imports = parts
    names = {each: os.path.relpath(each, Path(path).parent) for each in imports}
    return InstructionFile(
        text=parts[own] + "".join(f"\n\nThe file {names[i]}:\n\n{parts[i]}" for i in imports),
        path=path,
        imports=imports,
        left_out=list(dict.fromkeys(left_out)),
        files=files,
        real_paths={wanted: real for wanted, real in real_paths.items() if real in files},
    )


def _text(project: Project, path: str) -> str:
    if "\0" in (text := project.text(path)):
        raise InputError(f"{path} is not text. Save it as UTF-8.")
    return text


def too_long(path: str) -> InputError:
    return InputError(
        f"{path} is too long: an instruction file may have {MAX_CHARACTERS:,} characters with its "
        "imports. Shorten it."
    )


def read_instruction_file(path: Path, in_place_of: Path | None = None) -> InstructionFile:
    """Its imports are found as if it were saved `in_place_of` another."""
    saved, real = _real_file(path), _real_file(in_place_of or path)
    root = next((folder for folder in real.parents if (folder / ".git").exists()), real.parent)
    disk, own = OnDisk(root), str(real.relative_to(root))
    text = disk.text(os.path.relpath(saved, root))
    file = with_imports(_Amended(disk.find, disk.text, own, text), own)
    if not file.text.strip():
        raise InputError(f"{path} is empty, so it would be the arm none. Write something in it.")
    return file.replace(root=str(root))


def _real_file(path: Path) -> Path:
    if not os.path.isfile(real := os.path.realpath(path)):  # noqa: PTH113  It never raises.
        raise InputError(f"There is no file {path}. Check the path of that arm.")
    return Path(real)


class OnDisk:
    """A cloned file must not send a secret to a provider: none outside `root`, nor .env or .git/."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def find(self, path: str) -> str | None:
        real = Path(os.path.realpath(self._root / path))
        if not (real.is_relative_to(self._root) and os.path.isfile(real)):  # noqa: PTH113
            return None
        inside = real.relative_to(self._root)
        dotted = any(part.startswith(".") for part in inside.parts)
        return str(inside) if is_markdown(real.name) or not dotted else None

    def text(self, path: str) -> str:
        if (self._root / path).stat().st_size > MAX_BYTES:
            raise too_long(path)
        return read_text(self._root / path)
