"""One server in a trial. It runs in the agent's container, unless it was granted something."""

import json
import os
import re
import shlex
import textwrap
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import ClassVar

from outcome_bench.agents.external.program import HOME, Addition
from outcome_bench.agents.requests import is_of_server
from outcome_bench.base.text import printable
from outcome_bench.errors import InputError, Stopped
from outcome_bench.sandbox.packages import Packages
from outcome_bench.sandbox.protocol import socket_named
from outcome_bench.setup.agent import AgentSpec
from outcome_bench.setup.attachments.protocol import Part, Placed, Scene, Seen
from outcome_bench.setup.servers.listed import Grant, Listed, expanded
from outcome_bench.setup.servers.programs import Runnable, Unrunnable, runnable

_FEATURE = "server"
_LOG_BYTES = 1500
_ADDRESS = re.compile(
    r"(-[\w-]+=)?((https?|wss?|postgres(ql)?|mysql|redis|mongodb.*?)://|\$\{\w*URL\})"
)
_OFFLINE = re.compile(
    "getaddrinfo E|fetch failed|Temporary failure in name resolution|Network is unreachable"
)
_ONLY_AN_ERROR = 1000
"""Characters. A longer result may just quote those words."""


class Server(Part):
    noun: ClassVar[str] = "server"

    owner: str
    alias: str
    """Its name, as every agent takes it."""
    listed: Listed
    grant: Grant
    tool_separator: str
    """As the agent's file has it."""

    @property
    def is_outside(self) -> bool:
        return bool(self.grant.network or self.grant.pass_env)

    @property
    def sockets(self) -> Sequence[str]:
        return [socket_named(f"server-{self.alias}")] * self.is_outside

    @property
    def layers(self) -> Sequence[Packages]:
        return () if self.listed.url else self._runnable({}).layers

    @property
    def program(self) -> tuple[str, str]:
        """The path and the text of what the agent starts."""
        own = (
            f"exec socat STDIO UNIX-CONNECT:{self.sockets[0]}" if self.sockets else self.script({})
        )
        return f"/tmp/servers/{self.alias}", f"#!/bin/bash\nexec 2>>{self._log}\n{own}\n"

    def script(self, secrets: Mapping[str, str]) -> str:
        listed = self.listed.mapped(partial(expanded, values=secrets))
        env = {"HOME": HOME, **secrets, **listed.env}
        folders = "".join(f"{layer.folder}/bin:" for layer in self.layers)
        lines = [
            f"mkdir -p {HOME}; cd {shlex.quote(listed.cwd)} || exit",
            *(f"export {shlex.quote(f'{name}={value}')}" for name, value in env.items()),
            f"PATH={folders}$PATH exec {shlex.join(self._runnable(secrets).words)}",
        ]
        return "\n".join(lines)

    def secrets(self) -> dict[str, str]:
        for name in (name for name in self.grant.pass_env if not os.environ.get(name)):
            raise InputError(f"The server {self.name} of {self.owner} is granted {name}. Set it.")
        return {name: os.environ[name] for name in self.grant.pass_env}

    def require_runnable(self) -> None:
        listed, grant, whose = self.listed, self.grant, f"The server {self.name} of {self.owner}"
        try:
            _ = self.layers
        except Unrunnable as why:
            raise InputError(
                f"{whose} cannot be started: {why}. Give it a url, or a plain command with "
                f"`install` for its packages, or leave it out.{self._advice('leave_out = true')}"
            ) from None
        seems_online = grant.network is None and any(map(_ADDRESS.match, listed.args))
        network = ["the network"] * bool(not grant.network and (listed.url or seems_online))
        if lacking := network + [name for name in listed.variables if name not in grant.pass_env]:
            names = list(dict.fromkeys([*grant.pass_env, *listed.variables]))
            lines = ["network = true"] * bool(network or grant.network)
            lines += [f"pass_env = {json.dumps(names)}"] * bool(names)
            raise InputError(
                f"{whose} needs {' and '.join(lacking)}, which it gets only if that is granted."
                + " A key in the list itself is never used: set the variable." * listed.had_secret
                + self._advice(*lines)
                + "To run without it, write leave_out = true there instead."
            )
        self.secrets()

    @contextmanager
    def running(self, scene: Scene) -> Iterator[None]:
        if self.is_outside:
            from outcome_bench.setup.servers.outside import offered  # The SDK takes a second.

            secrets = self.secrets()
            listed = self.listed.mapped(partial(expanded, values=secrets))
            script = "" if listed.url else self.script(secrets)
            with offered(self.name, listed, script, self.grant, secrets, self.sockets[0], scene):
                yield
            return
        try:
            yield
        except Stopped as stop:
            log = scene.sandbox.run(["tail", "-c", str(_LOG_BYTES), self._log], {}, 10, _LOG_BYTES)
            if log.status or not log.text.strip():
                raise
            said = textwrap.indent(printable(log.text.strip()), "    ")
            raise Stopped(f"{stop}\nThe server {self.name} printed:\n{said}") from None

    def missing(self, seen: Seen) -> Iterator[str]:
        if not any(map(self._has, seen.requests.offered)):
            yield (
                f"no request offered a tool of the server {self.name}. If it needs packages or the "
                f"network, give `install` or `network = true` under {self._table} in an arm file"
            )
        if self.grant.network is None and any(
            len(text) < _ONLY_AN_ERROR and _OFFLINE.search(text) for text in self._results(seen)
        ):
            yield (
                f"the server {self.name} failed for lack of a network. Give `network = true` under "
                f"{self._table} in an arm file, or `false` to measure it as it is"
            )

    def uses(self, seen: Seen) -> int:
        return sum(self._has(call.name) for call, _ in seen.exchanges)

    def _has(self, tool: str) -> bool:
        return is_of_server(self.alias, tool, self.tool_separator)

    def _results(self, seen: Seen) -> Iterator[str]:
        return (r.text for call, r in seen.exchanges if self._has(call.name))

    def _runnable(self, secrets: Mapping[str, str]) -> Runnable:
        return runnable([expanded(word, secrets) for word in self.listed.words], self.grant.install)

    @property
    def _log(self) -> str:
        return f"/tmp/servers/{self.alias}.log"

    @property
    def _table(self) -> str:
        is_bare = re.fullmatch(r"[\w-]+", self.name, re.ASCII)
        return f"[servers.{self.name if is_bare else json.dumps(self.name, ensure_ascii=False)}]"

    def _advice(self, *settings: str) -> str:
        lines = [f"with = [{json.dumps(self.owner, ensure_ascii=False)}]", self._table, *settings]
        shown = textwrap.indent("\n".join(lines), "    ")
        return f" Name an arm file in --arms that has:\n\n{shown}\n\n"


