"""A memory system: the settings that an arm file gives it, and what follows from them."""

import re
import shlex
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    PositiveFloat,
    model_validator,
)

from outcome_bench.base.catalog import with_home
from outcome_bench.base.fields import Names, Several, Word, as_list, shaped
from outcome_bench.base.record import Record, digest
from outcome_bench.memory.plugins.settings import NOT_WITH_A_PLUGIN, Plugin


class Traits(NamedTuple):
    """What sets a built-in memory apart. Code asks for a trait, never for a memory's name."""

    does: str = "searches by keyword"
    is_check: bool = False
    """It is there to check the instrument, and makes no claim about a memory."""
    avoids_evidence: bool = False
    is_told_evidence: bool = False
    can_live: bool = True
    """If not, it has nothing to show but commits, and is filled with those in any run."""
    shows_everything: bool = False
    """No limit applies to what it recalls, so all of its past must fit the model."""


_TRAITS: dict[str | None, Traits] = {
    "placebo": Traits("shows unrelated text", is_check=True, avoids_evidence=True),
    "git-log": Traits("searches the log, newest first", is_check=True, can_live=False),
    "oracle": Traits(
        "shows just the evidence", is_check=True, is_told_evidence=True, can_live=False
    ),
    "full-context": Traits("shows everything", shows_everything=True),
}
BuiltIn = Literal["recall", "placebo", "git-log", "oracle", "full-context"]
_ONLY_FOR_ASKING: Any = {
    **dict.fromkeys(("reduced", "delivery", "shows_ids"), True),
    "mcp": {"search", "tools", "defaults", "handoff"},
    "python": {"query"},
}


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression ({error})") from None
    return pattern


def _as_command(value: object) -> object:
    return shlex.split(value) if isinstance(value, str) else value


def _as_commands(value: object) -> object:
    """A flat list is one command, unless it starts with a whole command line."""
    first = value[0] if isinstance(value, list) and value else None
    return [value] if isinstance(first, str) and " " not in first else as_list(value)


Command = Annotated[tuple[Word, ...], Field(min_length=1), BeforeValidator(_as_command)]
Commands = Annotated[tuple[Command, ...], BeforeValidator(_as_commands)]
Pattern = Annotated[str, AfterValidator(_compiles)]
File = Annotated[str, AfterValidator(with_home)]


class Call(Record):
    tool: str
    arguments: dict[str, JsonValue] = {}


class SpendingCall(Call):
    tokens: Pattern | None = None
    """Its first group is the number of tokens that the memory's own model spent."""


class IngestCall(SpendingCall):
    stored: Pattern
    """Found in the reply if, and only if, the episode was stored."""


class SearchCall(Call):
    empty: Pattern | None = None
    """Found in a reply that says there is nothing, which is then not pushed."""
    hits: Several[str] = ()
    """Dotted paths to the hits in a JSON reply. They then share the room, as a class's list does."""


class HealthCall(Call):
    expect: Pattern | None = None


class McpServer(Record):
    command: Command | None = None
    url: str | None = None
    headers: dict[str, Word] = {}
    tools: Names = ()
    defaults: dict[str, dict[str, JsonValue]] = {}
    """By tool, arguments for the calls that do not give them."""
    ingest: IngestCall
    search: SearchCall
    consolidate: SpendingCall | None = None
    health: HealthCall | None = None
    handoff: Call | None = None

    @property
    def called(self) -> set[str]:
        """The tools that the agent or the harness may call."""
        calls = (self.ingest, self.search, self.consolidate, self.health, self.handoff)
        return {*self.tools, *(call.tool for call in calls if call)}

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either command or url")
        return self


class PythonClass(Record):
    name: Annotated[File, shaped(r".+:[\w.]+", "must be file.py:Class or package.module:Class")] = (
        Field(alias="class")
    )
    interpreter: File = "{python}"
    options: dict[str, JsonValue] = {}
    query: Literal["{question}", "{quoted}", "{topic}"] = "{question}"
    """What a push is given."""


class Install(Record):
    pip: Several[str] = ()
    constraints: str | None = None
    """A pip constraints file, beside the arm file."""
    npm: Several[str] = ()
    prepare: Commands = ()
    python: Word | None = None
    """A version such as 3.12, or a program's name or path."""
    python_check: str | None = None
    """Code that the interpreter must be able to run."""


class ExternalStore(Record):
    """Commands that move a store which is not a folder into and out of `{state}`."""

    reset: Command
    snapshot: Command
    restore: Command
    adopt: Command | None = None
    """Reads the user's own store at `{source}` into `{state}`, as `snapshot` would write it."""


class MemorySettings(Record):
    builtin: BuiltIn | None = None
    python: PythonClass | None = None
    mcp: McpServer | None = None
    plugin: Plugin | None = None
    delivery: Literal["tool", "push", "both"] = "both"
    episodes: Literal["message", "full"] = "full"
    episode_characters: Annotated[int, Field(ge=200)] = 2_000_000
    """A longer episode is cut, and says so. The built-in memories take any length."""
    shows_ids: bool = True
    relocatable: bool = True
    wall_clock: bool = False
    reduced: str | None = None
    version: Word | None = None
    source: Several[str] = ()
    env: dict[str, Word] = {}
    pass_env: Names = ()
    secrets: Names | None = None
    """Which variables hold keys. Without this, their names and values are read for a sign."""
    start_seconds: PositiveFloat = 120
    call_seconds: PositiveFloat = 60
    ingest_seconds: PositiveFloat = 600
    install: Install | None = None
    store: ExternalStore | None = None
    store_paths: Several[str] = ()
    """All that --store copies from a folder. A single file is copied to the first of them."""

    @model_validator(mode="after")
    def _one_memory(self) -> Self:
        kinds = (self.builtin, self.python, self.mcp, self.plugin)
        if sum(kind is not None for kind in kinds) != 1:
            raise ValueError(
                "give exactly one of builtin, instructions, [python], [mcp] and [plugin], "
                "or only `with`"
            )
        for name, advice in NOT_WITH_A_PLUGIN.items() if self.plugin else ():
            if getattr(self, name) != MemorySettings.model_fields[name].default:
                raise ValueError(f"{name} is not for a plugin. {advice}")
        if self.mcp and self.delivery != "push" and not self.mcp.tools:
            raise ValueError('list the agent\'s tools in mcp.tools, or set delivery = "push"')
        return self


class MemorySystem(Record):
    name: str
    folder: Path
    """What `{here}` stands for."""
    settings: MemorySettings

    @property
    def traits(self) -> Traits:
        return _TRAITS.get(self.settings.builtin, Traits())

    @property
    def sha256(self) -> str:
        # Defaults are left out, so that a setting added in a later release changes no hash.
        return digest(self.settings.model_dump(mode="json", exclude_defaults=True))

    @property
    def filling(self) -> dict[str, Any]:
        """The settings that decide what it stores. The others say only how it is asked."""
        return self.settings.model_dump(
            mode="json", exclude=_ONLY_FOR_ASKING, exclude_defaults=True
        )

    @property
    def isolated(self) -> bool:
        """Whether every trial can start from the snapshot."""
        return bool(self.settings.store or not (self.settings.mcp and self.settings.mcp.url))

    @property
    def exclusive(self) -> bool:
        """Whether its state can be in only one place, so that its trials must take turns."""
        return bool(self.settings.store) or not (self.settings.relocatable and self.isolated)
