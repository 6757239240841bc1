"""Commands on this machine. Nothing confines them, so they must be ours, and never a model's."""

import os
import shutil
import signal
import socket
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from outcome_bench.base.files import require_room, scratch
from outcome_bench.base.text import decode
from outcome_bench.errors import Fault, InputError
from outcome_bench.sandbox.copies import settle_git
from outcome_bench.sandbox.packages import Packages
from outcome_bench.sandbox.protocol import FileRefused, Output, SandboxSpec, TooLarge


class HostSandboxes:
    version = "host"

    def image(self, spec: SandboxSpec) -> str:
        if spec.dockerfile is not None:
            raise InputError("A Dockerfile needs a container. Use --sandbox docker.")
        if spec.image is not None:
            raise InputError(f"The image {spec.image} needs a container. Use --sandbox docker.")
        if layers := (*spec.layers, *spec.dependencies):
            raise InputError(
                f"Installing {layers[-1].title} needs a container. Use --sandbox docker."
            )
        if spec.setup or spec.env:
            raise InputError("A project's own code runs only in a container. Use --sandbox docker.")
        return self.version

    def is_installed(self, layers: Sequence[Packages], image: str | None = None) -> bool:
        return not layers

    @contextmanager
    def open(self, spec: SandboxSpec) -> Iterator["HostSandbox"]:
        self.image(spec)
        if spec.sockets:
            raise InputError("Mounting a socket needs a container. Use --sandbox docker.")
        if not spec.writable:
            yield HostSandbox(spec.workspace)
            return
        with scratch("workspace") as folder:
            try:
                copy = shutil.copytree(spec.workspace, folder / "repo", symlinks=True)
            except OSError as error:
                require_room()
                raise Fault(f"cannot copy the workspace {spec.workspace}: {error}") from None
            box = HostSandbox(copy, writable=True)
            settle_git(box)
            yield box


class HostSandbox:
    def __init__(self, workspace: Path, *, writable: bool = False) -> None:
        self._workspace, self._writable = workspace, writable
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
                with suppress(ProcessLookupError):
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
        if not self._writable:
            raise FileRefused("write", path, "the workspace is read-only")
        with self._reaching("write", path) as file:
            if file.exists() and not file.is_file():
                raise FileRefused("write", path, "it is not a regular file")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)

    def get(self, path: str, max_bytes: int) -> bytes | None:
        with self._reaching("read", path) as file:
            if not file.is_file():
                return None
            if file.stat().st_size > max_bytes:
                raise TooLarge(path, max_bytes)
            return file.read_bytes()

    def listener(self, path: str) -> socket.socket:
        raise KeyError(path)

    @contextmanager
    def _reaching(self, verb: str, path: str) -> Iterator[Path]:
        if "\0" in path:
            raise FileRefused(verb, repr(path), "no name has a null byte")
        file = Path(os.path.realpath(self._workspace / path))
        if os.path.realpath(file) != str(file):  # It follows no link that comes after a loop.
            raise FileRefused(verb, path, "its links form a loop")
        if not file.is_relative_to(self._workspace.resolve()):
            raise FileRefused(verb, path, "it leads out of the workspace")
        try:
            yield file
        except OSError as error:
            require_room()
            raise FileRefused(verb, path, error.strerror) from None
