"""The test's engine as a remote one is reached: behind TLS, and behind a real sshd."""

import getpass
import os
import select
import shutil
import socket
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest


def make_keys(folder):
    """An authority, and what it signed for a server on 127.0.0.1 and for a client."""
    folder.mkdir(exist_ok=True)

    def make(name, key, certificate, *more):
        kind = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes")
        files = ("-subj", f"/CN={name}", "-keyout", key, "-out", certificate)
        command = ["openssl", "req", "-x509", *kind, *files, *more]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    signed = ("-CA", "ca.pem", "-CAkey", "ca-key.pem")
    make("authority", "ca-key.pem", "ca.pem")
    make(
        "server", "server-key.pem", "server.pem", *signed, "-addext", "subjectAltName=IP:127.0.0.1"
    )
    make("client", "key.pem", "cert.pem", *signed)
    return folder


@contextmanager
def behind_tls(engine, keys):
    """Yields the address. Only a client with a signed key gets in."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(keys / "server.pem", keys / "server-key.pem")
    context.load_verify_locations(keys / "ca.pem")
    context.verify_mode = ssl.CERT_REQUIRED
    context.options |= ssl.OP_IGNORE_UNEXPECTED_EOF  # As an engine does.

    def serve(raw):
        with raw, suppress(OSError), socket.socket(socket.AF_UNIX) as inner:
            outer = context.wrap_socket(raw.dup(), server_side=True)
            inner.connect(engine.address.url.removeprefix("unix://"))
            sources = [inner, outer]
            with outer, ThreadPoolExecutor(1) as writer:  # The engine may want to be read first.
                while True:
                    source = select.select(sources, [], [])[0][0]
                    data = source.recv(1 << 16)
                    if source is inner and not data:
                        return
                    if source is inner:
                        outer.sendall(data)
                    elif data:
                        writer.submit(inner.sendall, data)
                    else:
                        writer.submit(inner.shutdown, socket.SHUT_WR)
                        sources.remove(outer)

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=serve, args=[server.accept()[0]], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=accept, daemon=True).start()
        yield f"tcp://127.0.0.1:{server.getsockname()[1]}"
        with suppress(OSError):
            server.shutdown(socket.SHUT_RDWR)


def behind_ssh(engine, folder, monkeypatch):
    """Returns the address. Each login starts an sshd of its own, which listens on no port."""
    ssh, sshd = shutil.which("ssh"), shutil.which("sshd", path="/usr/sbin")
    if not (ssh and sshd):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("OpenSSH is not installed")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # Its service would make this.
    (folder / "bin").mkdir(parents=True)
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-qN", "", "-t", "ed25519", "-f", folder / key], check=True)
    (folder / "known").write_text(f"builder {(folder / 'host.pub').read_text()}")
    (folder / "server").write_text(
        f"HostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\nStrictModes no\n"
        f"PermitUserRC no\nSetEnv HOME={folder} DOCKER_HOST={engine.address.url}\n"
    )
    (folder / "client").write_text(
        f"ProxyCommand {sshd} -i -f {folder}/server\nIdentityFile {folder}/user\n"
        f"IdentityAgent none\nUserKnownHostsFile {folder}/known\nKexAlgorithms curve25519-sha256\n"
    )
    # ssh would read the real user's settings, whatever HOME says.
    (folder / "bin/ssh").write_text(f'#!/bin/sh\nexec {ssh} -F {folder}/client "$@"\n')
    (folder / "bin/ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")
    return f"ssh://{getpass.getuser()}@builder"
