"""Repeating a command goes on with its run, whatever has moved in between."""

from pathlib import Path

import pytest

from outcome_bench.errors import InputError, Stopped
from tests.support.command import lines, run, write_lines
from tests.support.histories import project
from tests.support.provider import chat

CAPPED = {"max_tokens": 30_000, "call_tokens": 100, "families": "introduced"}


@pytest.fixture
def shop(tmp_path, provider):
    provider.replies(chat("answer", {"commit": "0000000"}, (2000, 10)))
    return project(tmp_path / "shop")


def stopped(shop, provider, **more):
    with pytest.raises(Stopped, match="The cap is reached"):
        run(shop, provider, **CAPPED | more)


def commit(shop):
    shop.append("One more", "shop.py", "x = 1\n")


def rename(shop):
    shop.path = shop.path.rename(shop.path.with_name("renamed"))


@pytest.mark.parametrize("change", [commit, rename])
@pytest.mark.parametrize("given", [{"out": None}, {"out": None, "rev": "main"}, {"out": "runs/a"}])
def test_the_run_and_its_cap_are_the_same(shop, provider, change, given):
    checkpoint = shop.head
    stopped(shop, provider, **given)
    change(shop)
    stopped(shop, provider, **given)
    assert provider.billed <= 30_000
    done = run(shop, provider, **CAPPED | given | {"max_tokens": 10**6})
    assert list(Path("runs").iterdir()) == [done.path]
    assert {trial["checkpoint"] for trial in lines(done.path / "trials.jsonl")} == {checkpoint}
    assert provider.billed == 24 * 2010


def test_own_tasks_resume_in_a_renamed_folder(shop, provider):
    asked = [{"question": f"{n}?", "key": {"value": 0}} for n in range(1, 9)]
    given = {"tasks": write_lines("own.jsonl", asked), "families": (), "out": None}
    stopped(shop, provider, **given)
    rename(shop)
    stopped(shop, provider, **given)
    assert len(list(Path("runs").iterdir())) == 1


def test_a_run_keeps_its_sandbox_when_an_engine_appears(shop, provider, engine, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("DOCKER_HOST", f"unix://{Path.cwd()}/absent.sock")
        stopped(shop, provider, out=None, sandbox="auto")
    stopped(shop, provider, out=None, sandbox="auto")
    assert len(list(Path("runs").iterdir())) == 1


def test_an_edited_arm_file_does_not_start_a_second_cap_in_silence(shop, provider):
    Path("mine.toml").write_text('builtin = "recall"')
    stopped(shop, provider, out=None, arms="mine.toml,none")
    Path("mine.toml").write_text('builtin = "recall"\ndelivery = "push"')
    with pytest.raises(InputError, match=r"(?s)change to the arm file of mine.*For a new run: "):
        run(shop, provider, out=None, arms="mine.toml,none", **CAPPED)


def test_a_finished_run_leaves_room_for_one_at_a_new_commit_or_with_other_flags(shop):
    first = run(shop, out=None, limit=1).path
    commit(shop)
    assert len({first, run(shop, out=None, limit=1).path, run(shop, out=None, limit=2).path}) == 3


def test_another_rev_is_another_run_even_beside_an_unfinished_one(shop, provider):
    stopped(shop, provider, out=None, rev="HEAD~1")
    stopped(shop, provider, out=None)
    assert len(list(Path("runs").iterdir())) == 2
