"""Imports as release 0.2 read them, so that a run which it began goes on with the same text."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from outcome_bench.corpus.agent_files.imports import beside
from outcome_bench.corpus.agent_files.instruction_file import (
    MAX_CHARACTERS,
    InstructionFile,
    OnDisk,
    Project,
    too_long,
)

_CODE_OR_IMPORT = re.compile(
    r"^[ \t]*(?P<fence>`{3,}|~{3,})[^`\n]*$[\s\S]*?(?:^[ \t]*(?P=fence)|\Z)"
    r"|``[^\n]*?``|`[^`\n]*`"
    r"|(?<![^\s(*])@(?P<path>(?:\\ |[^\s`]){0,500}[\w/])",
    re.M,
)


def imported_by(path: str, text: str) -> Iterator[str]:
    return (_beside(path, each["path"]) for each in _CODE_OR_IMPORT.finditer(text) if each["path"])


def with_imports(project: Project, path: str) -> InstructionFile:
    paths, parts, files = [path], list[str](), dict[str, str]()

    def mention(found: re.Match[str]) -> str:
        if not (found["path"] and (target := project.find(_beside(current, found["path"])))):
            return found[0]
        paths.extend([] if target in paths else [target])
        return found["path"]

    for current in paths:
        files[current] = project.text(current)
        name = os.path.relpath(current, Path(path).parent)
        heading = "" if current == path else f"\n\nThe file {name}:\n\n"
        parts.append(heading + _CODE_OR_IMPORT.sub(mention, files[current]))
        if sum(map(len, parts)) > MAX_CHARACTERS:
            raise too_long(path)
    return InstructionFile(text="".join(parts), path=path, imports=paths[1:], files=files)


def as_first_read(file: InstructionFile) -> InstructionFile:
    return with_imports(OnDisk(Path(file.root)), file.path).replace(root=file.root)


def _beside(file: str, written: str) -> str:
    return beside(file, written.partition("#")[0])
