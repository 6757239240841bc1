"""A plugin folder in Claude Code's format: where it keeps its hooks and its MCP servers."""

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from outcome_bench.memory.plugins.hooks import ROOT, Watch

COPY = f"{ROOT}/folder"

_MANIFEST, _HOOKS, _SERVERS = ".claude-plugin/plugin.json", "hooks/hooks.json", ".mcp.json"
_VARIABLE = re.compile(r"\$\{([\w.]+)(?::-([^}]*))?\}")


class Unusable(Exception):
    """What is wrong with the folder."""


class Folder(NamedTuple):
    rewritten: dict[str, str]
    """Files to put over those of the folder's copy, by their paths in it."""
    servers: dict[str, tuple[dict[str, str], str]]
    """Each one's variables and command. An agent that ignores a repository's would ignore these."""


def read_folder(read: Callable[[str], bytes | None], watch: Watch, home: str) -> Folder:
    try:
        return _read(read, watch, home)
    except (KeyError, TypeError, AttributeError) as error:
        raise Unusable(f"its hooks or servers are not as a plugin gives them ({error!r})") from None


def _read(read: Callable[[str], bytes | None], watch: Watch, home: str) -> Folder:
    def parsed(path: str) -> Any:
        try:
            return json.loads(data) if (data := read(path)) is not None else None
        except (ValueError, RecursionError) as error:
            raise Unusable(f"{path} is not JSON ({error})") from None

    def places(key: str, usual: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each table of hooks or servers, and the file that it is in."""
        given = manifest.get(key, [])
        given = given if isinstance(given, list) else [given]
        named = [posixpath.normpath(each) for each in given if isinstance(each, str)]
        yield from ((_MANIFEST, each) for each in given if not isinstance(each, str))
        for path in dict.fromkeys([usual, *named]):
            if (whole := files.setdefault(path, parsed(path))) is not None:
                yield path, whole
            elif path in named:
                raise Unusable(f"it lacks {path}, which its manifest names")

    if (manifest := parsed(_MANIFEST)) is None:
        raise Unusable(f"it has no {_MANIFEST}")
    files, changed, first = {_MANIFEST: manifest}, {_HOOKS}, len(watch.hooks)
    for path, whole in places("hooks", _HOOKS):
        table = whole.get("hooks", whole)
        table.update(watch.over(table))
        changed.add(path)
    usual = files[_HOOKS] = files[_HOOKS] or {"hooks": {}}
    usual["hooks"] = watch.with_witness(usual["hooks"], first)

    name, options = manifest["name"], manifest.get("userConfig", {})
    known = {
        "CLAUDE_PLUGIN_ROOT": COPY,
        "CLAUDE_PLUGIN_DATA": f"{home}/.claude/plugins/data/{_plain(name)}-inline",
    }
    defaults = {f"user_config.{key}": str(each.get("default", "")) for key, each in options.items()}
    servers = {
        _plain(f"plugin_{name}_{own}"): _server(own, server, known, defaults)
        for _, whole in places("mcpServers", _SERVERS)
        for own, server in whole.get("mcpServers", whole).items()
    }
    return Folder({path: json.dumps(files[path]) for path in sorted(changed)}, servers)


def _server(
    name: str, server: dict[str, Any], known: dict[str, str], defaults: dict[str, str]
) -> tuple[dict[str, str], str]:
    if "command" not in server:
        raise Unusable(f"its server {name} is at a URL, and a trial has no network")

    def word(text: str) -> str:
        """For the shell, which then fills in the variables that are not the plugin's own."""
        literal, *rest = _VARIABLE.split(str(text))
        pieces = [shlex.quote(literal)]
        for variable, fallback, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            value = (known | defaults).get(variable)
            unknown = f"${{{variable.replace('.', '_')}:-{shlex.quote(fallback or '')}}}"
            pieces += [unknown if value is None else shlex.quote(value), shlex.quote(after)]
        return "".join(pieces)

    env = {key: word(value) for key, value in (known | server.get("env", {})).items()}
    return env, " ".join(map(word, [server["command"], *server.get("args", [])]))


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)
