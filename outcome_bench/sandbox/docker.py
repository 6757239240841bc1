"""A new container for each trial."""

import base64
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import docker

from outcome_bench.errors import Fault, InputError
from outcome_bench.files import cache, scratch
from outcome_bench.sandbox.engine import ENGINE_ERRORS, Engine, cause, owner_labels
from outcome_bench.sandbox.protocol import FileRefused, Output, SandboxSpec, TooLarge
from outcome_bench.text import decode

MAX_PROCESSES = 256
MAX_MEMORY = "2g"
SCRATCH_SIZE = "512m"

# The agent is another user than the main process, so it cannot end its own container.
_KEEPER, _AGENT = "65533:65533", "65534:65534"
_KILL_ALL = "kill -9 -1 2>/dev/null"
_TIMED = f'(exec timeout -s KILL "$@" 2>&1); status=$?; {_KILL_ALL}; exit $status'
_KILLED = 137
_GRACE_SECONDS = 5
_PROBE_SECONDS = 60
# Dates are in UTC, as a memory gives them, and not in each author's zone.
_UTC = {"TZ": "UTC0", "GIT_CONFIG_PARAMETERS": "'log.date=iso-local' 'blame.date=iso-local'"}


@contextmanager
def containers(
    jobs: int, lifetime: float
) -> Iterator[tuple[Callable[[Path], AbstractContextManager["DockerSandbox"]], str]]:
    """What opens a container on a workspace, and the id of its image, once one is seen to work."""
    with docker_sandboxes(jobs, lifetime) as boxes:
        yield (lambda workspace: boxes.open(SandboxSpec(workspace=workspace))), boxes.version


@contextmanager
def docker_sandboxes(jobs: int, lifetime: float) -> Iterator["DockerSandboxes"]:
    """Yields once a container is seen to work."""
    # A trial holds a connection for its container's life, and others for its commands.
    with closing(Engine(connections=3 * jobs + 2)) as engine:
        list(engine.remove_orphans())
        image = engine.image()
        _probe(engine, image)
        yield DockerSandboxes(engine, image, lifetime)


class DockerSandboxes:
    def __init__(self, engine: Engine, image: str, lifetime: float) -> None:
        self._engine, self._lifetime = engine, lifetime
        self.version = image

    def open(self, spec: SandboxSpec) -> AbstractContextManager["DockerSandbox"]:
        if spec != SandboxSpec(workspace=spec.workspace):
            raise InputError("A container has the shipped image and a read-only workspace.")
        return container(self._engine, self.version, spec.workspace, self._lifetime)


def _probe(engine: Engine, image: str) -> None:
    """An engine that does not share our files mounts an empty folder, and reports no failure."""
    with scratch("probe") as folder:
        folder.chmod(0o755)
        (folder / "seen").touch()
        try:
            with container(engine, image, folder, _PROBE_SECONDS) as box:
                looked = box.run(["test", "-e", "/repo/seen"], {}, _PROBE_SECONDS, 1000)
        except Fault as fault:
            raise InputError(
                f"The Docker engine at {engine.place} cannot run a container ({fault}). "
                "Mend that, or use --sandbox host."
            ) from None
    if looked.status:
        raise _cannot_mount(engine, "its containers do not see the files there")


@contextmanager
def container(
    engine: Engine, image: str, workspace: Path, lifetime: float
) -> Iterator["DockerSandbox"]:
    """The container ends with this block, with this process, or after `lifetime` seconds."""
    if not workspace.is_dir():  # The engine would make an empty one.
        raise Fault(f"the workspace {workspace} is missing")
    api = engine.api
    host_config = api.create_host_config(
        auto_remove=True,
        cap_drop=["ALL"],
        init=True,
        mem_limit=MAX_MEMORY,
        memswap_limit=MAX_MEMORY,
        network_mode="none",
        pids_limit=MAX_PROCESSES,
        read_only=True,
        security_opt=["no-new-privileges"],
        tmpfs={"/tmp": f"exec,size={SCRATCH_SIZE}"},
        **_mount(workspace),
    )
    with _faults(engine), _mounting(engine):
        created: str = api.create_container(
            image,
            ["timeout", str(int(lifetime)), "cat"],  # `cat` ends when the connection below does.
            environment=_UTC,
            stdin_open=True,
            user=_KEEPER,
            labels=owner_labels(),
            host_config=host_config,
            use_config_proxy=False,
        )["Id"]
    try:
        with _faults(engine):
            lifeline = api.attach_socket(created, {"stdin": 1, "stream": 1})
        with closing(lifeline._response):
            with _faults(engine), _mounting(engine):
                api.start(created)
            yield DockerSandbox(engine, created)
    finally:
        with suppress(*ENGINE_ERRORS):
            api.remove_container(created, force=True)


