"""Our own clone of a repository that is given by its address.

GitPython runs git in the user's environment, which is right here: it holds their proxies and keys.
"""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

import git

from outcome_bench.base import seals
from outcome_bench.base.files import cache
from outcome_bench.base.progress import Advance, track
from outcome_bench.base.record import digest
from outcome_bench.corpus.history.git import complaint, without_credentials
from outcome_bench.corpus.history.locate import Location, has_commit, locate
from outcome_bench.errors import BenchError, InputError


def cached_clone(url: str, rev: str) -> Location:
    """Clone into the cache. An existing clone is updated only if it lacks `rev`."""
    folder = cache("corpora") / digest(url)[:16]
    location = locate(seals.kept_whole(folder, partial(_clone, url), costly=True))
    if not has_commit(location.root, rev):
        _update(url, folder)
    return location


def _clone(url: str, folder: Path) -> None:
    shown = without_credentials(url)
    with ExitStack() as stack:
        progress = _Receiving(f"Cloning {shown}", stack)
        try:
            git.Repo.clone_from(url, folder, progress, bare=True).close()  # type: ignore[arg-type]
        except git.exc.UnsafeProtocolError:
            raise InputError(
                f"{shown} uses a git protocol that runs commands. Use https or ssh."
            ) from None
        except git.GitCommandError as error:
            # A clone's errors go to its progress, and not into the exception.
            raise _failure(url, "\n".join(progress.error_lines) or _stderr(error)) from None


def _update(url: str, folder: Path) -> None:
    with seals.lock(folder), git.Repo(folder) as clone:
        clone.git.update_environment(GIT_DIR=str(folder))  # For safe.bareRepository.
        try:
            clone.git.fetch("--tags", "--no-auto-gc", "origin", "+refs/heads/*:refs/heads/*")
        except git.GitCommandError as error:
            raise _failure(url, _stderr(error)) from None
        finally:
            seals.seal(folder)


def _stderr(error: git.GitCommandError) -> str:
    return error.stderr.strip().removeprefix("stderr: '").removesuffix("'")


def _failure(url: str, stderr: str) -> BenchError:
    reason = complaint(without_credentials(stderr)).rstrip(".")
    return BenchError(
        f"Could not fetch {without_credentials(url)}: {reason}. "
        "Mend that, or use an existing clone with --repo PATH or --corpus NAME=PATH."
    )


class _Receiving(git.RemoteProgress):
    """Opens a progress bar on `stack` once git knows how many objects there are."""

    def __init__(self, label: str, stack: ExitStack) -> None:
        super().__init__()
        self._label, self._stack = label, stack
        self._advance: Advance | None = None
        self._received = 0

    def update(
        self,
        op_code: int,
        cur_count: str | float,
        max_count: str | float | None = None,
        message: str = "",
    ) -> None:
        if op_code & self.RECEIVING and max_count:
            if not self._advance:
                self._advance = self._stack.enter_context(track(self._label, int(max_count)))
            self._advance(int(cur_count) - self._received)
            self._received = int(cur_count)
