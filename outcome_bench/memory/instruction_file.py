"""A file such as CLAUDE.md, with the files that it imports by `@path`."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from outcome_bench.errors import InputError
from outcome_bench.files import read_text
from outcome_bench.records import Record

MAX_CHARACTERS = 200_000
"""With its imports."""
MAX_BYTES = 4 * MAX_CHARACTERS

_CODE_OR_IMPORT = re.compile(
    r"^[ \t]*(?P<fence>`{3,}|~{3,})[^`\n]*$[\s\S]*?(?:^[ \t]*(?P=fence)|\Z)"
    r"|``[^\n]*?``|`[^`\n]*`"
    r"|(?<![^\s(*])@(?P<path>(?:\\ |[^\s`]){0,500}[\w/])",
    re.M,
)
_SURELY_A_FILE = re.compile(r"(\.{1,2}|~)?/.*|\.\w.*|.*\.(md|mdc|txt|json|ya?ml|toml)", re.I)
"""Unlike a person's handle, a package's scope or a decorator."""


class InstructionFile(Record):
    text: str
    """All that the agent is given."""
    path: str
    imports: tuple[str, ...] = ()
    """The paths of the files that follow its own text."""
    left_out: tuple[str, ...] = ()
    """Imports, as they were written, that are missing or may not be read."""

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()


class Project(Protocol):
    def find(self, path: str) -> str | None:
        """The real path of a file, with links followed. None if the project has no such file."""

    def text(self, path: str) -> str: ...


def is_markdown(name: str) -> bool:
    return name.lower().endswith(".md")


def imported_by(path: str, text: str) -> Iterator[str]:
    """The paths that a file may import."""
    for found in _CODE_OR_IMPORT.finditer(text):
        if found["path"]:
            yield _beside(path, found["path"])


def with_imports(project: Project, path: str) -> InstructionFile:
    """Each import follows the text, once. Its mention loses the @, lest an agent import it again."""
    paths, left_out, parts = [path], list[str](), list[str]()

    def mention(found: re.Match[str]) -> str:
        if not (written := found["path"]):
            return found[0]
        if not (target := project.find(_beside(current, written))):
            left_out.extend([written] if _SURELY_A_FILE.fullmatch(written) else [])
            return found[0]
        paths.extend([] if target in paths else [target])
        return written

    for current in paths:
        if "\0" in (text := project.text(current)):
            raise InputError(f"{current} is not text. Save it as UTF-8.")
        name = os.path.relpath(current, Path(path).parent)
        heading = "" if current == path else f"\n\nThe file {name}:\n\n"
        parts.append(heading + _CODE_OR_IMPORT.sub(mention, text))
        if sum(map(len, parts)) > MAX_CHARACTERS:
            raise too_long(path)
    return InstructionFile(
        text="".join(parts), path=path, imports=paths[1:], left_out=list(dict.fromkeys(left_out))
    )


def too_long(path: str) -> InputError:
    return InputError(
        f"{path} is too long: an instruction file may have {MAX_CHARACTERS:,} characters with its "
        "imports, and is never cut. Shorten it."
    )


def read_instruction_file(path: Path) -> InstructionFile:
    real = Path(os.path.realpath(path))
    if not os.path.isfile(real):  # noqa: PTH113  It says no where Path's raises.
        raise InputError(f"There is no file {path}. Check the path of that arm.")
    root = next((folder for folder in real.parents if (folder / ".git").exists()), real.parent)
    file = with_imports(_OnDisk(root), str(real))
    if not file.text.strip():
        raise InputError(f"{path} is empty, so it would be the arm none. Write something in it.")
    return file


class _OnDisk:
    """A cloned file must not send a secret to a provider: none outside `root`, nor .env or .git/."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def find(self, path: str) -> str | None:
        real = os.path.realpath(path)
        if not (Path(real).is_relative_to(self._root) and os.path.isfile(real)):  # noqa: PTH113
            return None
        dotted = any(part.startswith(".") for part in Path(real).relative_to(self._root).parts)
        return real if is_markdown(real) or not dotted else None

    def text(self, path: str) -> str:
        if Path(path).stat().st_size > MAX_BYTES:
            raise too_long(path)
        return read_text(Path(path))


def _beside(file: str, written: str) -> str:
    wanted = os.path.expanduser(written.replace("\\ ", " ").partition("#")[0])  # noqa: PTH111
    return os.path.normpath(Path(file).parent / wanted)
