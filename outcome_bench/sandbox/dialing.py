"""Connections to an engine. Whatever carries one, our end is a plain socket.

So one thread can write while another reads, and one direction can be closed alone, which a command's
streams need. The SDK's own connections over TLS and ssh allow neither.
"""

import http.client
import selectors
import shlex
import socket
import ssl
import subprocess
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import docker
import requests
import urllib3
from docker.constants import MINIMUM_DOCKER_API_VERSION

from outcome_bench.base.text import decode
from outcome_bench.sandbox.address import Address, Tls

PATIENCE_SECONDS = 10

Dial = Callable[[], socket.socket]

_CHUNK_BYTES = 1 << 18
_SSH_SECONDS = 30
# Nobody could answer a prompt, and a link that has died must end its trial.
_SSH_OPTIONS = ("BatchMode=yes", f"ConnectTimeout={_SSH_SECONDS}", "ServerAliveInterval=30")
_logins = threading.Semaphore(8)
"""By default, sshd drops connections once ten are logging in."""


class SshFailed(OSError):
    """The argument is what ssh said."""


class Client(docker.APIClient):
    def __init__(self, address: Address, connections: int) -> None:
        """Asks the engine for its version. Raises ValueError if the address is malformed."""
        adapter = _Adapter(_dialer(address), connections)
        super().__init__("unix://", MINIMUM_DOCKER_API_VERSION, PATIENCE_SECONDS)
        self.trust_env = False
        self.mount("http+docker://", adapter)
        self._version = self._retrieve_server_version()  # type: ignore[attr-defined]


class _Adapter(requests.adapters.HTTPAdapter):
    """One pool for all requests. The SDK has one for each URL, and so seldom uses a login twice."""

    def __init__(self, dial: Dial, connections: int) -> None:
        class Connection(urllib3.connection.HTTPConnection):
            def connect(self) -> None:
                self.sock = dial()
                self.sock.settimeout(self.timeout)

        super().__init__()
        self._pool = urllib3.HTTPConnectionPool("localhost", maxsize=connections)
        self._pool.ConnectionCls = Connection

    def get_connection_with_tls_context(self, *_: Any, **__: Any) -> urllib3.HTTPConnectionPool:
        return self._pool

    def close(self) -> None:
        self._pool.close()


def _dialer(address: Address) -> Dial:
    scheme, _, rest = address.url.partition("://")
    if scheme == "unix":
        return partial(_unix, rest)
    url = urlsplit(address.url)
    if scheme == "ssh":
        return partial(_ssh, _ssh_command(url))
    if scheme not in ("tcp", "http", "https"):
        raise ValueError("its protocol must be unix://, tcp:// or ssh://")
    place = url.hostname or "localhost", url.port or (2376 if address.tls else 2375)
    if address.tls:
        return partial(_tls, place, _context(address.tls))
    if scheme == "https":
        raise ValueError("TLS needs DOCKER_TLS_VERIFY=1")
    return partial(_tcp, place)


def _unix(path: str) -> socket.socket:
    Path(path).stat()  # If none is there, that matters more than that its path is too long for one.
    with ExitStack() as on_failure:
        connection = on_failure.enter_context(socket.socket(socket.AF_UNIX))
        connection.settimeout(PATIENCE_SECONDS)
        connection.connect(path)
        on_failure.pop_all()
    return connection


def _tcp(place: tuple[str, int]) -> socket.socket:
    connection = socket.create_connection(place, PATIENCE_SECONDS)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    return connection


def _context(tls: Tls) -> ssl.SSLContext:
    # The default context of Python 3.13 rejects an authority that is made as Docker's manual says.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority, certificate, key = (tls.folder / f"{name}.pem" for name in ("ca", "cert", "key"))
    try:
        if not tls.verifies:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        elif authority.exists():
            context.load_verify_locations(authority)
        else:
            context.load_default_certs()
        if certificate.exists():
            context.load_cert_chain(certificate, key, password="")  # Or OpenSSL would prompt.
    except OSError as error:
        raise ssl.SSLError(1, f"cannot read the keys in {tls.folder} ({error.strerror})") from None
    return context


