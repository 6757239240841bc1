"""A new container for each trial."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import docker

from outcome_bench.errors import Fault
from outcome_bench.sandbox.engine import ENGINE_ERRORS, Engine, owner_labels
from outcome_bench.sandbox.protocol import Output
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


@contextmanager
def container(
    engine: Engine, image: str, workspace: Path, lifetime: float
) -> Iterator["DockerSandbox"]:
    """The container ends with this block, with this process, or after `lifetime` seconds."""
    api = engine.api
    host_config = api.create_host_config(
        auto_remove=True,
        cap_drop=["ALL"],
        init=True,
        mem_limit=MAX_MEMORY,
        memswap_limit=MAX_MEMORY,
        mounts=[docker.types.Mount("/repo", str(workspace), type="bind", read_only=True)],
        network_mode="none",
        pids_limit=MAX_PROCESSES,
        read_only=True,
        security_opt=["no-new-privileges"],
        tmpfs={"/tmp": f"exec,size={SCRATCH_SIZE}"},
    )
    with _faults():
        created: str = api.create_container(
            image,
            ["timeout", str(int(lifetime)), "cat"],  # `cat` ends when the connection below does.
            stdin_open=True,
            user=_KEEPER,
            labels=owner_labels(),
            host_config=host_config,
            use_config_proxy=False,
        )["Id"]
    try:
        with _faults():
            lifeline = api.attach_socket(created, {"stdin": 1, "stream": 1})
        with closing(lifeline._response):
            with _faults():
                api.start(created)
            yield DockerSandbox(api, created)
    finally:
        with suppress(*ENGINE_ERRORS):
            api.remove_container(created, force=True)


class DockerSandbox:
    def __init__(self, api: docker.APIClient, container_id: str) -> None:
        self._api = api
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
        with _faults():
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


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except ENGINE_ERRORS as error:
        raise Fault(f"Docker failed: {error}") from None
