"""The engine is where `docker` would look for it. Nothing here connects to one."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from outcome_bench.sandbox.address import find_address
from tests.support.remote import make_keys

pytestmark = pytest.mark.skipif(not shutil.which("docker"), reason="compares with `docker`")


def docker(*words):
    return subprocess.run(["docker", *words], check=True, capture_output=True).stdout


@pytest.fixture(autouse=True)
def settings(tmp_path, monkeypatch, no_engine_unasked):
    for name in ("HOST", "CONTEXT", "TLS", "TLS_VERIFY", "CERT_PATH"):
        monkeypatch.delenv(f"DOCKER_{name}", raising=False)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "settings"))
    return tmp_path / "settings"


def test_the_order_of_precedence_is_dockers(tmp_path, monkeypatch):
    def both():
        (theirs,) = json.loads(docker("context", "inspect"))
        assert find_address().url == theirs["Endpoints"]["docker"]["Host"]
        return Path(find_address().url).name

    for name in ("current", "named"):
        docker("context", "create", name, "--docker", f"host=unix://{tmp_path}/{name}")
    assert both() == "docker.sock"
    docker("context", "use", "current")
    assert both() == "current"
    monkeypatch.setenv("DOCKER_CONTEXT", "named")
    assert both() == "named"
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/host")
    assert find_address().url.endswith("/host")


@pytest.mark.parametrize(
    ("given", "files", "verifies"),
    [
        ("", None, None),
        (",ca=k/ca.pem", ["ca.pem"], True),
        (",ca=k/ca.pem,cert=k/cert.pem,key=k/key.pem", ["ca.pem", "cert.pem", "key.pem"], True),
        (",skip-tls-verify=true", [], False),
    ],
)
def test_a_context_brings_its_own_tls_settings(monkeypatch, given, files, verifies):
    make_keys(Path("k"))
    docker("context", "create", "far", "--docker", f"host=tcp://127.0.0.1:1{given}")
    monkeypatch.setenv("DOCKER_CONTEXT", "far")
    monkeypatch.setenv("DOCKER_TLS_VERIFY", "1")  # It goes with DOCKER_HOST only.
    tls = find_address().tls
    assert (tls and tls.verifies) == verifies
    assert (tls and sorted(file.name for file in tls.folder.glob("*"))) == files


def test_variables_turn_tls_on(settings, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", "127.0.0.1:1")
    assert find_address() == ("tcp://127.0.0.1:1", "DOCKER_HOST", None)
    monkeypatch.setenv("DOCKER_TLS", "1")
    assert find_address().tls == (settings, False)
    monkeypatch.setenv("DOCKER_TLS_VERIFY", "1")
    monkeypatch.setenv("DOCKER_CERT_PATH", "keys")
    assert find_address().tls == (Path("keys"), True)
