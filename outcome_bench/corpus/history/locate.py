"""Finds the user's repository and commit. Nothing else reads their git folder.

Not through GitPython, which would pass on a variable such as GIT_DIR, and so find another one.
"""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from outcome_bench.base.text import decode
from outcome_bench.corpus.history.git import GitError
from outcome_bench.errors import InputError

_ELSEWHERE = "Run inside one, or give --repo PATH or --corpus NAME."
_OTHERWISE = "Mend that, so that `git log` works there."
_REMEDIES = (
    ("safe.bareRepository", "Give the repository's top folder with --repo."),
    ("repository extension|repo version|extensions\\.", "Install a newer git."),
    (
        "not a git repository: ",
        "If its main repository has moved, run `git worktree repair` there.",
    ),
    ("bad object|corrupt|is empty", "Run `git fsck` there, or clone it again."),
    ("config|CONFIG", "Mend that part of git's configuration."),
)
_HARMLESS = ("rev-parse", "rev-list", "worktree")
"""As they are used here, these run nothing that a repository's own configuration names."""


@dataclass(frozen=True)
class Location:
    root: Path
    """The top of the working tree, or a bare repository."""
    objects: Path
    object_format: str

    def resolve(self, rev: str) -> str:
        """The full hash of the commit that `rev` names."""
        commit = _ask(self.root, "rev-parse", "--verify", "--end-of-options", f"{rev}^{{commit}}")
        if commit:
            return commit
        try:
            newest = _git(self.root, "rev-list", "--all", "--max-count=1")
        except GitError as error:
            raise _refusal(self.root, error.reason) from None
        if not newest:
            raise InputError(f"{self.root} has no commits. Try a repository with some history.")
        raise InputError(f"{self.root} has no commit {rev!r}. Give a branch, a tag or a hash.")


def locate(path: Path) -> Location:
    if not shutil.which("git"):
        raise InputError("git is not on the PATH. Install git 2.32 or later.")
    path = path.expanduser().absolute()
    if not path.is_dir():
        state = "is not a folder" if path.exists() else "does not exist"
        raise InputError(
            f"{path} {state}. Give a git repository with --repo PATH or --corpus NAME."
        )
    try:
        found = _git(
            path,
            *("rev-parse", "--path-format=absolute", "--git-path", "objects"),
            *("--git-common-dir", "--show-object-format", "--is-shallow-repository"),
        )
    except GitError as error:
        raise _refusal(path, error.reason) from None
    objects, git_dir, object_format, shallow = found.split("\n")
    root = Path(_ask(path, "rev-parse", "--show-toplevel") or git_dir)
    if shallow == "true":
        raise InputError(
            f"{root} is a shallow clone, where the oldest commit seems to introduce everything. "
            "Complete it with `git fetch --unshallow`."
        )
    return Location(root, Path(objects), object_format)


def uncommitted_state(path: Path) -> tuple[str, bool] | None:
    """The commit that `path` is checked out at and whether it has changes, if git tracks it."""
    folder, name = (path, ".") if path.is_dir() else (path.parent, path.name)
    if not _ask(folder, "ls-files", "--", name):
        return None
    return _ask(folder, "rev-parse", "HEAD"), bool(
        _ask(folder, "status", "--porcelain", "--", name)
    )


def worktrees(root: Path) -> list[Path]:
    """Every working tree of the repository whose top is `root`. Empty, if it is no such top."""
    if not ((root / ".git").exists() or _is_bare(root)):
        return []
    listed = _ask(root, "worktree", "list", "--porcelain").split("\n")
    return [Path(line.partition(" ")[2]) for line in listed if line.startswith("worktree ")]


def has_commit(root: Path, commit: str) -> bool:
    return bool(_ask(root, "rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}"))


def _is_bare(path: Path) -> bool:
    return (path / "HEAD").is_file() and (path / "objects").is_dir()


def _refusal(path: Path, reason: str) -> InputError:
    if reason.startswith("not a git repository (or any"):
        return InputError(f"{path} is not a git repository that you can read. {_ELSEWHERE}")
    said = f"git cannot read {path}: {reason}"
    if "safe.directory" in reason:  # It ends with the command to copy.
        return InputError(said)
    remedy = next((text for sign, text in _REMEDIES if re.search(sign, reason)), _OTHERWISE)
    return InputError(f"{said.rstrip('.')}. {remedy}")


def _ask(path: Path, *args: str) -> str:
    """What git prints, or nothing if it fails."""
    try:
        return _git(path, *args)
    except GitError:
        return ""


def _git(path: Path, *args: str) -> str:
    # The user's configuration stays, in files and in variables, because it holds `safe.directory`.
    env = {
        name: value
        for name, value in os.environ.items()
        if name.startswith("GIT_CONFIG_") or not name.startswith("GIT_")
    }
    env |= {"GIT_GRAFT_FILE": os.devnull, "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
    env |= {"LC_ALL": "C"}
    command = ["git", "--no-replace-objects", "-c", "core.fsmonitor=false", "-C", str(path)]
    if args[0] in _HARMLESS and _is_bare(path):
        # Naming it is explicit. --git-dir would say so too, but it skips the check of ownership.
        command += ["-c", "safe.bareRepository=all"]
    done = subprocess.run([*command, *args], capture_output=True, env=env, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise GitError(args[0], done.stderr)
    return decode(done.stdout).rstrip("\n")
