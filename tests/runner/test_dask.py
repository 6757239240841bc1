"""A run on a real Dask cluster gives what a run in one process gives."""

import re
import shutil
import socket
import threading
from collections import Counter, defaultdict
from pathlib import Path

import pytest

import outcome_bench
from outcome_bench.base.files import file_sha256
from outcome_bench.errors import Fault, InputError, Stopped
from outcome_bench.runner.executors.dask import transfer
from tests.support.arms import bare_arm
from tests.support.command import bench, flags, lines, run
from tests.support.dask import Cluster
from tests.support.looks import boxes, with_notes
from tests.support.provider import chat, give_up, question_of, turn_of

KEYED = {"api_key_env": "WORKER_KEY", "families": "introduced"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, scrubbed_environment):
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        running.add_workers("one", "two")
        yield running


@pytest.fixture
def mortal(tmp_path):
    """A cluster with no worker yet, for a test that harms it."""
    with Cluster(tmp_path / "cluster") as running:
        yield running


def reader(request):
    """Answers from its memory's text, or else from the tools. So it needs both to have arrived."""
    pushed = request["messages"][1]["content"].partition("From your memory:")[2]
    found = re.search(r"commit (\w{7})", pushed + request["messages"][-1]["content"])
    if found and request["seed"] % 3 and (pushed or turn_of(request)):
        return chat("answer", {"commit": found[1]}, (100 + len(pushed), 10))
    if turn_of(request):
        return give_up(request)
    return chat("search_history", {"name": question_of(request).split("`")[1]})


def findings(report):
    """All of a report but its times and its provenance."""
    times = {"latency_p50", "latency_p95", "ingestion_seconds"}
    timed = {"memories": {"__all__": times}, "arms": {"__all__": {"seconds"}}}
    return report.model_dump(exclude={"provenance": True, "reproduction": True, **timed})


def key_of(headers):
    return re.search(r"key-of-(\w+)", headers)[1]


def in_one_process(sample, provider, monkeypatch, **more):
    with monkeypatch.context() as patch:
        patch.setenv("WORKER_KEY", "key-of-controller")
        report = run(sample, provider, out="single", **KEYED | more).report
    provider.requests.clear(), provider.headers.clear()
    return report


def test_the_report_equals_that_of_a_single_process(sample, provider, cluster, monkeypatch):
    provider.script, design = reader, {"checkpoints": 2, "repeats": 3}
    single = in_one_process(sample, provider, monkeypatch, **design)
    spread = run(sample, provider, scheduler=cluster.address, **KEYED | design).report
    assert findings(spread) == findings(single)
    assert all(0 < arm.accuracy < 1 for arm in spread.arms)
    assert len(list(Path("run/transcripts").iterdir())) == spread.trials == 36

    workers_of_a_pair = defaultdict(set)
    for request, headers in zip(provider.requests, provider.headers, strict=True):
        workers_of_a_pair[request["seed"]].add(key_of(headers))
    assert {frozenset(keys) for keys in workers_of_a_pair.values()} == {
        frozenset(["one"]),
        frozenset(["two"]),
    }


def test_no_worker_is_given_a_trial_of_a_later_look(sample, provider, cluster):
    provider.script = lambda request: with_notes(request, helps=lambda box: True)
    given = boxes(24) | {"looks": 3, "api_key_env": "WORKER_KEY"}
    report = run(sample, provider, scheduler=cluster.address, **given).report
    assert (report.looks.reached, report.comparisons[0].verdict) == (2, "helps")
    assert len(provider.requests) == report.trials == 2 * report.looks.tasks


def test_each_folder_reaches_each_worker_once(sample, cluster, monkeypatch):
    sent, chunks = Counter(), transfer.Packer.chunks
    monkeypatch.setattr(transfer, "_CHUNK_BYTES", 20_000)
    monkeypatch.setattr(
        transfer.Packer, "chunks", lambda self, name: sent.update([name]) or chunks(self, name)
    )
    for out in ("first", "second"):
        run(sample, scheduler=cluster.file, repeats=4, out=out)
    assert list(sent.values()) == [2, 2]  # A workspace and a snapshot, to two workers.
    for worker in ("one", "two"):
        assert all((cluster.cache(worker) / "transfers" / name).is_dir() for name in sent)
        assert not list((cluster.cache(worker) / "scratch").iterdir())


