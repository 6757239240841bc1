"""Every test runs with a scratch home, a scratch cache, and none of this machine's keys."""

import gc
import os
from pathlib import Path

import pytest

from outcome_bench.report import plots
from tests.support.histories import History, project, storied
from tests.support.provider import Provider
from tests.support.till import mined as mined

CHECKOUT = Path(__file__).parent.parent
KEPT = ("PATH", "LANG", "TMPDIR", "CI", "DOCKER_", "PYTEST_", "OUTCOME_BENCH_TEST_")
NETWORK = ("SSL_", "PIP_", "HF_HUB_", "REQUESTS_CA", "CURL_CA", "NODE_EXTRA_CA", "NPM_CONFIG_")
PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


def pytest_collection_finish():
    gc.freeze()  # Else each collection of garbage walks through all that was imported.
    gc.set_threshold(100_000)  # As the command does.


@pytest.fixture(scope="session", autouse=True)
def scrubbed_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if not name.upper().startswith(KEPT + NETWORK + PROXIES):
                patch.delenv(name)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def scratch_cache(tmp_path, monkeypatch):
    """A cache of the test's own. Only downloads are shared, because they are slow."""
    downloads = Path(os.environ.get("OUTCOME_BENCH_TEST_DOWNLOADS", CHECKOUT / ".venv/downloads"))
    cache = tmp_path / "cache/outcome-bench"
    cache.mkdir(parents=True)
    for name in ("models", "installs"):
        (downloads / name).mkdir(parents=True, exist_ok=True)
        (cache / name).symlink_to(downloads / name)
    monkeypatch.setenv("OUTCOME_BENCH_CACHE", str(cache.parent))
    monkeypatch.chdir(tmp_path)
    return cache


@pytest.fixture(autouse=True)
def figures_only_in_a_browser(request, monkeypatch):
    """Drawing is half of a short run's time. A command draws all the same."""
    if "browser" not in request.fixturenames:
        for figure in ("_forest", "_over_steps", "accuracy_against_tokens"):
            monkeypatch.setattr(plots, figure, lambda *_: "<svg></svg>")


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


@pytest.fixture(scope="session")
def engine():
    from outcome_bench.sandbox.engine import Engine

    found = Engine.find()
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Docker engine answers")
    yield found
    found.close()
