"""A list of MCP servers, such as .mcp.json, with the files that their commands name."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar, Self

from outcome_bench.base.catalog import with_home
from outcome_bench.base.files import read_text
from outcome_bench.base.record import Record, digest
from outcome_bench.base.text import count
from outcome_bench.corpus.agent_files.on_disk import read_files, top_of
from outcome_bench.corpus.history.workspace import Content
from outcome_bench.errors import InputError
from outcome_bench.memory.references import is_code, reached
from outcome_bench.sandbox.mounts import WORKSPACE
from outcome_bench.setup.agent import AgentSpec
from outcome_bench.setup.attachments.protocol import Attachment, Placed, Site, named
from outcome_bench.setup.servers.listed import Grant, Listed, expanded, parsed, servers_in
from outcome_bench.setup.servers.server import caveats, granting, placed_servers

_OF_THE_SYSTEM = re.compile(r"/(usr/)?(s?bin|lib|etc)/.*|.*/(npx|uvx?|node|python[\d.]*)")
_AFTER_A_FLAG = re.compile(r"(-[\w-]+=)?(.*)", re.S)


class Grantee(Attachment):
    """An attachment with servers, to which an arm's file may grant what they need."""

    grants: dict[str, Grant] = {}

    def granted(self, grants: Mapping[str, Grant]) -> Self:
        return self.replace(grants=self.grants | dict(grants))


class _Brought(Record):
    """A file on the user's disk that a server names."""

    path: Path
    contents: dict[str, Content]
    """Itself and all that it reaches in its folder, by their paths from there."""


class Servers(Grantee):
    kind: ClassVar[str] = "servers"
    spelling: ClassVar[str] = "a .json file of MCP servers"

    written: str
    """As the arm names it, for messages."""
    path: Path
    servers: dict[str, Listed]
    brought: dict[str, _Brought]
    """By the word that names each."""

    @classmethod
    def recognises(cls, spelling: str, folder: Path) -> bool:
        return spelling.lower().endswith((".json", ".jsonc"))

    @classmethod
    def load(cls, spelling: str, folder: Path) -> Self:
        path = Path(os.path.abspath(folder / with_home(spelling)))  # noqa: PTH100  Links stay.
        settings = parsed(read_text(path), spelling)
        key = "mcp" if "mcp" in settings and "mcpServers" not in settings else "mcpServers"
        if not (servers := servers_in(settings, key, spelling)):
            raise InputError(f'{spelling} has no server under "{key}". Add one.')
        top = top_of(path.parent)
        at_the_top = partial(re.compile(rf"{re.escape(str(top))}(?![\w.-])").sub, WORKSPACE)
        servers = {name: server.mapped(at_the_top) for name, server in servers.items()}
        found = {
            word: _brought(word, path.parent.resolve(), top, spelling)
            for server in servers.values()
            for word in _may_be_paths(server)
        }
        brought = {word: each for word, each in found.items() if each}
        return cls(
            name=named(path),
            written=spelling,
            path=path.resolve(),
            servers=servers,
            brought=brought,
        )

    def granted(self, grants: Mapping[str, Grant]) -> Self:
        granted = super().granted({name: grants[name] for name in grants if name in self.servers})
        words = {word for server in granted._kept for word in _may_be_paths(server)}
        return granted.replace(brought={w: each for w, each in self.brought.items() if w in words})

    @property
    def _kept(self) -> list[Listed]:
        return [s for n, s in self.servers.items() if not self.grants.get(n, Grant()).leave_out]

    @property
    def sha256(self) -> str:
        files = (ascii(sorted(each.contents.items())) for each in self.brought.values())
        settings = self.model_dump(include={"servers", "grants"}, exclude_defaults=True)
        return digest(settings, *files)

    @property
    def description(self) -> str:
        return count(len(self._kept), "MCP server") + granting(self.grants)

    @property
    def own_paths(self) -> Sequence[Path]:
        return [self.path]

    def taken_by(self, agent: AgentSpec) -> Self:
        """What a server lacks is refused now, before any task is mined."""
        if not placed_servers(self.servers, self.grants, self.written, agent, ()).parts:
            raise InputError(f"Every server of {self.name} is left out. Keep one.")
        return self

    def place(self, site: Site) -> Placed:
        """What the checkpoint has is taken as it was then, since today's may know the future."""
        files, words = dict[str, Content](), dict[str, str]()
        for word, each in self.brought.items():
            folder = _place_of(each, site)
            words[word] = f"{_flag_and_value(word)[0]}{WORKSPACE}/{folder / each.path.name}"
            files |= {
                str(folder / path): content
                for path, content in each.contents.items()
                if not site.has(str(folder / Path(path).parts[0]))
            }
        servers = {n: s.mapped(lambda word: words.get(word, word)) for n, s in self.servers.items()}
        placed = placed_servers(servers, self.grants, self.written, site.agent, site.reserved)
        return placed.replace(files=files, undated=site.undated(files.values()))

    def review(self, sites: Sequence[Site]) -> Iterator[str]:
        return caveats(self.place(sites[0]).parts)


def _may_be_paths(server: Listed) -> tuple[str, ...]:
    return *server.words, *server.env.values()


def _flag_and_value(word: str) -> tuple[str, str]:
    found = _AFTER_A_FLAG.fullmatch(word)
    assert found
    return found[1] or "", found[2]


def _brought(word: str, beside: Path, top: Path, owner: str) -> _Brought | None:
    """The agent can read what is brought. So no dotfile is, and from outside the project only code."""
    value = with_home(expanded(_flag_and_value(word)[1], {"HOME": "~"}))
    if _OF_THE_SYSTEM.fullmatch(value) or not re.search("[./]", value):
        return None
    value = value.removeprefix(f"{WORKSPACE}/")
    paths = (Path(os.path.normpath(folder / value)) for folder in (beside, top))
    if not (path := next(filter(os.path.isfile, paths), None)):
        return None

    def may_be_brought(file: Path) -> bool:
        real = file.resolve()
        is_hidden = real.name.startswith(".") or ".git" in real.parts
        return not is_hidden and (is_code(real) or real.is_relative_to(top))

    near = (each for each in reached([path], [], path.parent) if path.parent in each.parents)
    if path not in (own := sorted(filter(may_be_brought, near))):
        return None
    return _Brought(path=path, contents=read_files(own, path.parent, owner))


def _place_of(brought: _Brought, site: Site) -> Path:
    """Its folder in the workspace: the one that it has in the repository, if it is in that."""
    if site.repository and brought.path.is_relative_to(site.repository):
        return brought.path.parent.relative_to(site.repository)
    return Path(".servers", digest(ascii(sorted(brought.contents.items())))[:8])
