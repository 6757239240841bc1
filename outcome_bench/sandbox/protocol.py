"""What a trial needs from the place where its commands run."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from outcome_bench.base.files import cache
from outcome_bench.base.listening import Listener
from outcome_bench.base.record import Record
from outcome_bench.errors import BenchError
from outcome_bench.sandbox.allowance import Allowance, Exhausted
from outcome_bench.sandbox.packages import Packages

SOCKETS = "/dev/shm/.channel"
Address = int | str
"""Inside a container: a port on loopback, or the path that `socket_named` gives."""


def socket_named(name: str) -> str:
    return f"{SOCKETS}/{name}.sock"


class SandboxSpec(Record):
    workspace: Path
    """The shared, cached checkout. It is never written to."""
    image: str | None = None
    """None is the shipped image. Another must be present on the engine: it is never pulled."""
    dockerfile: str | None = None
    """The text of one, from which the image is built instead."""
    layers: tuple[Packages, ...] = ()
    """Programs to install on top of the image, in order."""
    dependencies: tuple[Packages, ...] = ()
    """Layers of the project's own. They differ from commit to commit, and so come last."""
    env: dict[str, str] = {}
    on_start: str = ""
    """A shell script that runs first, in a writable workspace."""
    writable: bool = False
    """Whether the trial gets a private copy of the workspace, which is gone afterwards."""
    sockets: tuple[Address, ...] = ()
    """Where the sandbox listens inside, for this process to answer."""
    network: bool = False
    """Whether it shares the network of the engine's machine. No agent's sandbox does."""
    for_plugin: Allowance | None = None
    """What a plugin may use there, on top of the agent's allowance."""
    scored_in: "SandboxSpec | None" = None
    """Where the work is examined, if that place holds what an agent must not see."""

    @classmethod
    def empty(cls) -> "SandboxSpec":
        """With nothing in its workspace."""
        (folder := cache("empty")).chmod(0o755)
        return cls(workspace=folder)

    @property
    def for_scoring(self) -> "SandboxSpec":
        return self.scored_in.replace(workspace=self.workspace) if self.scored_in else self

    def with_last(self, layer: Packages) -> "SandboxSpec":
        """With one more layer for the agent. Its work is scored where it was before."""
        return self.replace(dependencies=(*self.dependencies, layer), scored_in=self.for_scoring)


class Output(NamedTuple):
    text: str
    """Standard output and standard error together."""
    status: int
    overflowed: bool
    timed_out: bool
    exhausted: Exhausted | None = None
    """What it wanted more of than its allowance, so that a process was killed or not started."""


# Each is worded from its `args`, which are all that a worker sends of it to its controller.
class TooLarge(BenchError):
    """The file is there, but is longer than the caller will take."""

    def __str__(self) -> str:
        path, max_bytes = self.args
        return f"The sandbox's file {path} is larger than {max_bytes:,} bytes."


class InstallFailed(BenchError):
    def __str__(self) -> str:
        title, log = self.args
        return (
            f"Could not install {title} in the sandbox's image. The log ends:\n{log}\n"
            "Check the names and versions, and that this machine reaches their registry. "
            "Then repeat the command."
        )


class FileRefused(BenchError):
    """The sandbox works, but the file may not be moved. A trial's own commands can cause that."""

    def __str__(self) -> str:
        verb, path, why = self.args
        return f"Cannot {verb} {path} in the sandbox: {why}."


class Sandbox(Protocol):
    """Takes one call at a time. A path may be absolute in a container, which can write to /tmp."""

    def run(
        self, command: Sequence[str], env: Mapping[str, str], seconds: float, max_bytes: int
    ) -> Output:
        """Run in the workspace. Past `seconds` or `max_bytes` the command is killed."""

    def interrupt(self) -> None:
        """Kill what `run` is running now, if anything. Another thread may call this at any time."""

    def put(self, path: str, data: bytes) -> None:
        """Write a file, relative to the workspace, and its parent folders. Raises FileRefused."""

    def get(self, path: str, max_bytes: int) -> bytes | None:
        """A whole file, or None if there is no such regular file. Raises TooLarge, FileRefused."""

    def listener(self, address: Address) -> Listener:
        """For one of the spec's sockets. It closes with the sandbox."""


@runtime_checkable
class Container(Sandbox, Protocol):
    """A sandbox in which a process can outlive the command that started it."""

    for_plugin: Allowance | None

    def run(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        seconds: float,
        max_bytes: int,
        given: bytes = b"",
    ) -> Output:
        """Its input starts with `given`. If that is anything, no end follows it."""

    def run_and_leave(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        seconds: float,
        max_bytes: int,
        given: bytes = b"",
    ) -> Output:
        """As `run`, but what it leaves running goes on until a `run` ends or a command is killed."""

    def check(self) -> None:
        """Raises Fault if it is lost, or if its sockets no longer lead here. Every command does so."""

    def lose(self, why: str) -> None:
        """Kill the command that is running. That one and all later ones raise Fault."""


class Sandboxes(Protocol):
    version: str
    """The id of the shipped image, or "host"."""

    def image(self, spec: SandboxSpec) -> str:
        """The id of the image that `open` uses, or "host". Missing layers are installed first."""

    def open(self, spec: SandboxSpec) -> AbstractContextManager[Sandbox]:
        """A new sandbox. Raises InputError if this kind cannot give what `spec` asks for."""
