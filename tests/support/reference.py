"""The command reference, from the real help. `make docs` runs this."""

import os
import re

from tests.support.command import bench

INTRODUCTION = """# Commands

This page is the program's own help. [Running](running.md) has the exit statuses.
"""


def help_of(*command):
    text = bench(*command, "--help", env=os.environ | {"COLUMNS": "100"}).stdout
    # Preflight's flags are those of run.
    return text.partition("\nStart here:")[0] if command == ("preflight",) else text


def reference():
    overview = help_of()
    names = re.findall(r"(?m)^  (\w+)", overview.partition("Commands:")[2])
    sections = (f"## {name}\n\n```text\n{help_of(name)}```\n" for name in names)
    return "\n".join([INTRODUCTION, *sections])


if __name__ == "__main__":
    print(reference(), end="")
