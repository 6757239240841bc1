"""`clean`: tidying what we left on this machine."""

import shutil
from contextlib import closing

from outcome_bench.errors import InputError
from outcome_bench.files import cache, remove_abandoned_scratch
from outcome_bench.sandbox.engine import Engine

_REBUILT = ("history", "workspaces", "snapshots", "transfers", "parcels", "views")
"""The first release's workers kept their transfers in `parcels`."""
_DOWNLOADED = ("corpora", "models", "installs")


def clean(*, caches: bool = False, downloads: bool = False) -> list[str]:
    """Remove what killed runs left, and on request what can be rebuilt. Runs are never removed."""
    removed = [f"folder {folder}" for folder in remove_abandoned_scratch()]
    if engine := Engine.find():
        with closing(engine):
            removed += [f"container {name[:12]}" for name in engine.remove_orphans()]
    names = (_REBUILT if caches or downloads else ()) + (_DOWNLOADED if downloads else ())
    if names and any(cache("scratch").iterdir()):
        raise InputError("Another outcome-bench command is using the cache. Wait for it to end.")
    for folder in (cache() / name for name in names):
        if folder.is_dir() and not folder.is_symlink():
            shutil.rmtree(folder)
            removed.append(f"folder {folder}")
    return removed
