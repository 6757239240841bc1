"""Commands and files in a running container."""

import posixpath
import socket
import threading
import time
import uuid
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from typing import IO, Any, NamedTuple

from outcome_bench.base.listening import Listener
from outcome_bench.base.text import decode
from outcome_bench.errors import Fault
from outcome_bench.sandbox import channel
from outcome_bench.sandbox.allowance import REPORT, Allowance, Strain, watch
from outcome_bench.sandbox.channel import OUTPUT_STREAM, PIECE, Channel
from outcome_bench.sandbox.engine import ENGINE_ERRORS, Engine
from outcome_bench.sandbox.mounts import AGENT_ID, WORKSPACE
from outcome_bench.sandbox.protocol import Address, FileRefused, Output, TooLarge

# The agent is another user than the main process, so it cannot end its own container, nor its channel.
KEEPER, _AGENT = "65533:65533", f"{AGENT_ID}:{AGENT_ID}"
PROGRAMS = ("sh", "timeout", "cat", "head", "cp", "mkdir", "true")
"""What every image must have."""

_KILL_ALL = "kill -9 -1 2>/dev/null"
# All of a command's output goes to the first stream, which leaves the second for the report.
_START = 'exec 3>&2 2>/dev/null; (exec timeout -s KILL "$@" 2>&1 3>&-); status=$?'
_END = f"{{ echo ended; {REPORT}; }} >&3; exit $status"
_TIMED, _TIMED_AND_SWEPT = f"{_START}; {_END}", f"{_START}; {_KILL_ALL}; {_END}"
_KILLED = 137
_GRACE_SECONDS = 5
_KILL_AGAIN_SECONDS = 1

# The engine's own copying sees no tmpfs, and writes to no read-only container.
_ABSENT = 44
_GET = f'test -f "$1" || exit {_ABSENT}; head -c "$2" < "$1"'
# The last `cat` takes what could not be written, so that the sender is never left waiting.
_PUT = """head -c "$2" | {
    if test -e "$1" && ! test -f "$1"; then echo it is not a regular file; status=1
    else mkdir -p "${1%/*}/" && cat > "$1"; status=$?
    fi; cat > /dev/null; exit $status
}"""
_FILE_SECONDS = 600
_MESSAGE_BYTES = 10_000


class _Ended(NamedTuple):
    output: bytes
    """One byte more than was asked for, if there was more."""
    status: int
    timed_out: bool


