"""The user's own files that an attachment brings into a workspace."""

import os
from collections.abc import Iterable
from pathlib import Path

from outcome_bench.corpus.history.workspace import Content, content
from outcome_bench.errors import InputError

MAX_FILES, MAX_BYTES = 2000, 20 << 20


def top_of(folder: Path) -> Path:
    """The repository that it is in, or else itself."""
    real = folder.resolve()
    return next((each for each in (real, *real.parents) if (each / ".git").exists()), real)


def read_files(paths: Iterable[Path], start: Path, owner: str) -> dict[str, Content]:
    """By their paths from `start`."""
    contents, size = dict[str, Content](), 0
    try:
        for path in paths:
            size += path.stat().st_size
            if size > MAX_BYTES or len(contents) >= MAX_FILES:
                raise InputError(
                    f"{owner} has more than {MAX_FILES:,} files or {MAX_BYTES >> 20} MB, with "
                    f"{path}. Leave some out."
                )
            mode = "100755" if os.access(path, os.X_OK) else "100644"
            contents[str(path.relative_to(start))] = content(mode, path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return contents
