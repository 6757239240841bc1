"""A corpus: a repository at a pinned commit, and the paths that questions leave out."""

import re
from pathlib import Path

from outcome_bench.base import catalog
from outcome_bench.base.catalog import with_home
from outcome_bench.base.fields import Several, Word
from outcome_bench.base.parsing import read_toml
from outcome_bench.base.record import FORMAT, Format, Record, validated
from outcome_bench.corpus.history.git import without_credentials
from outcome_bench.corpus.history.locate import Location, locate
from outcome_bench.corpus.recipe import RecipeTable
from outcome_bench.records.design import EXCLUDED, Corpus

_URL = re.compile(r"[a-z+]+://|[\w.-]+@[\w.-]+:")


class CorpusFile(Record):
    format: Format = FORMAT
    description: str = ""
    url: str
    commit: Word
    licence: Word | None = None
    exclude: Several[str] = EXCLUDED
    also_exclude: Several[str] = ()
    environment: RecipeTable = RecipeTable()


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
    pinned = validated(CorpusFile, read_toml(path), path)
    rev, recipe = rev or pinned.commit, pinned.environment.recipe(path.parent)
    if clone or not is_url(pinned.url):
        location = locate(Path(clone) if clone else path.parent / with_home(pinned.url))
    else:
        location = _clone(pinned.url, rev)
    corpus = Corpus(
        name=path.stem,
        commit=location.resolve(rev),
        url=_public(pinned.url),
        exclude=pinned.exclude + pinned.also_exclude,
        environment=recipe,
    )
    return corpus, location


def _public(url: str | None) -> str | None:
    """A URL as it may be stored: with no token in it, and no path of this machine."""
    if url and is_url(url) and not url.startswith("file:"):
        return without_credentials(url)
    return None


def _clone(url: str, rev: str | None) -> Location:
    from outcome_bench.corpus.history.cloning import cached_clone

    return cached_clone(url, rev or "HEAD")