def placed_servers(
    listed: Mapping[str, Listed],
    grants: Mapping[str, Grant],
    owner: str,
    agent: AgentSpec,
    reserved: Collection[str],
) -> Placed:
    """`owner` is the list, as --arms names it. Raises InputError if a server cannot run."""
    servers, additions, taken = list[Server](), list[Addition](), set(reserved)
    for name, entry in listed.items():
        if (grant := grants.get(name, Grant())).leave_out:
            continue
        program = agent.having(f"with.{_FEATURE}", for_taking="MCP servers")
        feature, separator = program.features[_FEATURE], program.tool_separator
        alias = _alias(name, (*listed, *reserved), separator)
        while alias.replace("-", "_") in taken:
            alias += "2"
        taken.add(alias.replace("-", "_"))
        server = Server(
            name=name, owner=owner, alias=alias, listed=entry, grant=grant, tool_separator=separator
        )
        server.require_runnable()
        path, text = server.program
        told = feature.filled({"home": HOME, "server_name": alias, "server_program": path})
        servers.append(server)
        additions.append(told.replace(files=told.files | {path: text}))
    return Placed(parts=tuple(servers), additions=tuple(additions))


def _alias(name: str, others: Iterable[str], separator: str) -> str:
    """Under an agent that joins names with _, the tools of git_hub would pass for those of git."""

    def plain(name: str) -> str:
        return re.sub(r"[^A-Za-z0-9-]+", "_", name).strip("_") or "server"

    alias = plain(name)
    if separator and any(is_of_server(plain(other), alias, separator) for other in others):
        return alias.replace(separator, "-")
    return alias


def granting(grants: Mapping[str, Grant]) -> str:
    """To follow a description."""
    given = {
        "the network": sum(bool(each.network) for each in grants.values()),
        "secrets": sum(bool(each.pass_env) for each in grants.values()),
    }
    return "".join(f", {n} granted {what}" for what, n in given.items() if n)


def caveats(parts: Iterable[Part]) -> Iterator[str]:
    for server in (each for each in parts if isinstance(each, Server)):
        if server.grant.network:
            yield (
                f"The server {server.name} had the network. It may have shown what came after a "
                "checkpoint, or kept something from one trial for the next."
            )
        if given := ", ".join(server.grant.pass_env):
            yield f"The server {server.name} was given {given}. What it spent with that is unmetered."
        packages = (name for layer in server.layers for name in (*layer.npm, *layer.pip))
        if not all(re.search(r"[@=]v?\d", name) for name in packages):
            yield (
                f"The server {server.name} has a package without a version, and ran the one that "
                "was newest when this machine first installed it."
            )
