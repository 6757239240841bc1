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
from outcome_bench.sandbox.protocol import Container, Output, Sandbox

GATEWAY_SOCKET = "/run/gateway.sock"
MCP_SOCKET = "/run/memory.sock"
PROMPT_FILE = "/tmp/launch/prompt"
MAX_OUTPUT_BYTES = 32 << 20

_PORT = 18080
URL = f"http://127.0.0.1:{_PORT}"

_ARCHIVE, _SCRIPT, _STDIN, _STDERR = (f"/tmp/launch/{n}" for n in ("tar", "run", "in", "errors"))
# Agents want a port, and the container has only a socket. The loop waits until the port is open.
_FORWARD = f"""socat -b 262144 TCP-LISTEN:{_PORT},bind=127.0.0.1,fork,reuseaddr,nodelay,backlog=64 \\
    UNIX-CONNECT:{GATEWAY_SOCKET} >/dev/null 2>&1 &
until grep -q ':{_PORT:04X} 0*:0000 0A' /proc/net/tcp; do kill -0 $! || exit; done"""
FORWARD_UNLESS_OPEN = (
    f"""if ! grep -q ':{_PORT:04X} 0*:0000 0A' /proc/net/tcp; then {_FORWARD}; fi"""
)
_LAST_WORDS_BYTES = 1500


class Launch(Record):
    command: tuple[str, ...]
    stdin: str
    env: dict[str, str]
    files: dict[str, str]
    values: dict[str, str] = {}
    """What its placeholders were filled with."""
    shares_container: bool = False
    """With a plugin, whose processes outlive it, and which may have opened the port already."""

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

    def put(self, sandbox: Sandbox) -> None:
        """All in one archive, since each step into a container takes a tenth of a second."""
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for path, text in (self.files | {_SCRIPT: self._script(), _STDIN: self.stdin}).items():
                entry = tarfile.TarInfo(path_of(path).lstrip("/"))
                entry.size = len(data := text.encode())
                entry.mode = 0o755 if text.startswith("#!") else 0o644
                tar.addfile(entry, io.BytesIO(data))
        sandbox.put(_ARCHIVE, archive.getvalue())

    def run(self, sandbox: Sandbox, seconds: float) -> Output:
        """Its standard output. All that it leaves running is killed."""
        start = f"exec 2>{_STDERR}; tar -xmf {_ARCHIVE} -C / && . {_SCRIPT}"
        run = sandbox.run
        if self.shares_container and isinstance(sandbox, Container):
            run = sandbox.run_and_leave
        return run(["bash", "-c", start], {"HOME": HOME}, seconds, MAX_OUTPUT_BYTES)

    def _script(self) -> str:
        lines = [
            f"mkdir -p {HOME}",
            FORWARD_UNLESS_OPEN if self.shares_container else _FORWARD,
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
