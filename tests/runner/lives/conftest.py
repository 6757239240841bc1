import pytest

from outcome_bench.commands import run as running
from tests.support.lives import workshop


@pytest.fixture
def unreported(monkeypatch):
    """Writing the reports takes most of a short run's time."""
    monkeypatch.setattr(running, "write_reports", lambda path: None)


@pytest.fixture(scope="session")
def tools(tmp_path_factory, scrubbed_environment):
    """Tests must not change it."""
    return workshop(tmp_path_factory.mktemp("lives") / "tools")
