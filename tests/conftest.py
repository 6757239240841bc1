"""Every test runs with a scratch home, a scratch cache, and none of this machine's keys.

It reaches Docker and the downloads only through a fixture, which also gives it its marker.
"""

import gc
import os
import sys
from pathlib import Path

import pytest

from outcome_bench.report import charts
from outcome_bench.sandbox.engine import Engine
from tests.support.histories import History, project, storied
from tests.support.provider import Provider
from tests.support.release import RELEASES, unpacked
from tests.support.sharing import link_downloads, share_certificates, share_the_cores, shared
from tests.support.till import mined as mined

CHECKOUT = Path(__file__).parent.parent
KEPT = ("PATH", "LANG", "TMPDIR", "CI", "DOCKER_", "PYTEST_", "OUTCOME_BENCH_TEST_")
NETWORK = ("SSL_", "PIP_", "HF_HUB_", "REQUESTS_CA", "CURL_CA", "NODE_EXTRA_CA", "NPM_CONFIG_")
PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
MARKERS = {
    "engine": "docker",
    "browser": "browser",
    "downloads": "download",
}
"""By fixture. `make quick` runs the tests that have none."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for fixture in MARKERS.keys() & item.fixturenames:
            item.add_marker(MARKERS[fixture])


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, because some test is always waiting."""
    return min(8, len(os.sched_getaffinity(0)) + 1) if sys.platform == "linux" else 4


def pytest_configure():
    gc.set_threshold(100_000)  # As the command does.
    share_certificates()
    share_the_cores()


def pytest_collection_finish():
    gc.freeze()  # Else each collection of garbage walks through all that was imported.


@pytest.fixture(scope="session", autouse=True)
def scrubbed_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if not name.upper().startswith(KEPT + NETWORK + PROXIES):
                patch.delenv(name)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def scratch_cache(request, tmp_path, monkeypatch):
    """A cache of the test's own."""
    cache = tmp_path / "cache/outcome-bench"
    cache.mkdir(parents=True)
    if any(map(request.node.get_closest_marker, ("docker", "download"))):
        link_downloads(cache)
    monkeypatch.setenv("OUTCOME_BENCH_CACHE", str(cache.parent))
    monkeypatch.chdir(tmp_path)
    return cache


@pytest.fixture(autouse=True)
def no_engine_unasked(request, tmp_path, monkeypatch):
    if not request.node.get_closest_marker("docker"):
        monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")


@pytest.fixture(autouse=True)
def figures_only_in_a_browser(request, monkeypatch):
    """Drawing is half of a short run's time. A command draws all the same."""
    if "browser" not in request.fixturenames:
        monkeypatch.setattr(charts, "inline", lambda _: "<svg></svg>")


@pytest.fixture
def history(tmp_path):
    """A repository with one commit, for a test to add to."""
    return History.started(tmp_path / "repo")


@pytest.fixture(scope="session")
def sample(tmp_path_factory, scrubbed_environment):
    """A small project. Tests must not change it."""
    return project(tmp_path_factory.mktemp("sample") / "shop")


@pytest.fixture(scope="session")
def longer(tmp_path_factory, scrubbed_environment):
    """The same, with tasks of every family."""
    return storied(tmp_path_factory.mktemp("longer") / "shop")


@pytest.fixture
def provider():
    with Provider() as running:
        yield running


@pytest.fixture
def unreported(monkeypatch):
    """For a test that reads no report: writing one takes most of a short run's time."""
    monkeypatch.setattr("outcome_bench.commands.run.write_reports", lambda path: None)


@pytest.fixture
def downloads():
    """For a test that installs a memory system, or downloads a model."""


@pytest.fixture(scope="session")
def engine(tmp_path_factory):
    found = Engine.find()
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Docker engine answers")
    # Two builds at once would give two images, and every layer above them twice.
    shared(tmp_path_factory, "image", lambda _: found.image())
    yield found
    found.close()


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """The first one, whose rules and names differ most from today's."""
    return unpacked(RELEASES[0], tmp_path_factory)


@pytest.fixture(scope="session")
def latest(tmp_path_factory):
    return unpacked(RELEASES[-1], tmp_path_factory)
