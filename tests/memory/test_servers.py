"""MCP servers as arms: those that work, and those that hang, crash, flood or drop."""

import json
import re
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from outcome_bench import api
from outcome_bench.errors import BenchError, InputError
from outcome_bench.memory.protocol import MemoryFailure
from tests.conftest import CHECKOUT
from tests.support.arms import asking, bare_arm, processes_using
from tests.support.command import bench, flags, lines, options, run

EXAMPLES = CHECKOUT / "examples"


@pytest.mark.parametrize("arm", ["notes.toml", "notes.py:Notes"])
def test_the_examples_in_the_manual_run(sample, arm):
    source = (EXAMPLES / arm.partition(":")[0]).read_text()
    assert source in (CHECKOUT / "docs/memories.md").read_text()
    (memory,) = run(
        sample, arms=f"{EXAMPLES / arm},none", families="introduced", limit=1, repeats=1
    ).report.memories
    assert (memory.offered, memory.stored, memory.pushed, memory.funnel.retrieved) == (15, 15, 1, 1)
    assert memory.ingestion_tokens is None


def test_only_listed_tools_are_offered_and_each_trial_starts_from_the_snapshot(sample, provider):
    report, answers = asking(
        sample, provider, bare_arm(), "count", "count", "tidied", repeats=3, jobs=3
    )
    assert answers == [["16", "17", "tidied after 15"]] * 3
    assert not any("save" in str(request["tools"]) for request in provider.requests)
    assert (report.memories[0].ingestion_tokens, report.memories[0].called) == (15 * 70, 1)


@pytest.mark.parametrize(
    ("delivery", "tool", "pushed"), [("tool", True, False), ("push", False, True)]
)
def test_delivery_decides_how_the_agent_meets_the_memory(sample, provider, delivery, tool, pushed):
    asking(sample, provider, bare_arm(settings=f'delivery = "{delivery}"'))
    sent = json.dumps(provider.requests)
    assert ('"name": "find"' in sent, "From your memory" in sent) == (tool, pushed)


def test_the_hits_of_a_json_reply_share_the_room(sample, provider):
    arms = bare_arm(search=', hits = ["found.text", "links"]')
    _, [(shared, plain)] = asking(sample, provider, arms, "as JSON", "count", recall_characters=800)
    assert len(set(re.findall(r"commit \w{7}", shared))) == 3
    assert (len(shared) <= 800, "xxx" in shared, shared.endswith('{"to": "é"}')) == (
        True,
        False,
        True,
    )
    assert plain == "16"  # A reply of another shape is passed on as it is.


def test_an_arm_may_take_messages_alone_or_episodes_up_to_a_length(sample, provider):
    _, answers = asking(
        sample, provider, bare_arm(settings='episodes = "message"'), "def ", "Drop the cache"
    )
    assert answers[0][0] == "Nothing found."
    assert answers[0][1].endswith("Drop the cache\n\nIt served old prices.")
    report, answers = asking(
        sample, provider, bare_arm(settings="episode_characters = 200"), "Drop the", out="cut"
    )
    assert len(answers[0][0]) <= 200
    assert answers[0][0].endswith("more characters]")
    assert report.memories[0].cut_episodes > 0


@pytest.mark.parametrize("query", ["hang", "crash"])
def test_a_failure_in_mid_trial_is_a_tool_error_and_is_counted(
    sample, provider, query, scratch_cache
):
    report, answers = asking(sample, provider, bare_arm(settings="call_seconds = 2"), query)
    assert answers[0][0].startswith("The memory failed: ")
    assert [trial["status"] for trial in lines("run/trials.jsonl")] == ["answered"] * 2
    assert "1 call to the memory bare failed." in report.notes
    assert not processes_using(scratch_cache)


def test_megabytes_are_cut_to_the_limit_of_every_arm_and_the_cut_is_recorded(sample, provider):
    report, answers = asking(sample, provider, bare_arm(), "flood", recall_characters=1000)
    assert answers == [["x" * 1000 + "\n[cut: 4999000 more characters]"]]
    assert report.memories[0].cuts == 1


@pytest.mark.parametrize(
    ("mode", "settings", "said"),
    [
        ("broken", "", "did not start.*cannot find libfoo.so"),
        ("silent", "start_seconds = 1", "did not start .no answer in time"),
        ("refuses", "", "stored none of 15 episodes.*rejected: not interesting"),
        ("drops", "", "claimed to store 15 episodes, but after a restart none came back"),
        ("drops", "shows_ids = false", "none came back"),
    ],
)
def test_a_memory_that_cannot_start_or_keeps_nothing_stops_the_run(
    sample, mode, settings, said, scratch_cache
):
    with pytest.raises(MemoryFailure, match=f"(?s){said}"):
        run(sample, arms=bare_arm(mode, settings))
    assert not Path("run/report.json").exists()
    assert not processes_using(scratch_cache)


def test_the_command_shows_the_memorys_log_and_fails(sample):
    done = bench(*flags(sample, arms=bare_arm("broken")), status=1)
    assert (done.stdout, done.stderr.splitlines()[-1]) == ("", "cannot find libfoo.so")


def test_a_degraded_memory_or_a_missing_tool_stops_the_run(sample):
    with pytest.raises(MemoryFailure, match="runs degraded"):
        run(sample, arms=bare_arm(tables='health = { tool = "find", expect = "vectors: on" }'))
    with pytest.raises(MemoryFailure, match="no tool stats, only: save, tidy, find"):
        run(sample, arms=bare_arm(tables='health.tool = "stats"'))


