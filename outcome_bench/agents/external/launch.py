"""Starts a program in its container, with a way to the gateway and nothing else."""

import io
import posixpath
import shlex
import tarfile
from collections.abc import Mapping
from typing import Self

from outcome_bench.agents.external.placeholders import filled
from outcome_bench.agents.external.program import HOME, Addition, Program
from outcome_bench.base.record import Record
from outcome_bench.sandbox.protocol import Container, Output, Sandbox, socket_named

GATEWAY_PORT = 18080
URL = f"http://127.0.0.1:{GATEWAY_PORT}"
MCP_SOCKET = socket_named("memory")
PROMPT_FILE = "/tmp/launch/prompt"
MAX_OUTPUT_BYTES = 32 << 20

_SCRIPT, _STDIN, _STDERR = (f"/tmp/launch/{name}" for name in ("run", "in", "errors"))
_LAST_WORDS_BYTES = 1500


class Launch(Record):
    command: tuple[str, ...]
    stdin: str
    env: dict[str, str]
    files: dict[str, str]
    values: dict[str, str] = {}
    """What its placeholders were filled with."""
    shares_container: bool = False
    """With a plugin, whose processes outlive it."""

    @classmethod
    def of(cls, program: Program) -> Self:
        return cls(**program.model_dump(include=set(cls.model_fields)))

    def plus(self, more: Addition) -> Self:
        """A lone switch is not given twice, which a program may refuse."""
        is_there = len(more.arguments) == 1 and more.arguments[0] in self.command
        return self.replace(
            command=self.command + (() if is_there else more.arguments),
            env=self.env | more.env,
            files=self.files | more.files,
        )

    def filled(self, values: Mapping[str, str]) -> Self:
        return self.replace(
            values=dict(values),
            command=tuple(filled(word, values) for word in self.command),
            stdin=filled(self.stdin, values),
            env={name: filled(text, values) for name, text in self.env.items()},
            files={filled(path, values): filled(text, values) for path, text in self.files.items()},
        )

    def run(self, box: Container, seconds: float) -> Output:
        """Its standard output. Its files go in with the command, since each step inside takes time."""
        archive = self._archive()
        start = (
            f"mkdir -p {HOME} {posixpath.dirname(_STDERR)}; exec 2>{_STDERR}; "
            f"head -c {len(archive)} | tar -xmB -C / && . {_SCRIPT}"
        )
        run = box.run_and_leave if self.shares_container else box.run
        return run(["bash", "-c", start], {"HOME": HOME}, seconds, MAX_OUTPUT_BYTES, archive)

    def _archive(self) -> bytes:
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for path, text in (self.files | {_SCRIPT: self._script(), _STDIN: self.stdin}).items():
                entry = tarfile.TarInfo(path_of(path).lstrip("/"))
                entry.size = len(data := text.encode())
                entry.mode = 0o755 if text.startswith("#!") else 0o644
                tar.addfile(entry, io.BytesIO(data))
        return archive.getvalue()

    def _script(self) -> str:
        lines = [
            *(f"export {name}={shlex.quote(text)}" for name, text in self.env.items()),
            f"exec {shlex.join(self.command)} <{_STDIN}",
        ]
        return "\n".join(lines).replace("\0", "")


def path_of(named: str) -> str:
    """A path in an agent's file starts at the home folder, unless it is absolute."""
    return posixpath.join(HOME, named.removeprefix("~/"))


def last_words(sandbox: Sandbox, output: Output) -> str:
    """The end of what a program printed, for one that failed."""
    errors = sandbox.run(["tail", "-c", str(_LAST_WORDS_BYTES), _STDERR], {}, 10, _LAST_WORDS_BYTES)
    return errors.text.strip() or output.text.strip()[-_LAST_WORDS_BYTES:] or "nothing"
