"""An engine behind TLS or ssh serves as a local one does, and a failure to get there is named."""

import random
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from outcome_bench.errors import InputError
from outcome_bench.sandbox.engine import Engine
from tests.support.remote import behind_ssh, behind_tls, make_keys

pytestmark = pytest.mark.timeout(60)


@pytest.fixture
def tls(engine, tmp_path, monkeypatch):
    keys = make_keys(tmp_path / "keys")
    with behind_tls(engine, keys) as address:
        monkeypatch.setenv("DOCKER_HOST", address)
        monkeypatch.setenv("DOCKER_TLS_VERIFY", "1")
        monkeypatch.setenv("DOCKER_CERT_PATH", str(keys))
        yield keys


@pytest.fixture
def ssh(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", behind_ssh(engine, tmp_path / "ssh", monkeypatch))
    return tmp_path / "ssh"


def refusal():
    with pytest.raises(InputError) as raised:
        Engine()
    return str(raised.value)


@pytest.mark.parametrize("way", ["tls", "ssh"])
def test_a_stream_goes_both_ways_at_once_and_outlasts_its_input(engine, request, way):
    request.getfixturevalue(way)
    sent = random.Random(0).randbytes(3 << 20)
    with (
        closing(Engine()) as far,
        far.created(far.image(), ["sleep", "300"], {"network_mode": "none"}) as container,
        ThreadPoolExecutor() as pool,
    ):
        far.api.start(container)
        job = far.api.exec_create(container, ["sh", "-c", "cat; printf end"], stdin=True)
        stream = far.api.exec_start(job, socket=True)
        pool.submit(lambda: (stream._sock.sendall(sent), stream._sock.shutdown(socket.SHUT_WR)))
        received = bytearray()
        while header := stream._response.raw._fp.fp.read(8):
            received += stream._response.raw._fp.fp.read(int.from_bytes(header[4:]))
        stream._response.close()
    assert received == sent + b"end"


def test_wrong_keys_are_named(tls, tmp_path):
    advice = f"Check ca.pem, cert.pem and key.pem in {tls}"
    others = make_keys(tmp_path / "others")
    shutil.copy(others / "key.pem", tls)
    assert f"cannot read the keys in {tls}" in refusal()
    shutil.copy(others / "cert.pem", tls)
    assert advice in refusal()
    shutil.copy(others / "ca.pem", tls)
    assert "certificate verify failed" in refusal()


def test_what_ssh_says_is_passed_on(ssh):
    (ssh / "user.pub").write_text("")
    assert "Permission denied" in refusal()
    (ssh / "known").write_text("")
    assert "Host key verification failed. See that ssh can run `docker version`" in refusal()


def test_a_password_in_the_address_is_refused_and_not_shown(ssh, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", "ssh://me:secret@builder")
    assert "without a password" in refusal()
    assert "secret" not in refusal()
