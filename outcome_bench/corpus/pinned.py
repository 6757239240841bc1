"""A corpus: a repository at a pinned commit, and the file in which people describe one."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from outcome_bench.base import catalog
from outcome_bench.base.catalog import with_home
from outcome_bench.base.fields import Several, Word, shaped
from outcome_bench.base.files import read_text
from outcome_bench.base.parsing import read_toml
from outcome_bench.base.record import FORMAT, Format, Record, validated
from outcome_bench.corpus.history.git import without_credentials
from outcome_bench.corpus.history.locate import Location, locate
from outcome_bench.errors import InputError
from outcome_bench.records import EXCLUDED, Corpus, Recipe

_URL = re.compile(r"[a-z+]+://|[\w.-]+@[\w.-]+:")


def _as_script(value: object) -> object:
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return "\n".join(value)
    return value


def _as_words(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


_Text = Annotated[str, AfterValidator(str.strip)]
_Script = Annotated[_Text, BeforeValidator(_as_script)]
"""Shell commands, as one text or as a list."""
_Globs = Several[Annotated[_Text, AfterValidator(lambda glob: glob.removeprefix("./"))]]
_Package = Annotated[_Text, shaped(r"\w\S*", 'must name one package, such as "libpq-dev"')]
_Variable = Annotated[str, shaped(r"[A-Za-z_][A-Za-z0-9_]*", "is no name for a variable")]


class RecipeTable(Record):
    image: _Text = ""
    dockerfile: _Text = ""
    """Its path, from the corpus file's folder."""
    apt: Annotated[tuple[_Package, ...], BeforeValidator(_as_words)] = ()
    files: _Globs = ()
    setup: _Script = ""
    env: dict[_Variable, Word] = {}
    test: _Script = ""
    report: _Text = ""
    tests: _Globs = ()
    settings: _Globs = ()
    plant: str = ""

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, table: object) -> object:
        if not isinstance(table, dict):
            return table
        if len(lowered := {key.lower(): value for key, value in table.items()}) < len(table):
            raise ValueError("gives one setting twice, in different spellings. Keep one")
        return lowered

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.image and self.dockerfile:
            raise ValueError("give `image` or `dockerfile`, not both")
        if self.test and bool(re.search(r"(?<!\$)\{report}", self.test)) == bool(self.report):
            raise ValueError(
                "either `test` writes JUnit XML to {report}, or `report` says where it does, "
                'such as "build/test-results/*.xml". Give one of the two'
            )
        for name in ("report", "tests", "settings", "plant"):
            if getattr(self, name) and not self.test:
                raise ValueError(f"`{name}` needs `test`, the command that runs the tests")
        if self.files and not self.setup:
            raise ValueError("`files` needs `setup`, the commands that read them")
        if self.plant and "{word}" not in self.plant:
            raise ValueError("`plant` must have {word} in the name of its test")
        for name, value in self.env.items():
            if re.search(rf"\$\{{?{name}\b", value):
                raise ValueError(f"env.{name} is taken as it stands. Write out ${name} in full")
        return self

    def recipe(self, folder: Path) -> Recipe | None:
        """None if it says nothing."""
        text = None
        if self.dockerfile:
            path = folder / with_home(self.dockerfile)
            text = read_text(path)
            if not re.search(r"(?im)^\s*FROM\s", text):
                raise InputError(f"{path} is no Dockerfile: it has no FROM line.")
        found = Recipe(**self.model_dump() | {"image": self.image or None, "dockerfile": text})
        return None if found == Recipe() else found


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
