"""The code of an earlier release, taken from this repository's own history."""

import io
import os
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.support.sharing import shared

CHECKOUT = Path(__file__).parents[2]
RELEASES = (
    "680c365803df4abc212de92ea802177e2ab70909",
    "2f87cc44997ea6e8ee819f1847401063b1206582",
    "08a0b098998779bf0094ef3a7f68e02546f58cfb",
)
STORED_LIFE = CHECKOUT / "analysis/results/20261229-131806-4ec7838a2f6e"


def unpacked(commit, tmp_path_factory):
    return shared(tmp_path_factory, commit, lambda folder: _unpack(commit, folder))


def _unpack(commit, folder):
    archive = subprocess.run(["git", "-C", CHECKOUT, "archive", commit], capture_output=True)
    if archive.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this clone lacks {commit[:7]}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")


def using(release):
    """The environment in which `python -m outcome_bench` is that release."""
    return os.environ | {"PYTHONPATH": str(release)}
