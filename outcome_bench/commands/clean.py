"""`clean`: tidying what we left on this machine."""

import shutil
from contextlib import closing

from outcome_bench.base.files import cache, remove_abandoned_scratch
from outcome_bench.errors import InputError
from outcome_bench.sandbox.engine import Engine
from outcome_bench.sandbox.images import remove_dependencies

_REBUILT = (
    *("history", "workspaces", "snapshots", "validations", "searches"),
    *("transfers", "parcels", "views"),
)
"""The first release's workers kept their transfers in `parcels`."""
_DOWNLOADED = ("corpora", "models", "installs", "rewritten")


def clean(*, caches: bool = False, downloads: bool = False) -> list[str]:
    """Remove what killed runs left, projects' images, and on request caches. Runs always stay."""
    removed = [f"folder {folder}" for folder in remove_abandoned_scratch()]
    if engine := Engine.find():
        with closing(engine):
            removed += engine.remove_orphans()
            if not any(cache("scratch").iterdir()):  # Another command may be about to use them.
                removed += [f"image {name}" for name in remove_dependencies(engine)]
    names = (_REBUILT if caches or downloads else ()) + (_DOWNLOADED if downloads else ())
    if names and any(cache("scratch").iterdir()):
        raise InputError("Another outcome-bench command is using the cache. Wait for it to end.")
    for folder in (cache() / name for name in names):
        if folder.is_dir() and not folder.is_symlink():
            shutil.rmtree(folder)
            removed.append(f"folder {folder}")
    return removed