class DockerSandbox:
    def __init__(self, engine: Engine, container_id: str, for_plugin: Allowance | None) -> None:
        self._engine, self._api = engine, engine.api
        self._channel: Channel | None = None
        self._lost: str | None = None
        self._strain, self._is_watched = Strain(), False
        self._stop = threading.Event()
        self.id, self.for_plugin = container_id, for_plugin

    @contextmanager
    def listening(self, addresses: Sequence[Address]) -> Iterator[None]:
        with ExitStack() as stack:
            with faults(self._engine):
                command = channel.command(addresses)
                job = self._api.exec_create(self.id, command, stdin=True, user=KEEPER)["Id"]
                line, _ = stack.enter_context(self._started(job))
            self._channel = stack.enter_context(closing(Channel(line, addresses, self.lose)))
            self.check()
            yield

    def listener(self, address: Address) -> Listener:
        assert self._channel
        return self._channel.doors[address]

    def check(self) -> None:
        if self._channel:
            self._channel.check()
        if self._lost:
            raise Fault(self._lost)

    def lose(self, why: str) -> None:
        self._lost = self._lost or why
        self.interrupt()

    def run(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        seconds: float,
        max_bytes: int,
        given: bytes = b"",
    ) -> Output:
        self._is_watched = False  # The sweep ends the watch too.
        return self._run(_TIMED_AND_SWEPT, command, env, seconds, max_bytes, given)

    def run_and_leave(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        seconds: float,
        max_bytes: int,
        given: bytes = b"",
    ) -> Output:
        if self.for_plugin and not self._is_watched:
            with faults(self._engine):
                job = self._api.exec_create(
                    self.id, ["bash", "-c", watch(self.for_plugin)], user=_AGENT
                )
                self._api.exec_start(job["Id"], detach=True)
            self._is_watched = True
        return self._run(_TIMED, command, env, seconds, max_bytes, given)

    def _run(
        self,
        wrapper: str,
        command: Sequence[str],
        env: Mapping[str, str],
        seconds: float,
        max_bytes: int,
        given: bytes,
    ) -> Output:
        stop = self._stop = threading.Event()
        if self._lost:
            raise Fault(self._lost)
        before = self._strain
        output, status, late = self._execute(wrapper, command, env, seconds, max_bytes, stop, given)
        self.check()  # A program can notice a broken channel, and end, before we do.
        text, exhausted = decode(output[:max_bytes]), self._strain.since(before)
        return Output(text, status, len(output) > max_bytes, late, exhausted)

    def interrupt(self) -> None:
        self._stop.set()

    def put(self, path: str, data: bytes) -> None:
        self._move("write", path, _PUT, len(data), data)

    def get(self, path: str, max_bytes: int) -> bytes | None:
        data = self._move("read", path, _GET, max_bytes + 1)
        if data is not None and len(data) > max_bytes:
            raise TooLarge(path, max_bytes)
        return data

    def _move(
        self, verb: str, path: str, script: str, size: int, sent: bytes = b""
    ) -> bytes | None:
        if "\0" in path:
            raise FileRefused(verb, repr(path), "no name has a null byte")
        end = uuid.uuid4().hex  # A broken connection looks like the end of the output.
        whole = f"{script} && printf {end}"
        command = ["sh", "-c", whole, "sh", posixpath.join(WORKSPACE, path), str(size)]
        output, status, _ = self._execute(
            _TIMED, command, {}, _FILE_SECONDS, size + _MESSAGE_BYTES, threading.Event(), sent
        )
        if output.endswith(end.encode()):
            return output[: -len(end)]
        if status == _ABSENT:
            return None
        if status in (0, _KILLED):
            raise Fault(f"the attempt to {verb} {path} in the container was cut short")
        said = decode(output[-_MESSAGE_BYTES:]).strip()
        raise FileRefused(verb, path, said.rpartition(": ")[2])

    def _execute(
        self,
        wrapper: str,
        command: Sequence[str],
        env: Mapping[str, str],
        seconds: float,
        max_bytes: int,
        stop: threading.Event,
        sent: bytes = b"",
    ) -> _Ended:
        started, data, ended = time.monotonic(), bytearray(), threading.Event()
        report = bytearray()

        def kill_when_due() -> None:
            # In a thread, because the engine takes no other command while output is left unread.
            stop.wait(seconds + _GRACE_SECONDS)
            while not ended.is_set():  # The first kill may come before the command has started.
                self._kill_commands(ended)
                ended.wait(_KILL_AGAIN_SECONDS)

        watcher = threading.Thread(target=kill_when_due, daemon=True)
        with faults(self._engine):
            timed = ["sh", "-c", wrapper, "sh", str(seconds), *command]
            job = self._api.exec_create(
                self.id, timed, stdin=bool(sent), user=_AGENT, environment=dict(env)
            )["Id"]
            watcher.start()
            try:
                with closing(self._exchange(job, sent)) as chunks:
                    for stream, chunk in chunks:
                        if stream == OUTPUT_STREAM:
                            data += chunk[: max_bytes + 1 - len(data)]
                        else:
                            report += chunk[: _MESSAGE_BYTES - len(report)]
                        if len(data) > max_bytes:
                            stop.set()
            finally:
                ended.set()
                stop.set()
                watcher.join()  # Or a late kill could hit the next command.
            status = self._api.exec_inspect(job)["ExitCode"]
            if not (status or report):
                raise Fault("the connection to a command in the container broke")
            if (status == _KILLED or not report) and not self._is_alive():
                raise Fault("the container vanished")
        if report:  # A command that we killed gives none, and the next one makes up for that.
            self._strain = Strain.read(decode(bytes(report)))
            if fault := self._strain.fault(self.for_plugin):
                raise Fault(fault)
        timed_out = status == _KILLED and time.monotonic() - started >= seconds
        return _Ended(bytes(data), status or 0, timed_out)

    def _exchange(self, job: str, sent: bytes) -> Generator[tuple[int, bytes], None, None]:
        """Start `job`, give it its input, and yield its output with the number of each stream."""
        with self._started(job) as (connection, buffer):
            if sent:
                connection.sendall(sent)
            while len(header := buffer.read(PIECE.size)) == PIECE.size:
                number, length = PIECE.unpack(header)
                yield number, buffer.read(length)

    @contextmanager
    def _started(self, job: str) -> Iterator[tuple[socket.socket, IO[bytes]]]:
        """Its connection, and the reader of that, which may hold output that came with the headers."""
        stream: Any = self._api.exec_start(job, socket=True)
        with closing(stream._response) as response:
            connection = getattr(stream, "_sock", stream)  # Only TLS gives a bare socket.
            connection.settimeout(None)
            yield connection, response.raw._fp.fp

    def _is_alive(self) -> bool:
        """A dying container still reports that it runs, so ask it to do something."""
        job = self._api.exec_create(self.id, ["true"], user=KEEPER)["Id"]
        self._api.exec_start(job)
        return bool(self._api.exec_inspect(job)["ExitCode"] == 0)

    def _kill_commands(self, ended: threading.Event) -> None:
        with suppress(*ENGINE_ERRORS):
            job = self._api.exec_create(self.id, ["sh", "-c", _KILL_ALL], user=_AGENT)["Id"]
            self._api.exec_start(job)
            failed = self._api.exec_inspect(job)["ExitCode"] not in (0, 1)
            # A command that ends by itself sweeps the killer away, which is no failure.
            if failed and not ended.wait(_KILL_AGAIN_SECONDS):
                self._api.kill(self.id)


def faults(engine: Engine) -> AbstractContextManager[None]:
    return engine.failing_as(Fault, "Docker failed: {}")
