"""Paths in a --config file follow the file, and `~` is the home folder."""

import json
import shutil
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.setup.loading import load_arm
from tests.support.command import bench

SMALL = {"model": "script/git", "sandbox": "host", "limit": 1, "repeats": 1}


def config(**settings):
    path = Path("conf/bench.toml")
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items()))
    return path


def gathered(**settings):
    return api.Options.gathered({}, config(**settings))


def touch(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


PATHS = {
    **dict.fromkeys(("repo", "out", "pilot", "packs", "data", "scheduler"), "{}x"),
    **dict.fromkeys(("transcripts", "transcripts_cwd"), "{}x"),
    "tasks": "{}t.jsonl",
    "arms": "{0}a.toml,{0}m.py:Notes,package.module:Notes,none",
    "corpus": "cobra={0}x,{0}c.toml,click",
    "store": "a={0}x@HEAD~1\nb={0}me@work\nc=postgresql://me@host/db",
    "model": "local/{}m.gguf",
    "judge": "local/{}m.gguf,local/owner/repo/m.gguf",
}


@pytest.mark.parametrize("name", PATHS)
def test_a_relative_path_follows_the_file(name, tmp_path):
    touch("conf/m.gguf", "conf/me@work")
    expected = api.Options(**{name: PATHS[name].format(f"{tmp_path}/conf/")})
    assert gathered(**{name: PATHS[name].format("")}) == expected


def test_names_and_addresses_stay_and_flags_follow_the_working_directory():
    touch("conf/standard", "conf/recall")
    names = {"tasks": "standard", "arms": "recall,none", "scheduler": "host:8786"}
    names |= {"repo": "git@example.com:a/b.git", "model": "local/SmolLM2-135M-Instruct"}
    found = api.Options.gathered({"out": "mine"}, config(**names, out="theirs"))
    assert found == api.Options(**names, out="mine")


def test_a_file_in_the_working_directory_keeps_the_spelling_that_is_in_its_fingerprint():
    touch("m.gguf")
    Path("bench.toml").write_text('model = "local/m.gguf"\narms = "m.py:Notes,none"\n')
    expected = api.Options(model="local/m.gguf", arms="m.py:Notes,none")
    assert api.Options.gathered({}, Path("bench.toml")) == expected


def test_an_input_that_is_only_in_the_working_directory_is_taken_from_there(tmp_path, caplog):
    touch("only.jsonl", "both.json", "conf/both.json")
    found = gathered(tasks="only.jsonl", data="both.json")
    assert (found.tasks, found.data) == ("only.jsonl", tmp_path / "conf/both.json")
    assert "taking only.jsonl from the working directory" in caplog.text


def test_a_folder_that_is_no_repository_is_not_taken_for_one(history):
    Path("conf/repo").mkdir(parents=True)
    assert gathered(repo=history.path.name).repo == "repo"


def test_a_run_in_the_working_directory_goes_on_there_with_its_inputs(sample):
    shutil.copytree(sample.path, "shop")
    shutil.copytree(sample.path, "conf/shop")
    api.run(api.Options(**SMALL, repo="shop", out="run"))
    options = gathered(**SMALL, repo="shop", out="run")
    assert (options.repo, api.run(options).path.resolve()) == ("shop", Path("run").resolve())
    assert not Path("conf/run").exists()


def test_a_run_is_written_to_the_home_folder(sample, home):
    bench("run", "--config", config(**SMALL, repo=str(sample.path), out="~/x"))
    assert (home / "x/manifest.json").exists()
    assert not Path("~").exists()


@pytest.mark.parametrize(
    "name", ["out", "pilot", "packs", "data", "transcripts_cwd", "tasks", "scheduler"]
)
def test_home_is_expanded_in_flags_and_in_python(name, home):
    assert str(getattr(api.Options(**{name: "~/x"}), name)) == f"{home}/x"


def test_home_is_expanded_in_the_file_of_a_class(home):
    assert load_arm("~/m.py:Notes").memory.settings.python.name == f"{home}/m.py:Notes"


def test_a_run_in_a_folder_that_is_named_like_home_is_still_found(home, tmp_path):
    touch("~/x/manifest.json")
    assert gathered(out="~/x").out == tmp_path / "~/x"