class DockerSandbox:
    def __init__(self, engine: Engine, container_id: str) -> None:
        self._engine, self._api = engine, engine.api
        self.id = container_id

    def run(
        self, command: Sequence[str], env: Mapping[str, str], seconds: float, max_bytes: int
    ) -> Output:
        started, data, interrupt = time.monotonic(), bytearray(), threading.Event()
        ended = False

        def watch() -> None:
            # In a thread, because the engine takes no other command while output is left unread.
            interrupt.wait(seconds + _GRACE_SECONDS)
            if not ended:
                self._kill_commands()

        watcher = threading.Thread(target=watch, daemon=True)
        with _faults(self._engine):
            timed = ["sh", "-c", f"exec 2>/dev/null; {_TIMED}", "sh", str(seconds), *command]
            job = self._api.exec_create(self.id, timed, user=_AGENT, environment=dict(env))["Id"]
            watcher.start()
            try:
                stream: Any = self._api.exec_start(job, stream=True)
                # Closing the stream alone leaves its socket to the garbage collector.
                with closing(stream._response), closing(stream):
                    for chunk in stream:
                        data += chunk[: max_bytes + 1 - len(data)]
                        if len(data) > max_bytes:
                            interrupt.set()
            finally:
                ended = True
                interrupt.set()
                watcher.join()  # Or a late kill could hit the next command.
            status = self._api.exec_inspect(job)["ExitCode"]
            if status and not self._is_alive():
                raise Fault("the container vanished")
        timed_out = status == _KILLED and time.monotonic() - started >= seconds
        return Output(decode(data[:max_bytes]), status or 0, len(data) > max_bytes, timed_out)

    def put(self, path: str, data: bytes) -> None:
        script = 'mkdir -p -- "$(dirname -- "$1")" && : > "$1"'
        for start in range(0, len(data) + 1, 1 << 16):
            piece = base64.b64encode(data[start : start + (1 << 16)]).decode()
            write = f'{script} && printf %s "$2" | base64 -d >> "$1"'
            wrote = self.run(["sh", "-c", write, "sh", path, piece], {}, _PROBE_SECONDS, 1000)
            if wrote.status:
                raise FileRefused("write", path, wrote.text.strip())
            script = "true"

    def get(self, path: str, max_bytes: int) -> bytes | None:
        script = f'test -f "$1" && head -c {max_bytes + 1} < "$1" | base64'
        read = self.run(["sh", "-c", script, "sh", path], {}, _PROBE_SECONDS, 2 * max_bytes + 8)
        if read.status:
            return None
        if len(data := base64.b64decode(read.text)) > max_bytes:
            raise TooLarge(path, max_bytes)
        return data

    def _is_alive(self) -> bool:
        """A dying container still reports that it runs, so ask it to do something."""
        job = self._api.exec_create(self.id, ["true"], user=_KEEPER)["Id"]
        self._api.exec_start(job)
        return bool(self._api.exec_inspect(job)["ExitCode"] == 0)

    def _kill_commands(self) -> None:
        with suppress(*ENGINE_ERRORS):
            job = self._api.exec_create(self.id, ["sh", "-c", _KILL_ALL], user=_AGENT)["Id"]
            self._api.exec_start(job)
            if self._api.exec_inspect(job)["ExitCode"] not in (0, 1):
                self._api.kill(self.id)


def _mount(workspace: Path) -> dict[str, Any]:
    """`z` is the label that SELinux wants. Only a bind can ask for it, and no bind has a colon."""
    if ":" in str(workspace):
        return {"mounts": [docker.types.Mount("/repo", str(workspace), "bind", read_only=True)]}
    return {"binds": [f"{workspace}:/repo:ro,z"]}


@contextmanager
def _mounting(engine: Engine) -> Iterator[None]:
    """A refused mount is no passing fault: every trial would meet it."""
    try:
        yield
    except docker.errors.APIError as error:
        if re.search(r"(?i)mounts denied|mount config|mount source|relabel", cause(error)):
            raise _cannot_mount(engine, cause(error)) from None
        raise


def _cannot_mount(engine: Engine, why: str) -> InputError:
    return InputError(
        f"The Docker engine at {engine.place} cannot mount {cache()}: {why}. Use an engine on this "
        "machine, set OUTCOME_BENCH_CACHE to a folder that it may share, or use --sandbox host."
    )


def _faults(engine: Engine) -> AbstractContextManager[None]:
    return engine.failing_as(Fault, "Docker failed: {}")
