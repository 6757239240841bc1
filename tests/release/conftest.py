import pytest

from tests.support.release import RELEASES, unpacked


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """The first one, whose rules and names differ most from today's."""
    return unpacked(RELEASES[0], tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="session")
def latest(tmp_path_factory):
    return unpacked(RELEASES[-1], tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="session", params=RELEASES, ids=lambda commit: commit[:7])
def each_release(request, tmp_path_factory):
    return unpacked(request.param, tmp_path_factory.mktemp("release"))
