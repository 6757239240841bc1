"""A corpus: a repository at a pinned commit, and the paths that questions leave out."""

import re
from contextlib import ExitStack
from pathlib import Path

from outcome_bench import catalog, seals
from outcome_bench.catalog import Word, with_home
from outcome_bench.design import EXCLUDED, Corpus, Several
from outcome_bench.errors import BenchError, InputError
from outcome_bench.files import cache
from outcome_bench.history.git import complaint
from outcome_bench.history.locate import Location, locate
from outcome_bench.progress import Advance, track
from outcome_bench.records import FORMAT, Format, Record, digest, validated

_URL = re.compile(r"[a-z+]+://|[\w.-]+@[\w.-]+:")
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")


class CorpusFile(Record):
    format: Format = FORMAT
    description: str = ""
    url: str
    commit: Word
    licence: Word | None = None
    exclude: Several[str] = EXCLUDED
    also_exclude: Several[str] = ()


def is_url(place: str) -> bool:
    return bool(_URL.match(place))


def from_repository(place: str, rev: str | None) -> tuple[Corpus, Location]:
    """The corpus that `--repo PATH|URL` names."""
    url = place if is_url(place) else None
    location = _clone(url, rev) if url else locate(Path(place))
    name = (url or str(location.root)).removesuffix("/.git").rstrip("/").removesuffix(".git")
    corpus = Corpus(
        name=re.split("[/:]", name)[-1], commit=location.resolve(rev or "HEAD"), url=_public(url)
    )
    return corpus, location


def from_catalog(entry: str, rev: str | None) -> tuple[Corpus, Location]:
    """The corpus that `--corpus NAME` or `--corpus NAME=PATH` names."""
    name, _, clone = entry.partition("=")
    path = catalog.find("corpora", name)
    pinned = validated(CorpusFile, catalog.read_toml(path), path)
    rev = rev or pinned.commit
    if clone or not is_url(pinned.url):
        location = locate(Path(clone) if clone else path.parent / with_home(pinned.url))
    else:
        location = _clone(pinned.url, rev)
    corpus = Corpus(
        name=path.stem,
        commit=location.resolve(rev),
        url=_public(pinned.url),
        exclude=pinned.exclude + pinned.also_exclude,
    )
    return corpus, location


def _public(url: str | None) -> str | None:
    """A URL as it may be stored: with no token in it, and no path of this machine."""
    if url and is_url(url) and not url.startswith("file:"):
        return _CREDENTIALS.sub("", url)
    return None


def _clone(url: str, rev: str | None) -> Location:
    """Clone into the cache. An existing clone is updated only if it lacks `rev`."""
    import git

    folder = cache("corpora") / digest(url)[:16]
    shown = _CREDENTIALS.sub("", url)
    said: list[str] = []  # A clone's errors go to its progress, and not into the exception.
    try:
        with ExitStack() as stack:
            bar: list[Advance] = []
            received = 0

            def report(
                operation: int, done: str | float, total: str | float | None, _: str
            ) -> None:
                nonlocal received
                if operation & git.RemoteProgress.RECEIVING and total:
                    if not bar:
                        bar.append(stack.enter_context(track(f"Cloning {shown}", int(total))))
                    bar[0](int(done) - received)
                    received = int(done)

            progress = git.remote.to_progress_instance(report)
            said = progress.error_lines
            seals.kept_whole(
                folder,
                lambda draft: git.Repo.clone_from(url, draft, progress, bare=True).close(),  # type: ignore[arg-type]
                costly=True,
            )
        location = locate(folder)
        try:
            location.resolve(rev or "HEAD")
        except InputError:
            with seals.lock(folder), git.Repo(folder) as clone:
                clone.git.update_environment(GIT_DIR=str(folder))  # For safe.bareRepository.
                try:
                    clone.git.fetch(
                        "--tags", "--no-auto-gc", "origin", "+refs/heads/*:refs/heads/*"
                    )
                finally:
                    seals.seal(folder)
    except git.exc.UnsafeProtocolError:
        raise InputError(
            f"{shown} uses a git protocol that runs commands. Use https or ssh."
        ) from None
    except git.GitCommandError as error:
        stderr = "\n".join(said) or error.stderr.strip().removeprefix("stderr: '").removesuffix("'")
        reason = complaint(_CREDENTIALS.sub("", stderr)).rstrip(".")
        raise BenchError(
            f"Could not fetch {shown}: {reason}. "
            "Mend that, or use an existing clone with --repo PATH or --corpus NAME=PATH."
        ) from None
    return location
