"""Hooks, servers and plugin folders that a user wrote, in the real agents."""

import json
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import BenchError, InputError, Stopped
from outcome_bench.sandbox import allowance, docker
from outcome_bench.store.run_dir import RunDir
from tests.conftest import CHECKOUT
from tests.support.command import bench, flags, lines, options, run
from tests.support.dask import Cluster
from tests.support.histories import function
from tests.support.hosted import Hosted
from tests.support.lives import final_store
from tests.support.plugins import ANSWER, MODELS, ONE, Model, calling, running, saying, trials_of
from tests.support.programs import PRELUDE, Saying, against, bash_agent

pytestmark = [pytest.mark.usefixtures("engine"), pytest.mark.timeout(1200)]

EXAMPLE = CHECKOUT / "examples/hooks.toml"
KEEP = 'ingest = "cat {episodes} >> {state}/notes"\n'
# An agent that reads a file of notes, and is quick to start.
READER = r"""
notes=$(tr -cd 'a-zA-Z0-9 _' < /tmp/state/notes)
ask "" "" "\"Task. $notes\"" > /dev/null; answer
"""
SERVER = r"""
while read -r line; do
    id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
    case $line in
    *'"initialize"'*) result='{"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
        "serverInfo": {"name": "n", "version": "1"}}' ;;
    *tools/list*) result='{"tools": [{"name": "'$1'", "inputSchema": {"type": "object"}}]}' ;;
    *) result='{}' ;;
    esac
    test -z "$id" || echo '{"jsonrpc": "2.0", "id": '$id', "result": '$result'}'
done
"""


@pytest.fixture
def shop(history):
    history.commit("Add weigh_parcel", {"a.py": function("weigh_parcel")})
    history.commit("Tidy", {"README": "Tidy.\n"})
    return history


def arm(text, name="mine"):
    Path(f"{name}.toml").write_text(f"[plugin]\n{text}")
    return f"{name}.toml"


def looking(conversation):
    return saying(ANSWER) if conversation.steps else running(conversation, "echo zebra")


def test_the_example_runs_by_the_real_command_and_a_change_to_its_script_is_seen(shop):
    for name in ("hooks.toml", "show_notes.sh"):
        shutil.copy(EXAMPLE.with_name(name), name)
    command = flags(shop, agent="claude-code", arms="hooks.toml,none", **ONE)
    assert "hooks was given the episodes' messages by its `ingest`" in bench(*command).stdout
    trials = {each["arm"]: each for each in lines("run/trials.jsonl")}
    assert [each["correct"] for each in trials.values()] == [True, True]
    use = trials["hooks"]["memory"]
    assert use["hooks"] == {"SessionStart": 1, "PostToolUse": trials["hooks"]["turns"] - 1}
    assert (use["delivered"], use["evidence_recalled"], use["store_size"]) == (True, True, 3)
    assert bench("show", "run", trials["none"]["task"]).stdout.count("Your latest notes") == 1
    Path("show_notes.sh").write_text("echo other")
    assert "the file show_notes.sh changed" in bench(*command, status=2).stderr


@pytest.mark.parametrize("agent", MODELS)
def test_hooks_and_a_server_work_in_any_agent_that_has_them(agent, shop):
    Path("server.sh").write_text(SERVER)
    mine = arm(f"""{KEEP}
        servers.my-notes = "bash {{here}}/server.sh $TOOL"
        env.TOOL = "look_up"
        hook_seconds = 60
        hooks.UserPromptSubmit = {{ command = "sleep 1.5; cat {{state}}/seen; true", timeout = 1 }}
        hooks.PostToolUse = "grep -o zebra >> {{state}}/seen"
        hooks.Stop = {{ command = "sleep 1; echo stopped >> {{state}}/seen", async = true }}
        """)
    with trials_of(mine, agent, shop, model := Model(looking)) as trial:
        first, second = trial(final_state="state"), trial("state")
    assert (first.memory.pushed, second.memory.pushed) == (False, True)
    assert ["zebra\\nstopped" in each for each in model.openings] == [False, True]


