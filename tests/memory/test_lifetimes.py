"""A memory's processes: their clocks, their restarts, their flush, and that none is left behind."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from outcome_bench.memory import hosted
from outcome_bench.memory.protocol import MemoryFailure
from tests.conftest import CHECKOUT
from tests.support.arms import EPISODE, bare_arm, class_arm, opened, processes_using
from tests.support.platforms import adopt_no_orphans, linux_only

pytestmark = pytest.mark.timeout(60)
either_kind = pytest.mark.parametrize("arm", [bare_arm, class_arm])


@pytest.fixture
def brief_flush(monkeypatch):
    monkeypatch.setattr(hosted, "_LEAST_FLUSH_SECONDS", 1)


@either_kind
@pytest.mark.parametrize("mishap", ["hang", "crash", "daemon, then crash"])
def test_the_call_after_a_timeout_or_a_crash_works(arm, mishap, scratch_cache):
    with opened(arm(""), save_to="saved") as memory:
        memory.ingest(EPISODE)
    seconds = 1 if mishap == "hang" else 600
    with opened(arm("", f"call_seconds = {seconds}"), state="saved") as memory:
        with pytest.raises(MemoryFailure):
            memory.push(mishap)
        assert "aaaaaaa" in memory.push("Add")
    assert not processes_using(scratch_cache, patience=0)


def test_a_state_that_a_crash_made_unusable_is_restored():
    with opened(
        class_arm("def start(self): (self.state / 'lock').touch(exist_ok=False)")
    ) as memory:
        with pytest.raises(MemoryFailure):
            memory.push("crash")
        assert memory.push("again") == "empty"


@either_kind
def test_a_memory_that_died_while_it_was_being_filled_is_neither_restarted_nor_saved(arm):
    def fill():
        with opened(arm(""), save_to="saved") as memory:
            memory.ingest(EPISODE)
            with pytest.raises(MemoryFailure):
                memory.push("crash")
            with pytest.raises(MemoryFailure, match="may lack what it was given"):
                memory.ingest(EPISODE)

    with pytest.raises(MemoryFailure, match="may lack what it was given"):
        fill()
    assert not Path("saved").exists()


@either_kind
def test_closing_from_another_thread_ends_a_call_at_once(arm, scratch_cache):
    with ThreadPoolExecutor() as pool:
        with opened(arm("")) as memory:
            call = pool.submit(memory.push, "hang")
            time.sleep(0.5)
            started = time.monotonic()
        assert time.monotonic() - started < 2
        assert "closed before it answered" in str(call.exception(1))
    with pytest.raises(MemoryFailure, match="has been closed"):
        memory.push("again")
    assert not processes_using(scratch_cache, patience=0)


@pytest.mark.parametrize(("mode", "query"), [("deaf", "x" * 1_000_000), ("", "trickle")], ids=len)
def test_a_call_ends_on_time_if_the_server_does_not_read_or_never_finishes(mode, query):
    with opened(bare_arm(mode, "call_seconds = 1")) as memory:
        started = time.monotonic()
        with pytest.raises(MemoryFailure, match="no answer in time"):
            memory.call("find", {"query": query})
        assert time.monotonic() - started < 3


def test_a_list_of_tools_that_never_ends_cannot_hold_up_the_start():
    endless = bare_arm("pages for ever", "start_seconds = 1")
    with pytest.raises(MemoryFailure, match="no answer in time"), opened(endless):
        pass
    with opened(bare_arm("repeats its cursor", "start_seconds = 20")) as memory:
        assert [tool.name for tool in memory.tools()] == ["find"]


def test_a_close_that_hangs_behind_a_daemon_ends_on_time(scratch_cache):
    arms = class_arm("def close(self): self.recall('daemon'), time.sleep(600)", "call_seconds = 1")
    with pytest.raises(MemoryFailure, match="close took more"), opened(arms, save_to="saved"):
        pass
    assert not processes_using(scratch_cache, patience=0)


@pytest.mark.parametrize("mode", ["flushes", "flushes on SIGTERM"])
def test_a_server_has_time_to_flush_a_state_that_is_kept(mode, caplog):
    with opened(bare_arm(mode, "call_seconds = 20"), save_to="saved"):
        pass
    assert Path("saved/flushed").exists()
    assert not caplog.text


def test_a_class_has_time_to_flush_as_its_process_ends():
    flush = "lambda: (time.sleep(6), (self.state / 'flushed').touch())"
    with opened(class_arm(f"def start(self): __import__('atexit').register({flush})"), save_to="s"):
        pass
    assert Path("s/flushed").exists()


def test_the_state_of_a_server_that_had_to_be_killed_is_not_kept(scratch_cache, brief_flush):
    arms = bare_arm("never stops", "call_seconds = 1")
    with pytest.raises(MemoryFailure, match="raise call_seconds"), opened(arms, save_to="saved"):
        pass
    assert not Path("saved").exists()
    assert not processes_using(scratch_cache, patience=0)


def test_the_state_of_a_server_that_failed_to_save_is_not_kept():
    arms = bare_arm("fails to flush")
    with pytest.raises(MemoryFailure, match="status 1"), opened(arms, save_to="saved"):
        pass
    assert not Path("saved").exists()


@pytest.mark.parametrize(("mode", "query"), [("stays", "x"), ("", "daemon")])
def test_a_process_that_stays_and_writes_nothing_is_ended(mode, query, brief_flush):
    with opened(bare_arm(mode, "call_seconds = 4"), save_to="saved") as memory:
        memory.push(query)
    assert Path("saved").exists()


def writing_daemon(seconds):
    """A class that leaves its saving to a process which outlives it."""
    saves = f"for n in $(seq {10 * seconds}); do echo $n >>log; sleep 0.1; done; touch done"
    spawn = f"__import__('subprocess').Popen({saves!r}, shell=True, cwd=self.state)"
    return class_arm(f"def close(self): {spawn}", "call_seconds = 8")


def test_a_daemon_that_is_still_saving_is_waited_for(brief_flush):
    with opened(writing_daemon(3), save_to="saved"):
        pass
    assert Path("saved/done").exists()


def test_the_state_of_a_daemon_that_never_finishes_saving_is_not_kept(brief_flush):
    arms = writing_daemon(60)
    with pytest.raises(MemoryFailure, match="still writing"), opened(arms, save_to="saved"):
        pass
    assert not Path("saved").exists()


@either_kind
def test_a_daemon_ends_with_its_memory(arm, scratch_cache):
    with opened(arm("")) as memory:
        assert memory.push("daemon") == "started"
    assert not processes_using(scratch_cache, patience=0)


def test_a_daemon_is_found_where_orphans_go_to_init(scratch_cache, tmp_path, monkeypatch):
    adopt_no_orphans(tmp_path, monkeypatch)
    with opened(class_arm("")) as memory:
        assert memory.push("daemon") == "started"
    assert not processes_using(scratch_cache, patience=0)
    with opened(writing_daemon(1), save_to="saved"):
        pass
    assert Path("saved/done").exists()


@linux_only
@pytest.mark.parametrize("end", ["kill", "communicate"])
def test_a_stores_daemon_serves_the_whole_run_and_no_daemon_outlives_it(end, scratch_cache):
    store = """[store]
        reset = ["sh", "-c", "setsid sh -c 'sleep 601 &'"]
        snapshot = ["true"]
        restore = ["true"]"""
    arms = bare_arm(tables=store)
    program = f"""if True:
        import sys
        sys.path.insert(0, {str(CHECKOUT)!r})
        from tests.support.arms import opened
        with opened({arms!r}):
            pass
        with opened({class_arm("")!r}) as memory:
            print(memory.push("daemon"), flush=True)
            sys.stdin.read()"""
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as run:
        assert run.stdout.readline() == b"started\n"
        assert ["sleep", "601"] in processes_using(scratch_cache, patience=0)
        getattr(run, end)()
    assert not processes_using(scratch_cache)