def _tls(place: tuple[str, int], context: ssl.SSLContext) -> socket.socket:
    remote = context.wrap_socket(_tcp(place), server_hostname=place[0])
    try:
        _ping(remote)
    except OSError as error:  # A client's key is refused only now, and often by a bare reset.
        remote.close()
        raise ssl.SSLError(1, f"it hung up after the handshake ({error})") from None
    ours, local = socket.socketpair()
    threading.Thread(target=_carry, args=(local, remote), daemon=True).start()
    return ours


class _Flow:
    """One direction between two sockets that never block."""

    def __init__(self, source: socket.socket, target: socket.socket) -> None:
        self.source, self.target = source, target
        self.unsent, self.is_open = b"", True

    def advance(self) -> bool:
        """Whether there may be more to do at once."""
        try:
            if self.unsent:
                self.unsent = self.unsent[self.target.send(self.unsent) :]
            elif self.is_open:
                self.unsent = self.source.recv(_CHUNK_BYTES)
                if not self.unsent:
                    self._end()
        except (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
            return False
        except OSError:
            self._end()
        return self.is_open

    def _end(self) -> None:
        self.unsent, self.is_open = b"", False
        with suppress(OSError):  # An SSLSocket's own method would stop decrypting what comes back.
            socket.socket.shutdown(self.target, socket.SHUT_WR)


def _carry(local: socket.socket, remote: ssl.SSLSocket) -> None:
    """In one thread, as OpenSSL lets no two use a connection. It ends when the engine has done."""
    down = _Flow(remote, local)
    flows = _Flow(local, remote), down
    with local, remote:
        local.setblocking(False)
        remote.setblocking(False)
        while down.is_open:
            moved = [flow.advance() for flow in flows]
            if down.is_open and not any(moved):
                _await_any(flows)


def _await_any(flows: tuple[_Flow, _Flow]) -> None:
    wanted: dict[socket.socket, int] = {}
    for flow in flows:
        if flow.unsent:
            wanted[flow.target] = wanted.get(flow.target, 0) | selectors.EVENT_WRITE
        elif flow.is_open:
            wanted[flow.source] = wanted.get(flow.source, 0) | selectors.EVENT_READ
    with selectors.DefaultSelector() as selector:
        for each, events in wanted.items():
            selector.register(each, events)
        selector.select()


def _ssh_command(url: SplitResult) -> list[str]:
    if url.password or not url.hostname:
        raise ValueError("write it as ssh://USER@HOST:PORT, without a password")
    there = ["--host", f"unix://{url.path}"] if url.path.strip("/") else []
    return [
        *("ssh", "-T", *(f"-o{option}" for option in _SSH_OPTIONS)),
        *(("-l", url.username) if url.username else ()),
        *(("-p", str(url.port)) if url.port else ()),
        *("--", url.hostname, shlex.join(["docker", *there, "system", "dial-stdio"])),
    ]


def _ssh(command: list[str]) -> socket.socket:
    """The user's own ssh, so that their settings, keys and agent apply. It ends with its input."""
    ours, theirs = socket.socketpair()
    with _logins, tempfile.TemporaryFile() as errors, ExitStack() as on_failure:
        on_failure.enter_context(ours)
        try:
            with theirs:  # In a session of its own, or Ctrl-C would cut us off before we tidy up.
                ssh = subprocess.Popen(
                    command,
                    stdin=theirs.fileno(),
                    stdout=theirs.fileno(),
                    stderr=errors,
                    start_new_session=True,
                )
        except OSError as error:
            raise SshFailed(f"ssh cannot be run ({error.strerror})") from None
        threading.Thread(target=ssh.wait, daemon=True).start()
        try:
            ours.settimeout(_SSH_SECONDS + PATIENCE_SECONDS)
            _ping(ours)
        except OSError:
            with suppress(subprocess.TimeoutExpired):
                ssh.wait(1)  # Its last words may be on their way.
            ssh.kill()
            errors.seek(0)
            raise SshFailed(decode(errors.read()[-1000:]) or "no engine answered") from None
        on_failure.pop_all()
    return ours


def _ping(connection: socket.socket) -> None:
    """Returns once the engine has answered, so that a failure to get there is told as that."""
    connection.sendall(b"GET /_ping HTTP/1.1\r\nHost: docker\r\n\r\n")
    with closing(http.client.HTTPResponse(connection)) as answer:
        try:
            answer.begin()
            answer.read()
        except http.client.HTTPException:
            raise ConnectionError("it did not answer as an engine does") from None
