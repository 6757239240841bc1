"""Where an instruction file goes in a project, and what the program must then send of it."""

from collections.abc import Callable
from typing import NamedTuple

from outcome_bench.agents.external.program import ProjectFile
from outcome_bench.corpus.agent_files.imports import FRONT_MATTER
from outcome_bench.corpus.agent_files.instruction_file import InstructionFile


class Placed(NamedTuple):
    files: dict[str, str]
    """To add to the workspace, by path."""
    loaded: str
    """What the program's own rules make it load."""
    unread_bytes: int
    """Of the instruction file itself, past the point where the program stops."""


def placed(
    file: InstructionFile, way: ProjectFile, is_there: Callable[[str], bool] = lambda path: False
) -> Placed:
    """What it imports keeps its own path, unless the workspace has that file already."""
    others = [path for path in file.files if path != file.path and not is_there(path)]
    files = {path: file.moved(path, path) for path in others}
    # A CLAUDE.md that imports AGENTS.md has to share that name with it.
    is_merged = way.file in file.imports and way.file != file.path
    files[way.file] = file.text if is_merged else file.moved(file.path, way.file)
    whole = files[way.file].encode()
    read = whole[: way.max_bytes]
    texts = [read.decode(errors="ignore")]
    if way.imports and not is_merged:
        texts += [FRONT_MATTER.sub("", files.get(path, file.files[path])) for path in file.imports]
    return Placed(files, "\n".join(texts), len(whole) - len(read))
