"""conda.py VERSION FOLDER: installs that Python from conda-forge."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(version: str, folder: str) -> None:
    records = await rattler.solve(
        ["conda-forge"], [f"python {version}.*"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, Path(folder), show_progress=False)


if __name__ == "__main__":
    if certificate := os.environ.get("PIP_CERT"):
        os.environ.setdefault("SSL_CERT_FILE", certificate)
    asyncio.run(install(*sys.argv[1:]))
    os._exit(0)  # Its threads can crash an interpreter that is shutting down.
