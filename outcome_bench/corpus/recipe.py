"""The `[environment]` table of a corpus file, as people write it."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from outcome_bench.base.catalog import with_home
from outcome_bench.base.fields import Several, Word, shaped
from outcome_bench.base.files import read_text
from outcome_bench.base.record import Record
from outcome_bench.errors import InputError
from outcome_bench.records.design import Recipe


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
