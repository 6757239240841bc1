"""An agent's file: what to install, how to start it, and where it leaves its answer."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Self, get_args

from pydantic import Field, JsonValue, PositiveInt, model_validator

from outcome_bench.agents.external.placeholders import filled, require_known
from outcome_bench.base import catalog
from outcome_bench.base.fields import Several, Word, shaped
from outcome_bench.base.files import read_text
from outcome_bench.base.record import FORMAT, Format, Record, validated
from outcome_bench.errors import InputError
from outcome_bench.memory.system import Command
from outcome_bench.records import Design, ModelSpec
from outcome_bench.records.providers import PROTOCOLS, Protocol
from outcome_bench.sandbox.packages import Packages

HOME = "/tmp/home"

PLACEHOLDERS = (
    *("url", "token", "model", "prompt", "prompt_file", "home", "version", "call_tokens"),
    *("effort", "temperature", "instructions", "mcp_socket"),
    *("plugin_folder", "hooks", "server_name", "server_program"),
)
FEATURES = (
    *("mcp", "instructions", "effort", "temperature", "plugin", "hooks", "server"),
    *get_args(Protocol),
)
Feature = Annotated[
    str,
    shaped(
        "|".join([*FEATURES, r"[\w-]+-memory"]),
        f"must be one of {', '.join(FEATURES)}, or a memory of the agent's own, as NAME-memory",
    ),
]
MAX_COPIED_BYTES = 1 << 20

_FORWARDER = Packages(apt=("socat", "procps"))
_ASK_FOR_A_REPLY = (
    "End your last message with the answer, as one JSON object that fits this schema."
)


class Settings(Record):
    env: dict[str, Word] = {}
    files: dict[str, str] = {}
    """Text by its path, which starts at the home folder unless it is absolute."""

    @model_validator(mode="after")
    def _can_be_set(self) -> Self:
        for name in self.env:
            if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
                raise ValueError(f"env: {name!r} cannot be the name of a variable")
        for path in self.files:
            if ".." in path.split("/") or (path.startswith("/") and not path.startswith("/tmp/")):
                raise ValueError(
                    f"files: a trial cannot write {path}. Use {{home}}, or install.files"
                )
        return self

    def texts(self) -> Iterator[str]:
        yield from (*self.env.values(), *self.files, *self.files.values())


class Addition(Settings):
    """What a trial gets beyond the usual, if it needs a feature such as MCP."""

    arguments: Several[Word] = ()

    def filled(self, values: Mapping[str, str]) -> Self:
        return self.replace(
            arguments=tuple(filled(word, values) for word in self.arguments),
            env={name: filled(text, values) for name, text in self.env.items()},
            files={filled(path, values): filled(text, values) for path, text in self.files.items()},
        )


class AnswerPlace(Record):
    file: str | None = None
    """None is the standard output."""
    field: str | None = None
    """If the text is JSON, or lines of it: the dotted path to the answer in the last that has it."""
    ask: str = _ASK_FOR_A_REPLY
    """The sentence of the prompt that says how to hand the answer in."""


class ProjectFile(Record):
    """How it reads a project's instruction file by itself."""

    file: Annotated[
        str,
        shaped(
            r"(?!(.*/)?\.(\.?|git)(/|$))[\w.-]+(/[\w.-]+)*",
            'must be a path inside the project, such as "AGENTS.md"',
        ),
    ]
    imports: bool = False
    """Whether it loads what that names by `@path`."""
    max_bytes: PositiveInt | None = None
    """Where it stops reading."""


class Shell(Record):
    """How a script, in place of a model, gets the agent to run a command."""

    tools: Annotated[dict[str, dict[str, str]], Field(min_length=1)]
    """By tool, the arguments that run {command}. The first tool that the agent offers is used."""
    answer: Several[str] = ()
    """Commands that hand in {answer}. Without any, the answer is the script's last message."""

    @model_validator(mode="after")
    def _can_be_filled(self) -> Self:
        require_known((text for each in self.tools.values() for text in each.values()), ["command"])
        require_known(self.answer, ["home", "answer"])
        return self

    @property
    def plain(self) -> list[str]:
        """The tools that take a command as it is, and so always run one."""
        return [tool for tool, given in self.tools.items() if "{command}" in given.values()]

    def running(self, command: str, offered: Collection[str]) -> tuple[str, dict[str, str]] | None:
        for tool, arguments in self.tools.items():
            if tool in offered:
                return tool, {
                    n: filled(text, {"command": command}) for n, text in arguments.items()
                }
        return None


