"""What the commands make of an engine that cannot be used."""

import tempfile

import pytest

from outcome_bench import api
from outcome_bench.errors import Stopped
from tests.support.command import bench, flags, options
from tests.support.relay import Relay


@pytest.fixture
def relay(engine, monkeypatch):
    engine.image()
    with Relay(engine) as running:
        monkeypatch.setenv("DOCKER_HOST", running.address)
        yield running


def test_the_notice_of_the_host_gives_the_cause(sample, monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/d.sock")
        said = bench(*flags(sample, sandbox="auto", limit=1, repeats=1)).stderr
    assert f"There is no socket at unix://{folder}/d.sock" in said


def test_a_container_that_fails_in_preflight_is_no_wrong_key(relay, sample):
    def change(data):
        if b"/archive" in data:  # So the probe has passed.
            relay.refuse(b"/start", 500, "out of inodes")
        return data

    relay.change = change
    with pytest.raises(Stopped, match="out of inodes"):
        api.preflight(options(sample, sandbox="docker", limit=1))
