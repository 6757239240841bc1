"""What is slow to make is made once for all of pytest's processes."""

import os

from filelock import FileLock


def shared(tmp_path_factory, name, fill):
    """A folder that `fill` has filled. Tests must not change it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / name
    done = folder.with_name(f"{name}.done")
    with FileLock(f"{folder}.lock"):
        if not done.exists():
            folder.mkdir(exist_ok=True)
            fill(folder)
            done.touch()
    return folder