def test_a_plugin_folder_is_loaded_whole_and_travels_to_a_dask_worker(shop, tmp_path):
    files = {
        ".claude-plugin/plugin.json": {"name": "notes", "hooks": "./more.json"},
        "more.json": {"hooks": {"UserPromptSubmit": [{"hooks": [SAY]}]}},
        ".mcp.json": {
            "kept": {"command": "bash", "args": ["${CLAUDE_PLUGIN_ROOT}/server", "${T:-t}"]}
        },
        "server": SERVER,
        "it's said": "Remember the quagga.",
    }
    for name, content in files.items():
        (path := Path("my plugin", name)).parent.mkdir(exist_ok=True, parents=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    mine = arm(f'{KEEP}folder = "my plugin"')
    with Cluster(tmp_path / "dask") as cluster:
        cluster.add_workers("a")
        run(shop, agent="claude-code", arms=f"{mine},none", scheduler=str(cluster.file), **ONE)
    (trial,) = (each for each in lines("run/trials.jsonl") if each["memory"])
    assert (trial["correct"], trial["memory"]["characters"]) == (True, len("Remember the quagga."))


SAY = {"type": "command", "command": 'cat "${CLAUDE_PLUGIN_ROOT}/it\'s said"'}
HOOK = 'hooks.SessionStart = "echo Remember."'


@pytest.mark.parametrize(
    ("agent", "change", "plugin", "said"),
    [
        ("codex", "with.hooks.arguments = []", HOOK, "its SessionStart hook never fired"),
        ("claude-code", "", 'hooks.PostToolUse = "no-such-program"', "status 127.*not found"),
        ("claude-code", "", 'hooks.SessionStart = { command = "sleep 9", timeout = 1 }', "of time"),
        ("claude-code", "", 'servers.s = "echo No store. >&2"', "(?s)MCP server s.*No store"),
        ("codex", "", 'servers.s = "false"', "(?s)before it called the model.*MCP"),
        ("claude-code", "", 'shows = "notes"', "no request held this line of its file notes"),
    ],
)
def test_what_does_not_arrive_stops_the_run(agent, change, plugin, said, shop):
    Path("agent.toml").write_text(f'extends = "{agent}"\n{change}')
    mine = arm(KEEP + plugin)
    with (
        trials_of(mine, agent, shop, Model(looking), agent="agent.toml") as trial,
        pytest.raises(Stopped, match=said),
    ):
        trial()


def test_it_has_memory_of_its_own_and_a_kill_is_not_scored(shop, monkeypatch):
    for module in (allowance, docker):
        monkeypatch.setattr(module, "AGENTS", allowance.Allowance(memory=100 << 20))
    hold = "dd if=/dev/zero bs={}M count=1 | {{ head -c 1; {}; }} > /dev/null"
    worker = hold.format(80, "touch /tmp/held; sleep 60")
    mine = arm(f"""{KEEP}expect = "Task."
        gigabytes = 0.1
        before = "({worker}) & until [ -e /tmp/held ]; do sleep .1; done"
        """)
    agent = bash_agent(f"{READER}\n{hold.format(70, 'sleep 1')}")
    with trials_of(mine, "codex", shop, Saying(), agent=agent) as trial:
        fits, too_large = trial(), trial(before=hold.format(300, "true"))
    assert (fits.status, too_large.status, too_large.correct) == ("answered", "lost", None)
    assert "more than its 0.1 GB" in too_large.fault


def asking(name):
    """A command in which the memory calls the model."""
    Path("ask.sh").write_text(f'{PRELUDE}\nask "$1" "$2" \'"Sum it up."\' > /dev/null')
    return f'{name} = "URL={{url}} bash {{here}}/ask.sh {{memory_token}} {{model}}'


def test_its_own_model_is_reported_apart_and_in_the_total(shop, monkeypatch):
    mine = arm(f"""expect = "Task."
        {asking("ingest")}; cat {{episodes}} > {{state}}/notes"
        {asking("after")}; sleep 3"
        before = "sleep 3"
        """)
    with Hosted(Saying()) as hosted:
        given = ONE | against(hosted, monkeypatch) | {"price": "1000,1000", "trial_seconds": 3}
        done = bench(*flags(shop, agent=bash_agent(READER), arms=f"{mine},none", **given))
    found = {each["arm"]: each for each in lines("run/trials.jsonl")}
    mine = found["mine"]
    assert (mine["status"], mine["turns"]) == ("answered", 1)
    assert (mine["tokens"], mine["memory"]["tokens"], found["none"]["tokens"]) == (1020, 510, 510)
    assert (mine["cost"], mine["memory"]["cost"]) == pytest.approx((1.02, 0.51))
    assert [each["tokens"] for each in lines("run/ingestion.jsonl")] == [510]
    settled = [each["tokens"] for each in lines("run/spend.jsonl") if each["event"] == "settle"]
    assert sum(settled) == hosted.tokens == 4 * 510
    for said in (done, bench("compare", "run", "run", "--arm", "none,mine")):
        table = said.stdout.partition("The memory's own model")[2].split("\n")
        assert table[3].split()[-3:] == ["510", "1,530", "$0.51"]  # With the filling.


@pytest.mark.parametrize(
    ("hangs", "kept"),
    [("sleep 999 > /dev/null &", "worker\nafter\n"), ("sleep 999", "")],
)
def test_a_limit_leaves_it_time_to_store_unless_the_agent_has_to_be_killed(hangs, kept, shop):
    mine = arm(f"""{KEEP}expect = "Task."
        before = "cd {{state}}; : > log; (until [ -e go ]; do sleep .1; done; echo worker >> log) &"
        after = "cd {{state}}; touch go; sleep 3; echo after >> log; ln -s /etc/passwd link"
        """)
    agent = bash_agent(f"{READER}{READER}{hangs}")
    given = {"agent": agent, "max_turns": 1}
    with trials_of(mine, "codex", shop, Saying(), **given) as trial:
        assert trial(final_state="state").turns == 1
    assert Path("state/log").read_text() == kept
    assert not os.path.lexists("state/link")


def test_sessions_wait_for_a_cap_read_only_the_past_and_are_paid_once(history, monkeypatch):
    history.commit("Add early_one", {"a.py": function("early_one")})
    history.commit("Tidy", {"README": "Tidy.\n"})
    history.commit("Add later_one", {"b.py": function("later_one")})
    note = "grep -q answer-schema ~/task.json || cat ~/task.json >> /tmp/state/notes"
    agent = bash_agent(f"touch /tmp/state/notes 2>/dev/null; {note}; {READER}")
    with Hosted(Saying()) as hosted:
        given = ONE | against(hosted, monkeypatch) | {"checkpoints": 2, "limit": 9, "agent": agent}
        given["arms"] = arm('expect = "Task."') + ",none"
        assert "mine is still empty" in " ".join(api.preflight(options(history, **given)).warnings)
        with pytest.raises(InputError, match="Nothing was spent"):
            run(history, **given | {"max_tokens": None})
        assert not hosted.calls
        run(history, **given)
        trials = len(lines("run/trials.jsonl"))
        assert hosted.calls == trials + 2
        run(history, **given, out="again")
        assert hosted.calls == 2 * trials + 2
    assert [each["sessions"] for each in lines("run/ingestion.jsonl")] == [1, 2]
    shown = [str(each["messages"]) for each in hosted.requests[2:]]
    assert {("early_one" in each, "later_one" in each) for each in shown} == {
        *((False, False), (True, False), (True, True))
    }


@pytest.mark.parametrize(
    ("plugin", "said"),
    [
        ('ingest = "true"', "stored none of 3 episodes"),
        ('ingest = "echo Full. >&2; false"', "(?s)`ingest` ended with status 1.*Full"),
        ('ingest = "head -c 250000000 /dev/zero > {state}/notes"', "over 200 MB"),
        (f'{KEEP}before = "exit 7"', "`before` ended with status 7"),
    ],
)
def test_a_command_that_fails_stops_the_run(plugin, said, shop):
    mine = arm(f'expect = "Task."\n{plugin}')
    with pytest.raises(BenchError, match=said):
        run(shop, agent=bash_agent(READER), arms=f"{mine},none", **ONE)
    assert not any(each.memory for each in RunDir(Path("run")).trials())


def test_a_step_that_the_agent_shows_to_no_hook_is_no_fault(shop):
    def reckoning(conversation):
        if conversation.steps:
            return saying(ANSWER)
        return calling(conversation, "exec", input="text(6 * 7)")

    mine = arm(f'{KEEP}hooks.PostToolUse = "true"')
    with trials_of(mine, "codex", shop, Model(reckoning)) as trial:
        assert trial().memory.hooks == {"SessionStart": 1}


@pytest.mark.parametrize("on_a_cluster", [False, True])
def test_a_plugin_keeps_its_own_state_through_a_life_and_is_told_the_outcome(
    on_a_cluster, sample, monkeypatch, tmp_path
):
    remembering = r"""
    notes=$(tr -cd 'a-zA-Z0-9 _' < /tmp/state/notes)
    ask "" "" "\"Task. $notes\"" > /dev/null
    if grep -q 'answer was wrong' ~/task.json; then word=told; else word=worked; fi
    test ! -d /tmp/state || echo $word >> /tmp/state/notes; answer
    """
    mine = arm('expect = "Task"')
    given = ONE | {"limit": 3, "memory_from": "experience", "arms": f"{mine},none"}
    with Hosted(Saying()) as hosted, ExitStack() as stack:
        given |= against(hosted, monkeypatch) | {"agent": bash_agent(remembering)}
        if on_a_cluster:
            cluster = stack.enter_context(Cluster(tmp_path / "cluster"))
            cluster.add_workers("one")
            given["scheduler"] = cluster.address
        run(sample, **given)
    assert (final_store("mine") / "notes").read_text().split() == ["worked", "told"] * 3
    trials = lines("run/trials.jsonl")
    assert {trial["turns"] for trial in trials} == {1}
    spent = [trial["life"]["intake"]["tokens"] for trial in trials if trial["arm"] == "mine"]
    assert sum(spent) + sum(trial["tokens"] for trial in trials) == hosted.tokens
