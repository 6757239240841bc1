"""A server as a list has it, and what an arm's file grants it. Neither ever holds a secret."""

import json
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Annotated, Any, Self

from pydantic import AliasChoices, ConfigDict, Field, model_validator

from outcome_bench.base.fields import Names, Several, Word, shaped
from outcome_bench.base.parsing import within_limits
from outcome_bench.base.record import Record, validated
from outcome_bench.errors import InputError
from outcome_bench.memory.secrets import without_secrets
from outcome_bench.sandbox.mounts import WORKSPACE
from outcome_bench.sandbox.packages import Packages

MOST_SERVERS = 50

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_BARE_VARIABLE = re.compile(r"(?<!\$)\{env:(\w+)\}")
_IN_A_CONTAINER = {
    **dict.fromkeys(("CLAUDE_PROJECT_DIR", "PWD", "workspaceFolder"), WORKSPACE),
    "HOME": "/tmp/home",
    "PATH": "/usr/local/bin:/usr/bin:/bin",
}
_SETTING = re.compile(r"(-*\w[\w-]*)(=|: +)(.*)", re.S)
_TEXT = r'("(?:[^"\\]|\\.)*+")'
_COMMENT = re.compile(rf"{_TEXT}|//.*|/\*(?s:.*?)\*/")
_LAST_COMMA = re.compile(rf"{_TEXT}|,(?=\s*[]}}])")

Variable = Annotated[str, shaped(r"[A-Za-z_]\w*", "cannot be the name of a variable")]


class Grant(Record):
    """[servers.NAME] in an arm's file."""

    network: bool | None = None
    """False says that it is meant to run without, whatever it seems to need."""
    pass_env: Names = ()
    install: Packages = Packages()
    leave_out: bool = False


class Listed(Record):
    model_config = ConfigDict(extra="ignore")

    command: str = ""
    args: Several[Word] = ()
    env: dict[Variable, Word] = Field({}, validation_alias=AliasChoices("env", "environment"))
    cwd: str = "."
    url: str = Field("", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, Word] = Field({}, validation_alias=AliasChoices("headers", "http_headers"))
    had_secret: bool = False
    """In the file's own text. A variable now stands in its place."""

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(self.command.strip()) == bool(self.url):
            raise ValueError("give either command or url")
        return self

    @property
    def words(self) -> tuple[str, ...]:
        return self.command, *self.args

    @property
    def variables(self) -> list[str]:
        """Those that it cannot do without."""
        texts = (*self.words, *self.env.values(), self.cwd, self.url, *self.headers.values())
        named = (found[1] for t in texts for found in _VARIABLE.finditer(t) if found[2] is None)
        return [name for name in dict.fromkeys(named) if name not in _IN_A_CONTAINER]

    def mapped(self, change: Callable[[str], str]) -> Self:
        return self.replace(
            **{name: change(getattr(self, name)) for name in ("command", "cwd", "url")},
            args=tuple(map(change, self.args)),
            env={name: change(text) for name, text in self.env.items()},
            headers={name: change(text) for name, text in self.headers.items()},
        )


def expanded(text: str, values: Mapping[str, str]) -> str:
    """With each ${NAME} and ${NAME:-default} filled in, never from this process's own variables."""
    known = _IN_A_CONTAINER | dict(values)
    return _VARIABLE.sub(lambda found: known.get(found[1]) or found[2] or "", text)


def parsed(text: str, where: str, *, is_toml: bool = False) -> dict[str, Any]:
    """JSON may have comments and last commas, as several editors allow in this file."""

    def parse() -> object:
        plain = _LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text))
        return tomllib.loads(text) if is_toml else json.loads(plain)

    try:
        settings = within_limits(parse, where)
    except (json.JSONDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(
            f"{where} is not valid {'TOML' if is_toml else 'JSON'}: {error}."
        ) from None
    return settings if isinstance(settings, dict) else {}


def servers_in(settings: Mapping[str, Any], key: str, where: str) -> dict[str, Listed]:
    table = settings.get(key) or {}
    if not (isinstance(table, dict) and all(isinstance(each, dict) for each in table.values())):
        raise InputError(f"{where}: {key} must give each server's name and its settings.")
    if len(table) > MOST_SERVERS:
        raise InputError(f"{where} has more than {MOST_SERVERS} servers. Leave some out.")
    return {
        name: _without_secrets(_read(entry, f"{where}: {name}"), name)
        for name, entry in table.items()
        if entry.get("enabled", True) and not entry.get("disabled")
    }


def _read(entry: dict[str, Any], where: str) -> Listed:
    given = {key: value for key, value in entry.items() if value is not None}
    if isinstance(words := given.get("command"), list) and words and "args" not in given:
        given |= {"command": words[0], "args": words[1:]}
    server = validated(Listed, given, where).mapped(partial(_BARE_VARIABLE.sub, r"${\1}"))
    own = validated(_ByName, entry, where)
    bearer = own.bearer_token_env_var and {
        "Authorization": f"Bearer ${{{own.bearer_token_env_var}}}"
    }
    headers = {header: f"${{{name}}}" for header, name in own.env_http_headers.items()}
    server = server.replace(
        env={name: f"${{{name}}}" for name in own.env_vars} | server.env,
        headers=server.headers | headers | (bearer or {}),
    )
    if not server.args and re.match(r"\w+ [^'\"\\]*$", server.command):
        command, *args = shlex.split(server.command)
        return server.replace(command=command, args=tuple(args))
    return server


class _ByName(Record):
    """How a list in TOML names variables, as it fills in none."""

    model_config = ConfigDict(extra="ignore")

    env_vars: Several[Variable] = ()
    env_http_headers: dict[str, Variable] = {}
    bearer_token_env_var: Variable | None = None


def _without_secrets(server: Listed, server_name: str) -> Listed:
    """A key that is written out becomes a variable, which must be granted as any other."""

    def is_secret(name: str, text: str) -> bool:
        return bool(without_secrets(text, None, name.strip("-")) != text)

    def plain(name: str, text: str) -> str:
        if _VARIABLE.search(text):
            return _VARIABLE.sub(
                lambda v: f"${{{v[1]}}}" if is_secret(v[1], v[2] or "") else v[0], text
            )
        if not is_secret(name, text):
            return text
        return "${" + re.sub(r"\W", "_", name.strip("-")).upper() + "}"

    def arguments() -> Iterator[str]:
        for before, word in zip(server.words, server.args, strict=False):
            if found := _SETTING.fullmatch(word):
                yield found[1] + found[2] + plain(found[1], found[3])
            else:
                is_value = before.startswith("--") and "=" not in before and word[:1] != "-"
                yield plain(before if is_value else f"{server_name}_URL", word)

    cleaned = server.replace(
        args=tuple(arguments()),
        env={name: plain(name, text) for name, text in server.env.items()},
        url=plain(f"{server_name}_URL", server.url),
        headers={name: plain(name, text) for name, text in server.headers.items()},
    )
    return cleaned.replace(had_secret=cleaned != server)
