"""Runs a user's memory class in a process of its own, and speaks JSON lines for it.

This file runs under the memory's own Python, so it imports the standard library alone.
"""

from __future__ import annotations

import asyncio
import importlib
import importlib.util
import inspect
import json
import os
import sys
import traceback
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import unquote, urlsplit

_OWN = ("open", "ingest", "consolidate", "handoff", "tools", "call", "close")


def load(here: str, name: str) -> Any:
    """The class that `file.py:Class` or `package.module:Class` names."""
    where, _, attribute = name.rpartition(":")
    if where.endswith(".py"):
        path = Path(here, where)
        here, where = str(path.parent), path.stem
    sys.path.insert(0, here)
    return getattr(importlib.import_module(where), attribute)


def describe(answer: str, here: str = "", name: str = "") -> None:
    """Write down this environment's packages, and where its code can change without a version."""
    from importlib.metadata import distributions  # It is slow, and every trial starts this file.

    packages, sources, names = set(), set(), set()
    for each in distributions():
        metadata = each.metadata  # Parsed anew at each use.
        packages.add(release := f"{metadata['Name']}=={metadata['Version']}")
        is_ours = metadata["Name"] == "outcome-bench"
        origin = json.loads(each.read_text("direct_url.json") or "{}")
        packages.add(origin.get("vcs_info", {}).get("commit_id", ""))
        if origin.get("dir_info", {}).get("editable") and not is_ours:
            sources.update(_code_in(Path(unquote(urlsplit(origin["url"]).path))))
            names.add(f"{release} (editable)")
        elif "dir_info" in origin and not is_ours:
            packages.add(each.read_text("RECORD") or "")  # Reinstalled without a new version.
    if name:
        before = set(sys.modules)
        top = sys.modules[load(here, name).__module__.partition(".")[0]]
        files = (
            getattr(sys.modules[module], "__file__", None) for module in set(sys.modules) - before
        )
        libraries = (sys.prefix, sys.base_prefix)
        sources.update(f for f in files if f and Path(f).is_file() and not f.startswith(libraries))
        sources.update(getattr(top, "__path__", None) or [top.__file__ or ""])
    described = {"packages": sorted(packages), "sources": sorted(sources), "names": sorted(names)}
    Path(answer).write_text(json.dumps(described))


def _code_in(project: Path) -> list[str]:
    """A project's importable code. The rest of its folder, such as runs, may change freely."""
    root = project / "src" if (project / "src").is_dir() else project
    packages = [path.parent for path in root.glob("*/__init__.py")]
    return [str(path) for path in (*packages, *root.glob("*.py"))]


def _episode(given: dict[str, Any]) -> SimpleNamespace:
    return SimpleNamespace(**given | {"time": datetime.fromisoformat(given["time"])})


def _beside(name: str) -> Any:
    """A module of this folder, which is not on the path."""
    path = Path(__file__).with_name(f"{name}.py")
    spec = importlib.util.spec_from_file_location(f"outcome_bench_{name}", path)
    assert spec
    assert spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Server:
    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.plain = _beside("forms").Plain(self.loop.run_until_complete)
        self.memory: Any = None

    def optional(self, method: str, *args: Any) -> Any:
        result = getattr(self.memory, method)(*args) if hasattr(self.memory, method) else None
        return self.loop.run_until_complete(result) if inspect.isawaitable(result) else result

    def open(
        self, here: str, name: str, state: str, now: str, options: dict[str, Any]
    ) -> list[str]:
        asyncio.set_event_loop(self.loop)
        kind = load(here, name)
        if "now" in inspect.signature(kind).parameters:
            options["now"] = datetime.fromisoformat(now)
        for method in ("ingest", "recall"):
            if not hasattr(kind, method):
                raise TypeError(f"{name} needs a method named {method}")
        self.memory = kind(Path(state), **options)
        self.optional("start")
        has = [method for method in ("tools", "push") if hasattr(kind, method)]
        return [*has, "instructions"] if callable(getattr(kind, "instructions", None)) else has

    def tools(self) -> Any:
        return self.memory.tools() if callable(self.memory.tools) else self.memory.tools

    def call(self, name: str, arguments: dict[str, Any]) -> Any:
        return self.memory.call(name, arguments)

    def ingest(self, episode: dict[str, Any]) -> Any:
        return self.optional("ingest", _episode(episode))

    def consolidate(self) -> Any:
        """The tokens that it spent. Whatever else it returns is left unread."""
        if not hasattr(self.memory, "consolidate"):
            return 0
        said = self.optional("consolidate")
        return said.get("tokens") if isinstance(said, Mapping) else getattr(said, "tokens", None)

    def close(self) -> None:
        self.optional("close")

    def handoff(self, trace: list[dict[str, Any]]) -> Any:
        return self.optional("handoff", list(map(_episode, trace)))

    def serve(self) -> None:
        # Whatever the memory prints must go to its log, not into the protocol.
        requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        for line in requests:
            method, *args = json.loads(line)
            try:
                own = getattr(self, method) if method in _OWN else None
                result = own(*args) if own else self.optional(method, *args)
                reply = json.dumps({"result": self.plain(result)})
            except (Exception, asyncio.CancelledError) as error:
                traceback.print_exc()
                reply = json.dumps({"error": f"{type(error).__name__}: {error}"})
            print(reply, file=replies, flush=True)


if __name__ == "__main__":
    del sys.path[0]  # This folder has a module named mcp, which would hide the real one.
    if sys.argv[1] == "describe":
        describe(*sys.argv[2:])
    else:
        Server().serve()