def test_workers_read_nothing_from_the_controllers_disk(sample, provider, cluster, scratch_cache):
    shutil.copy(Path(__file__).parents[2] / "examples/notes.py", "notes.py")
    Path("private.txt").write_text("This is no part of the memory.")

    def script(request):
        for gone in ("workspaces", "snapshots"):
            shutil.rmtree(scratch_cache / gone, ignore_errors=True)
        Path("notes.py").unlink(missing_ok=True)
        return reader(request | {"seed": 1})

    provider.script = script
    arms = "notes.py:Notes,none"
    report = run(sample, provider, arms=arms, scheduler=cluster.address, limit=2, **KEYED).report
    assert [(arm.accuracy, arm.turns) for arm in report.arms] == [(1, 1), (1, 2)]
    assert not list(cluster.folder.rglob("private.txt"))


def test_an_instruction_file_reaches_the_workers(sample, cluster):
    Path("CLAUDE.md").write_text(f"`open_till` came in {sample.marks['open_till']}.")
    given = {"model": "script/reader", "history": "none", "families": "introduced", "limit": 20}
    run(sample, arms="CLAUDE.md,none", scheduler=cluster.address, repeats=1, **given)
    assert [trial["arm"] for trial in lines("run/trials.jsonl") if trial["correct"]] == [
        "CLAUDE.md"
    ]


