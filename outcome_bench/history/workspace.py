"""The checkout that an agent works in, holding nothing from after its checkpoint."""

import stat
from pathlib import Path

from outcome_bench.files import cache
from outcome_bench.history.git import Git
from outcome_bench.history.repository import Repository
from outcome_bench.seals import kept_whole


def workspace(repository: Repository, checkpoint: str, *, full_history: bool) -> Path:
    """A checkout of `checkpoint`. Trials share it, so a sandbox must not let them write to it."""
    name = f"{checkpoint}-{'full' if full_history else 'none'}"
    return kept_whole(
        cache("workspaces") / name,
        lambda folder: _check_out(repository, checkpoint, folder, full_history),
    )


def objects_outside(folder: Path, checkpoint: str) -> set[str]:
    """The objects in a workspace that its checkpoint does not lead to. There should be none."""
    git = Git(folder / ".git")
    held = git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").decode()
    reachable = git("rev-list", "--objects", "--no-object-names", checkpoint).decode()
    return set(held.split()) - set(reachable.split())


def _check_out(repository: Repository, checkpoint: str, folder: Path, full_history: bool) -> None:
    # Cloning and then resetting would leave every later object readable.
    git = Git(folder / ".git")
    git.init(repository.location.object_format)
    depth = () if full_history else ("--depth=1",)
    source = str(repository.git.dir)
    git("fetch", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", *depth, source, checkpoint)
    # The repository's own attributes could hide a file's diffs from the agent, or rewrite it.
    (git.dir / "info").mkdir(exist_ok=True)
    (git.dir / "info/attributes").write_text(
        "* !diff -text !filter -ident !working-tree-encoding\n"
    )
    git("config", "core.logAllRefUpdates", "false")
    git("reset", "--quiet", "--hard", checkpoint)
    for path in (folder, *folder.rglob("*")):  # A container's user is not the one who built this.
        mode = path.lstat().st_mode
        if not stat.S_ISLNK(mode):
            path.chmod(mode | (0o555 if mode & stat.S_IXUSR else 0o444))
