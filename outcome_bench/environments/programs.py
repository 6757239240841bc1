"""Our programs that run in containers. Here they are only text."""

import functools
import shlex
from collections.abc import Mapping
from pathlib import Path

FOLDER = Path(__file__).parent


@functools.cache
def program(path: str) -> str:
    return (FOLDER / path).read_text("utf-8")


def writing(folder: str, texts: Mapping[str, str]) -> list[str]:
    """Shell commands that put files in a folder, which is a word for the shell."""
    return [f"printf %s {shlex.quote(text)} > {folder}/{name}" for name, text in texts.items()]
