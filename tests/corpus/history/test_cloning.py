"""Our own clone of a repository that is given by its address."""

import pytest

from outcome_bench.corpus.pinned import from_repository
from outcome_bench.errors import BenchError


@pytest.fixture
def gitconfig(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path / ".gitconfig"


def test_it_is_updated_though_bare_repositories_must_be_explicit(history, gitconfig):
    gitconfig.write_text("[safe]\nbareRepository = explicit\n")
    from_repository(f"file://{history.path}", None)
    newer = history.commit("More")
    assert from_repository(f"file://{history.path}", newer)[0].commit == newer


def test_a_failed_clone_gives_the_reason_of_git(history, gitconfig):
    with pytest.raises(BenchError, match="does not appear to be a git repository"):
        from_repository(f"file://{history.path}/nowhere", None)
    gitconfig.write_text("[user\n")
    with pytest.raises(BenchError, match="bad config line 1"):
        from_repository(f"file://{history.path}", None)
