"""What is slow to make is made once for all of pytest's processes."""

import functools
import os
import shutil
from pathlib import Path

import httpcore2
from filelock import FileLock

from outcome_bench.setup import setup

DOWNLOADS = Path(
    os.environ.get("OUTCOME_BENCH_TEST_DOWNLOADS", Path(__file__).parents[2] / ".venv/downloads")
)


def shared(tmp_path_factory, name, fill):
    """A folder that `fill` has filled. Tests must not change it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / name
    done = folder.with_name(f"{name}.done")
    with FileLock(f"{folder}.lock"):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            done.touch()
    return folder


def link_downloads(cache):
    """They outlast the session. Among them are the locks that let each layer be built once."""
    cache.mkdir(parents=True, exist_ok=True)
    for name in ("models", "installs"):
        (DOWNLOADS / name).mkdir(parents=True, exist_ok=True)
        (cache / name).symlink_to(DOWNLOADS / name)


def share_the_cores():
    """Other tests have the rest, and with one job a journal keeps the order of its plan."""
    setup.usable_cores = lambda: 1


def share_certificates():
    """Each client of an SDK would read all of the machine's again."""
    httpcore2.default_ssl_context = functools.cache(httpcore2.default_ssl_context)
