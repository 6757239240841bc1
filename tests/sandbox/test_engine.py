"""An engine that cannot be used is reported as that. Every address here is the test's own."""

import hashlib
import json
import os
import pickle
import socket
import tempfile
import uuid
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import BenchError, InputError, Stopped
from outcome_bench.sandbox.engine import Engine, choose_sandbox
from outcome_bench.sandbox.kinds import started
from tests.support.command import options
from tests.support.relay import Relay


@pytest.fixture
def relay(engine, monkeypatch):
    engine.image()
    with Relay(engine) as running:
        monkeypatch.setenv("DOCKER_HOST", running.address)
        yield running


@pytest.fixture
def stale(monkeypatch):
    """The socket of an engine that was killed."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as bound:
        bound.bind(f"{folder}/d.sock")
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/d.sock")
        yield Path(folder, "d.sock")


def refusal():
    with pytest.raises(InputError) as raised:
        choose_sandbox(required=False)
    return str(raised.value)


def use_context(monkeypatch, name, content):
    folder = Path("docker/contexts/meta", hashlib.sha256(b"work").hexdigest())
    folder.mkdir(parents=True)
    (folder / "meta.json").write_text(content)
    Path("docker/config.json").write_text(json.dumps({"currentContext": name}))
    monkeypatch.setenv("DOCKER_CONFIG", str(Path("docker").absolute()))
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    monkeypatch.delenv("DOCKER_CONTEXT", raising=False)


def context_of(address):
    return json.dumps({"Name": "work", "Metadata": {}, "Endpoints": {"docker": {"Host": address}}})


def test_an_engine_that_answers_is_chosen(relay):
    assert choose_sandbox(required=False).sandbox == "docker"


def test_no_socket_gives_the_host_with_the_cause_unless_docker_is_required(stale):
    stale.unlink()
    choice = choose_sandbox(required=False)
    assert choice.sandbox == "host"
    assert f"no socket at unix://{stale} (from DOCKER_HOST)" in choice.notice
    with pytest.raises(InputError, match=r"No Docker engine answers\. There is no") as raised:
        choose_sandbox(required=True)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_an_engine_that_is_down_does_not_become_the_host(stale):
    assert "Connection refused. Start or restart it" in refusal()


def test_doctor_gives_the_cause(stale):
    (found,) = (finding for finding in api.doctor() if finding.part == "engine")
    assert "Connection refused" in found.remedy


def test_a_socket_that_is_not_ours_to_use_is_named(stale):
    stale.chmod(0)
    user = os.geteuid()
    os.seteuid(user or 65534)  # Nothing is denied to root.
    try:
        said = refusal()
    finally:
        os.seteuid(user)
    assert "Permission denied" in said
    assert "group `docker`" in said


@pytest.mark.parametrize(
    ("name", "said"), [("wrok", "'wrok' does not exist"), ("work", "'work' cannot be read")]
)
def test_a_context_that_is_missing_or_damaged_is_named(monkeypatch, name, said):
    use_context(monkeypatch, name, "{")
    assert said in refusal()


def test_a_context_leads_to_its_engine(stale, monkeypatch):
    use_context(monkeypatch, "work", context_of(f"unix://{stale}"))
    assert "(from the Docker context 'work') cannot be used: Connection refused" in refusal()


@pytest.mark.parametrize(
    ("address", "said"), [("htp://127.0.0.1:1", "protocol"), ("tcp://127.0.0.1:x", "Port")]
)
def test_a_malformed_address_is_named(monkeypatch, address, said):
    monkeypatch.setenv("DOCKER_HOST", address)
    assert said in refusal()


@pytest.mark.parametrize(
    "asked", [b"/containers/json", b"/images/json", b"/containers/create", b"/start", b"/exec"]
)
def test_an_engine_that_dies_in_preflight_is_no_failed_build_and_no_wrong_key(relay, sample, asked):
    relay.stop_at(asked)
    with pytest.raises(Stopped, match=r"Docker engine at .* has stopped answering"):
        api.preflight(options(sample, sandbox="docker", limit=1))


def test_a_build_fails_as_a_build_only_while_the_engine_lives(relay, monkeypatch):
    monkeypatch.setattr("outcome_bench.sandbox.engine.image_tag", lambda: "never-built:1")
    engine = Engine()
    relay.refuse(b"/build", 500, "no such base")
    with pytest.raises(BenchError, match=r"Could not build the sandbox image: no such base\."):
        engine.image()
    relay.stop_at(b"/build")
    with pytest.raises(Stopped, match="has stopped answering"):
        engine.image()


def test_an_engine_that_will_run_no_container_says_why(relay):
    relay.refuse(b"/containers/create", 403, "authorization denied by plugin")
    with pytest.raises(InputError, match="denied by plugin"), started("docker", 1, 60):
        pass


def test_a_committed_image_has_the_id_that_is_listed_its_settings_and_no_owner(engine):
    """Podman gave another form of the id, so a layer was built twice, and ignored the settings."""
    name, changes = f"outcome-bench-test:{uuid.uuid4().hex}", ["USER 7:7", 'CMD ["a", "b c"]']
    with engine.created(engine.image(), ["true"], {"network_mode": "none"}) as container:
        made = engine.commit(container, name, [*changes, 'LABEL mark="x"'])
    listed, settings = engine.image_named(name), engine.api.inspect_image(made)["Config"]
    engine.api.remove_image(name)
    assert made == listed
    assert (settings["User"], settings["Cmd"]) == ("7:7", ["a", "b c"])
    assert settings["Labels"] == {"mark": "x", "outcome-bench.owner": ""}
