"""The [plugin] table of an arm file."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from outcome_bench.base.fields import Names, Several, Word, shaped
from outcome_bench.base.record import Record
from outcome_bench.sandbox.allowance import Allowance
from outcome_bench.sandbox.packages import Packages

NOT_WITH_A_PLUGIN = {
    "install": "Use [plugin.install]",
    "env": "Use [plugin.env]",
    "pass_env": "No key enters a container: its model is at {url}, with {memory_token}",
    **dict.fromkeys(("delivery", "relocatable", "store"), "Leave it out"),
}
"""Settings of an arm file, each with what to do instead."""

Event = Literal[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "PostCompact",
    "Stop",
    "SessionEnd",
]
Shell = Annotated[str, shaped(r"(?s).*\S.*", "must be a shell command")]
Writable = Annotated[
    str,
    shaped(
        r"(?!.*/\.\.(/|$))(~|\{home\}|\{state\}|/tmp)/[^/].*",
        "must be below {home} or /tmp, as a trial can write nowhere else",
    ),
]


class Hook(Record):
    command: Shell
    matcher: str = ""
    timeout: PositiveFloat | None = None
    in_background: bool = Field(False, alias="async")


def _as_hooks(value: object) -> object:
    listed = value if isinstance(value, list | tuple) else [value]
    return [{"command": each} if isinstance(each, str) else each for each in listed]


class Plugin(Record):
    needs: Names = ()
    """Features of the agent to switch on, beyond those that the settings below imply."""
    install: Packages = Packages()
    """Its `constraints` is the name of a file beside the arm file."""
    folder: str | None = None
    """A plugin in Claude Code's format."""
    hooks: dict[Event, Annotated[tuple[Hook, ...], BeforeValidator(_as_hooks)]] = {}
    hook_seconds: PositiveInt | None = None
    """In place of the timeout of every hook, also those of `folder`."""
    servers: dict[Annotated[str, shaped(r"[\w-]+", "use letters, digits, - and _")], Shell] = {}
    """MCP servers on standard input and output."""
    env: dict[str, Word] = {}
    """For its own commands, hooks and servers. The agent does not get it."""
    files: dict[Writable, str] = {}
    state: Writable = "/tmp/state"
    gigabytes: Annotated[float, Field(gt=0, le=1024)] = 2
    """Of memory for its processes, on top of the agent's. It gets a quarter as much for files."""
    before: Shell | None = None
    after: Shell | None = None
    consolidate: Shell | None = None
    """After `after`, and only if the state is kept."""
    ingest: Shell | None = None
    """Stores {episodes}. Without it, the agent reads them."""
    adopt: Shell | None = None
    """Fits a copy of the user's own store to the container."""
    shows: Several[str] = ()
    """Files of the state whose text must reach the model, if they have any."""
    expect: Several[str] = ()
    """Texts that must reach the model in every trial."""

    @model_validator(mode="after")
    def _can_be_proven(self) -> Self:
        if not (self.folder or self.hooks or self.servers or self.shows or self.expect):
            raise ValueError(
                "nothing would show that it reached the model. "
                "Give folder, hooks, servers, shows or expect"
            )
        if "{state}" in self.state:
            raise ValueError("state cannot be inside itself. Give a folder such as {home}/.notes")
        for name in self.env:
            if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
                raise ValueError(f"env: {name!r} cannot be the name of a variable")
        return self

    @property
    def allowance(self) -> Allowance:
        memory = round(self.gigabytes * (1 << 30))
        return Allowance(memory=memory, scratch=memory // 4)

    @property
    def tables(self) -> list[str]:
        """What an agent's file must have."""
        return [f"with.{name}" for name in self.features]

    @property
    def features(self) -> list[str]:
        implied = {
            "plugin": self.folder,
            "hooks": self.hooks,
            "server": self.servers or self.folder,
        }
        return list(dict.fromkeys([*self.needs, *(name for name in implied if implied[name])]))

    @property
    def ingest_is_free(self) -> bool:
        return self.ingest is not None and "{memory_token}" not in self.ingest
