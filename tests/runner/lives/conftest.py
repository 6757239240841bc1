import pytest

from tests.support.lives import workshop


@pytest.fixture(scope="session")
def tools(tmp_path_factory, scrubbed_environment):
    """Tests must not change it."""
    return workshop(tmp_path_factory.mktemp("lives") / "tools")
