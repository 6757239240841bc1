import pytest

from tests.support.release import RELEASES, unpacked


@pytest.fixture(scope="session", params=RELEASES, ids=lambda commit: commit[:7])
def each_release(request, tmp_path_factory):
    return unpacked(request.param, tmp_path_factory)
