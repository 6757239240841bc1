import pytest

from tests.support.gateways import Looker
from tests.support.hosted import KEY, Hosted


@pytest.fixture
def hosted(monkeypatch):
    monkeypatch.setenv("DUMMY_KEY", KEY)
    with Hosted(Looker()) as server:
        yield server
