import pytest

from outcome_bench.sandbox.kinds import started


@pytest.fixture
def on_host():
    with started("host", 2, 120) as boxes:
        yield boxes


@pytest.fixture
def in_docker(engine):
    with started("docker", 2, 120) as boxes:
        yield boxes


@pytest.fixture(params=["on_host", pytest.param("in_docker", marks=pytest.mark.docker)])
def boxes(request):
    return request.getfixturevalue(request.param)
