"""The scripts that run in containers, and where they find things there."""

import functools
from pathlib import Path

NODE_BIN = "/opt/node/bin"
DEPENDENCIES = "/opt/dependencies"
"""Laid out as the repository is, but with only node_modules in it."""


@functools.cache
def shipped(name: str) -> str:
    return (Path(__file__).parent / "scripts" / name).read_text(encoding="utf-8")
