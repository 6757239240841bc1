import functools

import pytest

from tests.support.conventions import with_habits


@pytest.fixture(scope="session")
def shops(tmp_path_factory, scrubbed_environment):
    """By language. Tests must not change them."""
    return functools.cache(lambda name: with_habits(tmp_path_factory.mktemp(name) / "shop", name))


@pytest.fixture
def shop(shops):
    return shops("python")
