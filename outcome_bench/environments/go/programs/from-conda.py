"""Installs a package of conda-forge in a folder: from-conda.py PACKAGE FOLDER."""

import asyncio
import os
import sys

from rattler import install, solve


async def main(package: str, folder: str) -> None:
    await install(await solve(["conda-forge"], [package]), folder, show_progress=False)


asyncio.run(main(*sys.argv[1:]))
os._exit(0)  # Its threads can crash an interpreter that shuts down.
