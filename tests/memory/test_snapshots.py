"""Python classes as arms, and the snapshots that the harness keeps of them."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from outcome_bench.api import Options
from outcome_bench.errors import InputError
from outcome_bench.memory.protocol import MemoryFailure
from outcome_bench.memory.sources import replay
from tests.support.arms import asking, bare_arm
from tests.support.command import lines, run
from tests.support.provider import chat

CLASS = """
import os, time
from pathlib import Path

class Diary:
    def __init__(self, state, now):
        self.file, self.now = state / "diary", now

    async def ingest(self, episode):
        print("this must not reach the protocol")
        with Path("{log}").open("a") as log:
            print(episode.id, file=log)
        if Path("{log}.fail").exists() and "Hurry" in episode.message:
            raise OSError("the disk is on fire")
        with self.file.open("a") as file:
            print(episode.id, file=file)
        return {{"stored": True, "tokens": 100}}

    def recall(self, query):
        if query == "hang":
            time.sleep(600)
        if query == "crash":
            os._exit(3)
        return str(self.now) if query == "now" else self.file.read_text()
"""


@pytest.fixture
def offered(tmp_path):
    """Writes diary.py, and gives the ids that its memory has been offered so far."""
    Path("diary.py").write_text(CLASS.format(log=tmp_path / "offered"))
    return lambda: (tmp_path / "offered").read_text().split()


def small(sample, out, arms="diary:Diary,none", **more):
    return run(sample, arms=arms, limit=4, repeats=1, families="introduced", out=out, **more)


@pytest.mark.usefixtures("unreported")
def test_history_is_ingested_once_in_order_until_the_memorys_code_changes(sample, offered):
    for out in ("first", "second"):
        small(sample, out, checkpoints=2)
    assert offered() == sample.git("rev-list", "--reverse", "HEAD").split()
    Path("diary.py").write_text(Path("diary.py").read_text() + "# Changed.\n")
    small(sample, "third", checkpoints=2)
    assert len(offered()) == 30


@pytest.mark.usefixtures("unreported")
def test_a_server_of_unknown_version_is_ingested_again_for_each_run(sample, scratch_cache):
    bare_arm()
    for out in ("first", "first", "second"):
        small(sample, out, "bare.toml,none")
    assert len(list(scratch_cache.glob("snapshots/*/state"))) == 2


def test_an_interrupted_ingestion_carries_on_from_its_last_save(
    sample, offered, provider, monkeypatch
):
    monkeypatch.setattr(replay, "SAVE_EVERY_SECONDS", 0)
    Path("offered.fail").touch()
    with pytest.raises(MemoryFailure, match=r"(?s)ingest raised OSError.*Traceback"):
        small(sample, "run")
    Path("offered.fail").unlink()
    _, answers = asking(sample, provider, "diary:Diary,none", "all", tool="recall")
    assert answers[0][0].split() == sample.git("rev-list", "--reverse", "HEAD").split()
    assert len(offered()) == 16


def test_a_class_that_takes_a_clock_gets_the_checkpoints_time(sample, offered, provider):
    _, answers = asking(sample, provider, "diary:Diary,none", "now", tool="recall", rev="HEAD~2")
    seconds = int(sample.git("log", "-1", "--format=%ct", "HEAD~2"))
    assert answers == [[str(datetime.fromtimestamp(seconds, UTC))]]


def test_a_class_is_an_arm_by_entry_point(sample, offered, tmp_path, monkeypatch):
    (info := tmp_path / "diary-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: diary\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[outcome_bench.memories]\nmy-diary = diary:Diary\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert small(sample, "run", "my-diary,none").report.memories[0].arm == "my-diary"


def test_a_token_saving_repays_ingestion_after_so_many_questions(sample, offered, provider):
    def script(request):
        return chat(
            "answer", {"commit": "0000000"}, (100 if "recall" in str(request["tools"]) else 500, 0)
        )

    provider.script = script
    report = run(sample, provider, arms="diary:Diary,none", limit=2).report
    assert (report.memories[0].ingestion_tokens, report.memories[0].break_even) == (1500, 4)


def genuine(folder, *notes):
    folder.mkdir()
    (folder / "notes").write_text("".join(f"{json.dumps(note)}\n" for note in notes))
    return folder


def test_genuine_stores_are_copied_probed_at_their_commits_and_left_unchanged(
    sample, provider, tmp_path
):
    old, new = genuine(tmp_path / "old", "one"), genuine(tmp_path / "a@b", "one", "two")
    (new / "notes").rename(tmp_path / "linked")
    (new / "notes").symlink_to(tmp_path / "linked")
    before = [(path / "notes").read_bytes() for path in (old, new)]
    stores = (f"bare={old}@{sample.marks['middle'][:8]}", f"bare={new}")
    report, answers = asking(sample, provider, bare_arm(), "count", store=stores, limit=4)
    trials = [trial for trial in lines("run/trials.jsonl") if trial["memory"]]
    assert {(t["checkpoint"], a[0]) for t, a in zip(trials, answers, strict=True)} == {
        (sample.marks["middle"], "1"),
        (sample.head, "2"),
    }
    assert [(path / "notes").read_bytes() for path in (old, new)] == before
    assert report.summary.startswith("Against none, bare (genuine) ")


def test_a_run_keeps_its_copy_of_a_store_that_goes_on_changing(sample, provider, tmp_path):
    store = genuine(tmp_path / "store", "one")
    asking(sample, provider, bare_arm(), "count", store=f"bare={store}")
    Path("run/trials.jsonl").write_text("")
    shutil.rmtree(store)
    genuine(store, "one", "two")
    assert asking(sample, provider, bare_arm(), "count", store=f"bare={store}")[1] == [["1"]]


@pytest.mark.parametrize(
    ("settings", "store", "said"),
    [
        ("relocatable = false", "bare=store", "would write into your original"),
        ("", "bare=store/../bare.toml", "answers as if it were empty"),
        ("", "bare=nowhere", "Found no store"),
        ("", "none=store", "no store of its own"),
        ("", "other=store", "Unknown arm in --store"),
        ("", "bare=store@nowhere", "has no commit"),
        ('store_paths = ["memory.db"]', "bare=store", "it lacks memory.db"),
    ],
)
def test_a_store_that_cannot_be_used_is_refused(sample, tmp_path, settings, store, said):
    genuine(tmp_path / "store", "one")
    with pytest.raises(InputError, match=said):
        run(sample, arms=bare_arm(settings=settings), store=store)


def test_a_store_is_not_taken_to_be_current_at_an_older_revision(sample, tmp_path):
    with pytest.raises(InputError, match="Say which commit"):
        run(
            sample,
            arms=bare_arm(),
            store=f"bare={genuine(tmp_path / 'store', 'one')}",
            rev="HEAD~3",
        )


@pytest.mark.usefixtures("unreported")
def test_an_interrupted_probe_keeps_the_finished_ingestion(sample, offered, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("outcome_bench.memory.sources.replay.probe", interrupt)
        with pytest.raises(KeyboardInterrupt):
            small(sample, "run")
    small(sample, "run")
    assert len(offered()) == 15


def test_no_part_of_a_stores_address_is_in_the_command_that_is_published():
    asked = Options(store=f"db=postgresql://me@localhost?password=dummy\ndb=/data/a@b@{'0' * 40}")
    assert asked.shareable().store == ("db=STORE", f"db=STORE@{'0' * 40}")