def test_containers_start_on_the_workers_engine(sample, provider, cluster, engine, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{Path.cwd()}/no-engine-here.sock")
    provider.script = lambda r: give_up(r) if turn_of(r) else chat("shell", {"command": "pwd; ls"})
    run(sample, provider, scheduler=cluster.address, sandbox="auto", limit=1, repeats=1, **KEYED)
    seen = [request["messages"][-1]["content"] for request in provider.requests if turn_of(request)]
    assert [text.startswith("/repo\n") and "shop.py" in text for text in seen] == [True, True]


def test_a_worker_killed_midway_changes_no_result_and_no_cap(sample, provider, mortal, monkeypatch):
    provider.script = reader
    single = in_one_process(sample, provider, monkeypatch, repeats=3)
    mortal.add_workers("one", "two")
    provider.billed, killed = 0, threading.Event()

    def script(request):
        asker = key_of(provider.headers[provider.requests.index(request)])
        if len(provider.requests) > 12 and asker == "one" and not killed.is_set():
            killed.set()
            mortal.workers["one"].kill()
        return reader(request)

    provider.script = script
    spread = run(sample, provider, scheduler=mortal.address, repeats=3, **KEYED).report
    assert killed.is_set()
    assert findings(spread) == findings(single)
    assert len(lines("run/trials.jsonl")) == 36
    counted = {entry["number"]: entry["tokens"] for entry in lines("run/spend.jsonl")}.values()
    unknown = [tokens for tokens in counted if tokens > 16_000]  # The dead worker's two threads.
    assert 1 <= len(unknown) <= 2
    assert sum(counted) >= provider.billed > sum(counted) - sum(unknown)


def test_the_cap_holds_across_workers_and_the_run_resumes_anywhere(
    sample, provider, cluster, monkeypatch
):
    provider.script = lambda r: chat("answer", {"commit": "0" * 7}, (5000, 10))
    small = KEYED | {"trial_tokens": 12_000, "call_tokens": 100}
    with pytest.raises(Stopped, match=r"(?s)The cap is reached.*--scheduler tcp"):
        run(sample, provider, scheduler=cluster.address, max_tokens=60_000, **small)
    assert 0 < provider.billed <= 60_000
    monkeypatch.setenv("WORKER_KEY", "key-of-controller")
    assert run(sample, provider, **small).report.finished
    assert len(provider.requests) == 24


def test_a_key_that_only_the_controller_has_is_not_sent(sample, provider, cluster, monkeypatch):
    monkeypatch.setenv("MY_KEY", "key-of-controller")
    with pytest.raises(InputError, match=r"On the worker tcp.*Set MY_KEY"):
        run(sample, provider, scheduler=cluster.address, api_key_env="MY_KEY", limit=1)
    assert not provider.requests


def test_other_code_is_refused_and_a_dead_scheduler_stops_the_run(sample, provider, mortal):
    shutil.copytree(Path(outcome_bench.__file__).parent, "other/outcome_bench")
    with Path("other/outcome_bench/agents/builtin/loop.py").open("a") as file:
        file.write("# Another release.\n")
    mortal.add_workers("old", PYTHONPATH=str(Path("other").absolute()))
    with pytest.raises(InputError, match="has another outcome-bench"):
        run(sample, scheduler=mortal.address, out="refused")
    mortal.workers["old"].kill(), mortal.workers["old"].wait()

    mortal.add_workers("new")
    provider.script = lambda request: mortal.scheduler.kill() or give_up(request)
    said = bench(*flags(sample, provider, scheduler=mortal.address, limit=2), status=3).stderr
    assert re.search(r"Running 8 trials.*\nThe Dask cluster failed.*\nTo continue: ", said)


def test_a_scheduler_that_does_not_answer_is_bad_input(sample, monkeypatch):
    monkeypatch.setattr("outcome_bench.runner.executors.dask.controller._PATIENCE_SECONDS", 0.5)
    Path("empty.json").write_text("{}")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{silent.getsockname()[1]}", "empty.json", "no.json"):
            with pytest.raises(InputError, match="No Dask scheduler answers"):
                run(sample, scheduler=address)
            assert not Path("run").exists()


def test_a_timeout_on_a_worker_stops_the_run_and_is_not_waited_for(sample, cluster, monkeypatch):
    def versions(order):
        raise TimeoutError("the disk is slow")

    monkeypatch.setattr("outcome_bench.runner.executors.dask.worker.versions", versions)
    with pytest.raises(
        Stopped, match=r"The Dask cluster failed \(TimeoutError: the disk is slow\)"
    ):
        run(sample, scheduler=cluster.address)


def test_a_memory_that_cannot_move_is_refused(sample, cluster):
    with pytest.raises(InputError, match="cannot be copied to a worker"):
        run(sample, arms=bare_arm(settings="relocatable = false"), scheduler=cluster.address)


def test_an_archive_keeps_links_and_modes_and_a_damaged_one_is_never_used(tmp_path):
    Path("tree/empty").mkdir(parents=True)
    Path("tree/link").symlink_to("/nowhere")
    Path("tree/tool").touch(0o755)
    name = transfer.Packer(tmp_path).pack(Path("tree"))
    assert file_sha256(tmp_path / name) == name
    Path("torn").write_bytes((tmp_path / name).read_bytes()[:-1])
    with pytest.raises(Fault, match="arrived damaged"):
        transfer.unpack(Path("torn"), name)
    assert not transfer.place(name).exists()
    transfer.unpack(tmp_path / name, name)
    assert (transfer.place(name) / "link").readlink() == Path("/nowhere")
    assert (transfer.place(name) / "tool").stat().st_mode == Path("tree/tool").stat().st_mode
    assert (transfer.place(name) / "empty").is_dir()


def test_a_cap_under_the_worst_case_of_one_pair_is_enough_on_a_cluster(sample, provider, cluster):
    assert run(
        sample, provider, scheduler=cluster.address, max_tokens=45_000, **KEYED
    ).report.finished
    counted = {entry["number"]: entry["tokens"] for entry in lines("run/spend.jsonl")}
    assert sum(counted.values()) == provider.billed == 24 * 110


@pytest.mark.timeout(90)
def test_workers_that_cannot_import_the_program_are_named_and_not_waited_for(sample, mortal):
    shutil.copytree(Path(outcome_bench.__file__).parent, "other/outcome_bench")
    Path("other/outcome_bench/records/__init__.py").write_text("from half import edited\n")
    mortal.add_workers("one", "two", PYTHONPATH=str(Path("other").absolute()))
    with pytest.raises(InputError, match=r"cannot import outcome-bench \(ModuleNotFoundError"):
        run(sample, scheduler=mortal.address)
    assert [worker.returncode for worker in mortal.workers.values()] == [None, None]
