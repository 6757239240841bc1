"""A memory, which may be a plugin. It is the one kind of attachment that keeps state.

So it alone is filled before a run, and started in each trial from a snapshot.
"""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Self

from outcome_bench.agents.requests import is_named, unsent_lines
from outcome_bench.base.parsing import read_toml
from outcome_bench.base.record import validated
from outcome_bench.base.registry import registered
from outcome_bench.errors import InputError
from outcome_bench.memory.plugins import parts
from outcome_bench.memory.system import MemorySettings, MemorySystem
from outcome_bench.records import Life
from outcome_bench.sandbox.packages import Packages
from outcome_bench.setup.agent import AgentSpec
from outcome_bench.setup.attachments.protocol import Attachment, Placed, Seen, Site

log = logging.getLogger(__name__)

GROUP = "outcome_bench.memories"
_DELIVERY = {"both": "a push and tools", "push": "a push", "tool": "tools"}


class MemoryAttachment(MemorySystem, Attachment):
    kind: ClassVar[str] = "memory"
    spelling: ClassVar[str] = "file.py:Class"
    needs_hiding: ClassVar[bool] = False

    @classmethod
    def recognises(cls, spelling: str, folder: Path) -> bool:
        return ":" in spelling or spelling in registered(GROUP).names

    @classmethod
    def path_in(cls, spelling: str) -> str | None:
        file = spelling.rpartition(":")[0]
        return file if file.endswith(".py") else None

    @classmethod
    def load(cls, spelling: str, folder: Path) -> Self:
        classes = {entry.name: entry.value for entry in registered(GROUP)}
        table = {"python": {"class": classes.get(spelling, spelling)}}
        settings = validated(MemorySettings, table, spelling)
        return cls(name=spelling.rpartition(":")[2], folder=folder, settings=settings)

    @classmethod
    def from_arm_file(cls, table: dict[str, Any], name: str, path: Path, here: Path) -> Self:
        settings = validated(MemorySettings, table, path)
        if settings.mcp:
            own = read_toml(path).get("mcp", {}).get("defaults", {})
            for tool in sorted(own.keys() - settings.mcp.called):
                log.warning(
                    "%s: mcp.defaults.%s has no effect, as that tool is never called.", path, tool
                )
        return cls(name=name, folder=here, settings=settings)

    @property
    def description(self) -> str:
        settings = self.settings
        if settings.plugin:
            return "a plugin, which runs inside the agent"
        if settings.builtin:
            what = f"a built-in memory that {self.traits.does}"
        else:
            what = f"a memory that is {'an MCP server' if settings.mcp else 'a Python class'}"
        return f"{what}, given as {_DELIVERY[settings.delivery]}"

    @property
    def layer(self) -> Packages | None:
        return parts.layer(self) if self.settings.plugin else None

    @property
    def server_names(self) -> list[str]:
        """As a program knows them."""
        return [*self.settings.plugin.servers] if self.settings.plugin else ["memory"]

    def taken_by(self, agent: AgentSpec) -> Self:
        """A program without MCP takes only the push of a memory that has both that and tools."""
        if plugin := self.settings.plugin:
            agent.having(*plugin.tables, for_taking=f"plugin such as {self.name}")
        if plugin or not agent.program or "mcp" in agent.program.features:
            return self
        if self.settings.delivery == "tool":
            raise InputError(
                f"The memory {self.name} has only tools, and {agent.name} takes none over MCP. "
                'Give it delivery = "push", or use another agent.'
            )
        return self.replace(settings=self.settings.replace(delivery="push"))

    def place(self, site: Site) -> Placed:
        """What it gives is known only once it runs."""
        return Placed()

    def missing(self, seen: Seen) -> Iterator[str]:
        """A plugin has neither. Its own proof is in `agents/plugin_use.py`."""
        if not seen.memory:
            return
        for name in (action.tool.name for action in seen.memory.actions):
            if not any(is_named(tool, name) for tool in seen.requests.offered):
                yield f"no request offered its tool {name}"
        yield from unsent_lines(seen.memory.pushed, "its push", seen.requests)

    def caveats(self, life: Life | None, *, has_store: bool) -> Iterator[str]:
        name, settings = self.name, self.settings
        if settings.plugin and has_store:
            yield f"{name} started from a copy of a real store."
        elif settings.plugin and (not life or life.with_history):
            part = "the episodes' messages" if settings.episodes == "message" else "the episodes"
            yield (
                f"{name} was given {part} by its `ingest` command, and not through its hooks."
                if settings.plugin.ingest
                else f"{name} was filled by sessions in which the agent read {part}, to remember them."
            )
        if life and not self.traits.can_live:
            yield f"{name} has no life: it is filled from history, as in any run."
        if settings.reduced:
            yield f"{name} ran reduced, and does not speak for the product: {settings.reduced}."
        if settings.wall_clock:
            yield f"{name} goes by the wall clock, so its results may drift with the date of the run."
        if not self.isolated:
            yield f"The trials of {name} are not isolated: its arm file cannot restore its store."
        if settings.pass_env and not settings.store:
            given = ", ".join(settings.pass_env)
            yield f"{name} was given {given}. What it spent with that is unmetered."
