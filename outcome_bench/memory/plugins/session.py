"""One plugin in one container, from restoring its state to taking that state out again."""

import json
import shlex
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from outcome_bench.base.text import printable
from outcome_bench.errors import Fault, InputError, Stopped
from outcome_bench.memory.launch import filled
from outcome_bench.memory.plugins import archives, hooks, parts
from outcome_bench.memory.plugins.folder import COPY, Unusable, read_folder
from outcome_bench.memory.plugins.hooks import ENV, ROOT, Firing, Table, Watch
from outcome_bench.memory.system import MemorySystem
from outcome_bench.sandbox.allowance import MARK_AS_PLUGIN
from outcome_bench.sandbox.protocol import Container, FileRefused, TooLarge

HERE = f"{ROOT}/here"

_LOG = f"{ROOT}/log"
_LOG_BYTES = 1500
_MAX_MANIFEST_BYTES = 1 << 20
_TOOK_TOO_MUCH = 28
_MAKE_ROOM = f"""(($(stat -f -c '%a * %S' /tmp) > 16 << 20)) && exit
(($(du -skc "$2" "$3" | tail -n 1 | cut -f 1) > $1)) && exit {_TOOK_TOO_MUCH}
find /tmp -path "$2" -prune -o -path "$3" -prune -o -type f -size +8M -exec truncate -s 0 {{}} +"""


class Wiring(NamedTuple):
    """What the agent must be told, in the terms of its features."""

    folder: str
    hooks: str
    """As JSON."""
    servers: dict[str, str]
    """The program of each, which takes no arguments."""