def test_a_memory_gets_a_scratch_home_and_only_the_variables_that_it_names(
    sample, provider, monkeypatch, scratch_cache
):
    for name in ("MODEL_KEY", "ITS_KEY", "USER"):
        monkeypatch.setenv(name, f"dummy-{name.lower()}-123")
    arms = bare_arm(settings='pass_env = ["ITS_KEY"]')
    report, answers = asking(sample, provider, arms, "environment", api_key_env="MODEL_KEY")
    seen = json.loads(answers[0][0])
    assert seen["HOME"].startswith(str(scratch_cache))
    assert seen["ITS_KEY"] == "[ITS_KEY]"
    assert "dummy" not in answers[0][0]
    assert not any(
        b"dummy-" in path.read_bytes() for path in Path("run").rglob("*") if path.is_file()
    )
    assert any("unmetered" in note for note in report.notes)


def test_what_a_memory_started_ends_with_it(sample, provider, scratch_cache):
    _, answers = asking(sample, provider, bare_arm(), "spawn")
    assert int(answers[0][0]) != psutil.Process().pid
    assert not processes_using(scratch_cache)


def test_a_state_that_is_not_relocatable_is_always_opened_at_one_path(sample, provider):
    _, answers = asking(
        sample,
        provider,
        bare_arm(settings="relocatable = false"),
        "where",
        "count",
        repeats=3,
        jobs=3,
    )
    assert answers == [[answers[0][0], "16"]] * 3


def test_a_store_outside_a_folder_is_restored_by_its_own_commands(sample, provider, tmp_path):
    outside = tmp_path / "database"
    tables = f"""[store]
        reset = ["rm", "-f", "{outside}"]
        snapshot = ["cp", "{outside}", "{{state}}/dump"]
        restore = ["cp", "{{state}}/dump", "{outside}"]
        adopt = ["cp", "{{source}}", "{{state}}/dump"]"""
    _, answers = asking(
        sample,
        provider,
        bare_arm(tables=tables, file=outside),
        "count",
        limit=4,
        checkpoints=2,
        jobs=2,
    )
    assert sorted(answers) == [["17"], ["17"], ["8"], ["8"]]
    Path("real").write_text('"one"\n')
    _, answers = asking(
        sample, provider, "bare.toml,none", "count", store="bare=real", out="real-run"
    )
    assert (answers, Path("real").read_text()) == ([["1"]], '"one"\n')


def test_a_server_at_a_url_runs_but_is_marked_as_not_isolated(sample, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    serve = f'server.run("streamable-http", host="127.0.0.1", port={port})'
    Path("server.py").write_text(
        (EXAMPLES / "notes_server.py").read_text().replace("server.run()", serve)
    )
    arm = (EXAMPLES / "notes.toml").read_text()
    Path("web.toml").write_text(
        arm.replace(
            'command = ["{python}", "{here}/notes_server.py"]',
            f'url = "http://127.0.0.1:{port}/mcp"',
        )
    )
    Path("notes").mkdir()
    with subprocess.Popen(
        [sys.executable, "server.py"], env={"NOTES_FOLDER": "notes"}, stderr=subprocess.PIPE
    ) as server:
        try:
            next(line for line in server.stderr if b"running on" in line)
            with pytest.raises(InputError, match="would know the future"):
                run(sample, arms="web.toml,none", checkpoints=2)
            Path("writes.toml").write_text(
                Path("web.toml")
                .read_text()
                .replace('["find_notes"]', '["find_notes", "save_note"]')
            )
            with pytest.raises(BenchError, match="save_note, one trial could leave an answer"):
                run(sample, arms="writes.toml,none", out="writes")
            small = {"arms": "web.toml,none", "families": "introduced", "limit": 1, "repeats": 1}
            api.preflight(options(sample, **small))
            written = {path: path.stat().st_mtime_ns for path in Path("notes").iterdir()}
            report = run(sample, **small).report
            assert written == {path: path.stat().st_mtime_ns for path in Path("notes").iterdir()}
            with pytest.raises(InputError, match="holds episodes already"):
                run(sample, rev="HEAD~3", out="earlier", **small)
        finally:
            server.kill()
    assert report.memories[0].funnel.retrieved == 1
    assert any("not isolated" in note for note in report.notes)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("builtin = 'recall'\ndelivry = 'push'", "delivry: no such setting"),
        ("description = 'x'", "exactly one of builtin"),
        ("builtin = recall", "not valid TOML"),
        ("format = 2\nfuture = true", "upgrade outcome-bench"),
        ("extends = 'nothing'", "must name a shipped arm"),
        (
            "python.class = 'a:B'\nenv.KEY = '{env.MY_KEY}'",
            "needs the variable MY_KEY. Add it to pass_env",
        ),
    ],
)
def test_a_mistake_in_an_arm_file_is_named(sample, text, said):
    Path("mine.toml").write_text(text)
    with pytest.raises(InputError, match=said):
        run(sample, arms="mine.toml,none")


def test_an_arm_file_may_extend_a_shipped_one_and_be_saved_on_windows(sample, provider):
    Path("quiet.toml").write_bytes(b'\xef\xbb\xbfExtends = "recall"\r\n\r\nDelivery = "tool"\r\n')
    report, _ = asking(sample, provider, "quiet.toml,none", "till", tool="recall")
    assert (report.memories[0].pushed, report.memories[0].called) == (0, 1)
