"""Commands on this machine. Nothing confines them, so they must be ours, and never a model's."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from outcome_bench.base.listening import Listener
from outcome_bench.base.text import decode
from outcome_bench.errors import Fault, InputError
from outcome_bench.sandbox.protocol import Address, FileRefused, Output, SandboxSpec, TooLarge


class HostSandboxes:
    version = "host"

    def image(self, spec: SandboxSpec) -> str:
        if need := next(_beyond_the_host(spec), None):
            raise InputError(f"{need} needs a container. Use --sandbox docker.")
        return self.version

    def open(self, spec: SandboxSpec) -> nullcontext["HostSandbox"]:
        self.image(spec)
        return nullcontext(HostSandbox(spec.workspace))


def _beyond_the_host(spec: SandboxSpec) -> Iterator[str]:
    if spec.dockerfile is not None:
        yield "A Dockerfile"
    if spec.image is not None:
        yield f"The image {spec.image}"
    if layers := (*spec.layers, *spec.dependencies):
        yield f"Installing {layers[-1].title}"
    if spec.writable or spec.on_start or spec.env:
        yield "Changing or running a project's code"
    if spec.sockets:
        yield "Listening for an agent"


class HostSandbox:
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._stop = threading.Event()

    def run(
        self, command: Sequence[str], env: Mapping[str, str], seconds: float, max_bytes: int
    ) -> Output:
        stop = self._stop = threading.Event()
        try:
            process = subprocess.Popen(
                command,
                cwd=self._workspace,
                env={"PATH": os.environ["PATH"], **env},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # Or Ctrl-C would reach it, and look like its result.
            )
        except OSError as error:
            raise Fault(f"cannot run {command[0]}: {error}") from None
        late, ended = threading.Event(), threading.Event()

        def watch() -> None:
            if not stop.wait(seconds):
                late.set()
            if not ended.is_set():
                # macOS refuses a signal to a group whose processes have all ended.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)

        with process:
            assert process.stdout
            threading.Thread(target=watch, daemon=True).start()
            data = process.stdout.read(max_bytes + 1)
            if len(data) > max_bytes:
                stop.set()
        ended.set()
        stop.set()
        return Output(
            decode(data[:max_bytes]), process.returncode, len(data) > max_bytes, late.is_set()
        )

    def interrupt(self) -> None:
        self._stop.set()

    def put(self, path: str, data: bytes) -> None:
        raise FileRefused("write", path, "the workspace is read-only")

    def get(self, path: str, max_bytes: int) -> bytes | None:
        if "\0" in path:
            raise FileRefused("read", repr(path), "no name has a null byte")
        file = Path(os.path.realpath(self._workspace / path))
        if os.path.realpath(file) != str(file):  # It follows no link that comes after a loop.
            raise FileRefused("read", path, "its links form a loop")
        if not file.is_relative_to(self._workspace.resolve()):
            raise FileRefused("read", path, "it leads out of the workspace")
        try:
            if file.is_file() and file.stat().st_size > max_bytes:
                raise TooLarge(path, max_bytes)
            return file.read_bytes() if file.is_file() else None
        except OSError as error:
            raise FileRefused("read", path, error.strerror) from None

    def listener(self, address: Address) -> Listener:
        raise KeyError(address)