class Session:
    def __init__(self, system: MemorySystem, snapshot: Path, *, kept: bool = False) -> None:
        """`kept` says that `final_state` will be asked for."""
        self.system, self.plugin, self.snapshot = system, parts.plugin_of(system), snapshot
        self.kept = kept
        self.watch = Watch(self.plugin.hook_seconds)
        self.wiring = Wiring(COPY, "", {})
        self.fired: list[Firing] = []
        self.shells: list[str] = []
        """The agent's tools that are sure to reach a hook on all tools. Others may pass it by."""
        self.tool_separator = ""
        """As the agent's file has it."""
        self.log = ""
        """The end of what its commands and servers printed, to follow a sentence."""
        self._values: dict[str, str] = {}

    def text(self, template: str) -> str:
        return str(filled(template, self._values))

    def restore(self, box: Container, values: Mapping[str, str]) -> None:
        """`values` has at least `home`."""
        plugin = self.plugin
        self._values = {"here": HERE, "install": parts.layer(self.system).folder, **values}
        self._values["state"] = self._path(plugin.state)
        with self._moving("restored"):
            files: dict[str, Path | str] = {
                **archives.files_below(self.snapshot, self._values["state"])
            }
        for file in parts.own_files(self.system):
            files[f"{HERE}/{file.relative_to(self.system.folder)}"] = file
        files |= {self._path(path): self.text(text) for path, text in plugin.files.items()}
        env = {"HOME": values["home"]} | {name: self.text(v) for name, v in plugin.env.items()}
        exports = "".join(f"export {name}={shlex.quote(v)}\n" for name, v in env.items())
        files[ENV] = f"{MARK_AS_PLUGIN}\n{exports}"
        files[hooks.WATCHER] = hooks.WATCH
        folders = shlex.join([self._values["state"], values["home"]])
        self._must(box, "restoring its state", f"{archives.put(box, files)} && mkdir -p {folders}")

    def start(self, box: Container) -> None:
        """Make its hooks and servers ready for the agent, and run `before`."""
        plugin, files, copying = self.plugin, dict[str, Path | str](), "true"
        servers = {
            name: (dict[str, str](), self._shell(command))
            for name, command in plugin.servers.items()
        }
        if place := parts.folder_of(plugin):
            place = self.text(place)
            try:
                folder = read_folder(
                    lambda path: box.get(f"{place}/{path}", _MAX_MANIFEST_BYTES),
                    self.watch,
                    self._values["home"],
                )
            except (Unusable, TooLarge, FileRefused) as problem:
                raise InputError(
                    f"The plugin folder of {self.system.name} cannot be used: {problem}."
                ) from None
            copying = f"cp -R {shlex.quote(place)}/. {COPY}"
            files |= {f"{COPY}/{path}": text for path, text in folder.rewritten.items()}
            servers |= {name: (env, f"exec {run}") for name, (env, run) in folder.servers.items()}
        programs = {name: f"{ROOT}/servers/{name}" for name in servers}
        for name, (env, command) in servers.items():
            exports = [f"export {shlex.quote(key)}={value}" for key, value in env.items()]
            # The arm file's variables come last, so that they win.
            lines = ["#!/bin/bash", f". {ENV}", *exports, f". {ENV}", f"exec 2>>{_LOG}", command]
            files[programs[name]] = "\n".join(lines)
        self.wiring = Wiring(COPY, json.dumps({"hooks": self._own_hooks()}), programs)
        if files:
            self._must(box, "copying its folder", f"{copying} && {archives.put(box, files)}")
        self.run(box, "before", plugin.before, self.system.settings.start_seconds)

    def finish(self, box: Container, *, killed: bool) -> None:
        """Let it store what it has seen, unless its processes were `killed` with the agent."""
        self._make_room(box)
        if not killed:
            if any(hook.in_background for hook in self.watch.hooks):
                self.run(box, "background hooks", hooks.WAIT)
            self.run(box, "after", self.plugin.after)
        if self.kept:
            self.run(box, "consolidate", self.plugin.consolidate)
        self._read_log(box)  # This also stops its processes.
        if self.watch.hooks:
            with self._moving("read", "what its hooks printed"):
                fired = hooks.firings(archives.taken(box, hooks.FIRED))
            self.fired = [each for each in fired if each.hook < len(self.watch.hooks)]

    def final_state(self, box: Container, folder: Path) -> None:
        """Stop its processes, and make `folder`, which another session can start from."""
        box.run(["true"], {}, self.system.settings.call_seconds, 1)
        with self._moving("kept"):
            state = archives.taken(box, self._values["state"], self.system.settings.store_paths)
            archives.unpack(state, folder)

    def run(self, box: Container, name: str, command: str | None, seconds: float = 0) -> None:
        """One of its own commands. What that leaves running goes on."""
        if command:
            script = f". {ENV}\nset -e\n{self._shell(command)}"
            self._must(box, f"`{name}`", script, seconds)

    def _make_room(self, box: Container) -> None:
        """If /tmp is full, either the plugin took the agent's part, or the agent took the plugin's."""
        if room := box.for_plugin:
            own = [str(room.scratch >> 10), self._values["state"], ROOT]
            seconds = self.system.settings.call_seconds
            ran = box.run_and_leave(
                ["bash", "-c", _MAKE_ROOM, "bash", *own], {}, seconds, _LOG_BYTES
            )
            if ran.status == _TOOK_TOO_MUCH:
                raise Fault(
                    f"the plugin filled /tmp, with more than its {room.scratch >> 20} MB of files. "
                    "If it needs more, set `gigabytes` under [plugin]"
                )

    def _read_log(self, box: Container) -> None:
        said = box.run(["sh", "-c", f"tail -c {_LOG_BYTES} {_LOG} 2>/dev/null"], {}, 60, _LOG_BYTES)
        text = textwrap.indent(printable(said.text.strip()), "    ")
        self.log = text and f"\nThe end of its log:\n{text}"

    def _must(self, box: Container, what: str, script: str, seconds: float = 0) -> None:
        seconds = seconds or self.system.settings.ingest_seconds
        quiet = f"mkdir -p {ROOT}; exec >>{_LOG} 2>&1 </dev/null\n{script}"
        ran = box.run_and_leave(["bash", "-c", quiet], {}, seconds, _LOG_BYTES)
        if ran.status:
            how = f"took over {seconds:g} s" if ran.timed_out else f"ended with status {ran.status}"
            self._read_log(box)
            raise Stopped(f"The memory of {self.system.name} failed: {what} {how}.{self.log}")

    def _own_hooks(self) -> Table:
        first, table = len(self.watch.hooks), Table()
        for event, given in self.plugin.hooks.items():
            for hook in given:
                entry = hook.model_dump(by_alias=True, exclude_defaults=True, exclude={"matcher"})
                entry |= {"type": "command", "command": self._shell(hook.command)}
                if hook.timeout:
                    entry["timeout"] = round(hook.timeout) or 1
                group = {"matcher": hook.matcher} if hook.matcher else {}
                table.setdefault(event, []).append(group | {"hooks": [entry]})
        return self.watch.with_witness(self.watch.over(table), first) if table else {}

    def _shell(self, command: str) -> str:
        return str(filled(command, {name: shlex.quote(v) for name, v in self._values.items()}))

    def _path(self, path: str) -> str:
        return self.text(f"{{home}}{path[1:]}" if path.startswith("~") else path).rstrip("/")

    @contextmanager
    def _moving(self, verb: str, what: str = "the state") -> Iterator[None]:
        try:
            yield
        except archives.NotMoved as problem:
            raise Stopped(f"In {self.system.name}, {what} cannot be {verb}: {problem}.") from None