class Program(Settings):
    format: Format = FORMAT
    description: str = ""
    version: Word = ""
    install: Packages = Packages()
    command: Command
    stdin: str = ""
    protocol: Annotated[Several[Protocol], Field(min_length=1)]
    """What it can speak to a model, the preferred one first."""
    stop_status: Annotated[int, Field(ge=400, le=599)] = 400
    """The HTTP status on which it gives up at once."""
    prompt_tokens: PositiveInt = 1000
    """About how long its own prompt and tools are, for the projection of a run's cost."""
    tool_separator: str = ""
    """What it puts between a server's name and a tool's, unless it writes mcp__SERVER__TOOL."""
    answer: AnswerPlace = AnswerPlace()
    instructions: ProjectFile | None = None
    attachments: dict[str, dict[str, JsonValue]] = {}
    """By kind, how it takes any other attachment. Each kind reads its own table."""
    script: Shell | None = None
    features: dict[Feature, Addition] = Field({}, alias="with")

    @model_validator(mode="after")
    def _gets_its_task(self) -> Self:
        texts = [*self.command, self.stdin, *self.texts()]
        if not any("{prompt" in text for text in texts):
            raise ValueError("the task never reaches it. Use {prompt} or {prompt_file}")
        texts += [
            text for each in self.features.values() for text in (*each.arguments, *each.texts())
        ]
        if not any("{url" in text for text in texts):
            raise ValueError(
                "it cannot find the model. Give it {url} and {token}, such as in [env]"
            )
        require_known(texts, PLACEHOLDERS)
        require_known([self.answer.file or "", self.answer.ask], ["home"])
        return self

    @property
    def layers(self) -> tuple[Packages, ...]:
        return _FORWARDER, self.install

    @property
    def project_file(self) -> ProjectFile | None:
        """None if it has no such file, or if [with.instructions] takes the text elsewhere."""
        own_way = self.features.get("instructions", Addition())
        is_taken = any("{instructions" in text for text in (*own_way.arguments, *own_way.texts()))
        return None if is_taken else self.instructions

    @property
    def tables(self) -> set[str]:
        """Those of its file that let it take something, by their dotted names."""
        features = {f"with.{name}" for name in self.features}
        return features | {f"attachments.{kind}" for kind in self.attachments}

    def protocol_for(self, model: ModelSpec) -> Protocol | None:
        """In the provider's order if it has one, since its newer models may need the first."""
        speaks = model.traits.speaks
        order = self.protocol if speaks == PROTOCOLS else speaks
        return next((each for each in order if each in speaks and each in self.protocol), None)


def program_of(design: Design) -> Program | None:
    return Program.model_validate(design.program) if design.program else None


def read_program(path: Path, version: str | None = None) -> Program:
    """With all that it takes from other files inside it, so that it is the agent's whole identity."""
    data, folder = catalog.read_extending("agents", path)
    if version:
        data["version"] = version
    if isinstance(install := data.get("install"), dict):
        data["install"] = _with_files(install, path, folder)
    program = validated(Program, data, path)
    install = _at_version(program.install, program.version, path)
    if version and install == program.install:
        raise InputError(
            f"{path.name} has no {{version}} under [install], so leave out --agent-version."
        )
    return program.replace(install=install)


def _with_files(install: dict[str, object], path: Path, folder: Path) -> dict[str, object]:
    """`constraints` and the values of `copy` name files beside the agent's."""

    def text_of(name: object) -> str:
        own = path.parent / catalog.with_home(str(name))
        file = own if own.exists() else folder / catalog.with_home(str(name))
        if file.is_file() and file.stat().st_size > MAX_COPIED_BYTES:
            raise InputError(f"{file} is over {MAX_COPIED_BYTES:,} bytes. Install it as a package.")
        return read_text(file)

    copied, written = install.pop("copy", {}), install.get("files", {})
    if not (isinstance(copied, dict) and isinstance(written, dict)):
        raise InputError(f"{path}: install.copy and install.files must be tables of paths.")
    if "constraints" in install:
        install["constraints"] = text_of(install["constraints"])
    return install | {"files": written | {place: text_of(name) for place, name in copied.items()}}


def _at_version(install: Packages, version: str, path: Path) -> Packages:
    lists = {name: getattr(install, name) for name in ("apt", "npm", "pip", "run")}
    if not any("{version}" in item for items in lists.values() for item in items):
        return install
    if not re.fullmatch(r"\d+\.\d+\.\d+[\w.+~-]*" if install.npm else r"\d[\w.+~:-]*", version):
        raise InputError(
            f"{path.stem} needs an exact version, such as 1.2.3, and has {version or 'none'}."
        )
    return install.replace(
        **{
            name: tuple(item.replace("{version}", version) for item in items)
            for name, items in lists.items()
        }
    )


def at_home(text: str) -> str:
    return filled(text, {"home": HOME})
