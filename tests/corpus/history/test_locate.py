"""What git's own settings and refusals do to finding a repository."""

import os
import shutil
from pathlib import Path

import pytest

from outcome_bench.corpus.history.git import Git, GitError
from outcome_bench.corpus.history.locate import locate
from outcome_bench.corpus.pinned import from_repository
from outcome_bench.errors import InputError
from tests.support.command import run

EXPLICIT = "[safe]\nbareRepository = explicit\n"


@pytest.fixture
def gitconfig(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path / ".gitconfig"


@pytest.fixture
def bare(sample, tmp_path):
    sample.git("clone", "-q", "--bare", ".", tmp_path / "shop.git")
    return tmp_path / "shop.git"


@pytest.fixture
def anothers(history):
    if os.geteuid():
        pytest.skip("only root can give a folder away")
    os.chown(history.path, 65534, 65534)
    return history.path


def refusal(path):
    with pytest.raises(InputError) as raised:
        locate(path).resolve("HEAD")
    assert "\n" not in str(raised.value)
    return str(raised.value)


def test_a_named_bare_repository_is_explicit_enough(sample, bare, gitconfig):
    gitconfig.write_text(EXPLICIT)
    assert run(sample, repo=bare, limit=1, repeats=1).report.trials == 2
    assert locate(sample.path / ".git").resolve("HEAD") == sample.head


def test_our_own_clone_is_explicit_enough(sample, gitconfig):
    gitconfig.write_text(EXPLICIT)
    assert from_repository(f"file://{sample.path}", None)[0].commit == sample.head


def test_a_bare_repository_that_was_not_named_stays_refused(bare, gitconfig):
    gitconfig.write_text(EXPLICIT)
    said = refusal(bare / "refs")
    assert "safe.bareRepository" in said
    assert "top folder" in said


def test_dubious_ownership_is_named_with_the_command_that_mends_it(anothers, gitconfig):
    said = refusal(anothers)
    assert "dubious ownership" in said
    assert said.endswith(f"git config --global --add safe.directory {anothers}")
    gitconfig.write_text(f"[safe]\ndirectory = {anothers}\n")
    assert locate(anothers).root == anothers


@pytest.mark.parametrize(
    "variables",
    [
        {"COUNT": "1", "KEY_0": "safe.directory", "VALUE_0": "*"},
        {"PARAMETERS": "'safe.directory'='*'"},
        {"GLOBAL": "{file}"},
        {"SYSTEM": "{file}"},
    ],
)
def test_a_safe_directory_may_be_given_by_variables(anothers, monkeypatch, variables):
    Path("trusting").write_text("[safe]\ndirectory = *\n")
    for name, value in variables.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value.format(file=Path("trusting").absolute()))
    assert locate(anothers).root == anothers


def test_a_broken_configuration_is_named(history, gitconfig):
    gitconfig.write_text("[user\n")
    said = refusal(history.path)
    assert f"bad config line 1 in file {gitconfig}" in said
    assert "Mend that" in said


def test_an_unknown_extension_is_named(history):
    history.git("config", "core.repositoryFormatVersion", "1")
    history.git("config", "extensions.teleport", "true")
    said = refusal(history.path)
    assert "extension found: teleport" in said
    assert "newer git" in said


def test_a_path_that_is_no_folder_is_named(history):
    assert "nowhere does not exist" in refusal(history.path / "nowhere")
    assert "README is not a folder" in refusal(history.path / "README")


def test_a_worktree_whose_repository_has_moved_is_named(history, tmp_path):
    history.git("worktree", "add", "-q", tmp_path / "side")
    history.path.rename(tmp_path / "moved")
    assert "git worktree repair" in refusal(tmp_path / "side")


def test_lost_objects_are_not_taken_for_an_empty_history(history):
    for folder in (history.path / ".git/objects").glob("??"):
        shutil.rmtree(folder)
    said = refusal(history.path)
    assert "bad object" in said
    assert "git fsck" in said


def test_a_failure_of_git_keeps_the_line_that_gives_the_cause(history, tmp_path):
    with pytest.raises(GitError, match="does not appear to be a git repository"):
        Git(history.path / ".git")("fetch", str(tmp_path / "nowhere"))
