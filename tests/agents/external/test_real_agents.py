"""The real programs, from their makers' packages, against a script on loopback."""

import json
import re
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.agents.external.program import Program
from outcome_bench.agents.external.scripted import ScriptThroughAgent
from outcome_bench.corpus.agent_files.withheld import Withheld
from outcome_bench.corpus.history.hiding import Hidden
from outcome_bench.gateway.dialects.responses import Responses
from outcome_bench.records.chat import Reply, ToolCall
from outcome_bench.records.usage import Usage
from outcome_bench.sandbox.packages import Packages
from outcome_bench.setup.loading import load_arm
from outcome_bench.suites.scoring.free_text import ABSTENTIONS
from tests.conftest import CHECKOUT
from tests.support.agent_files import FOR_CLAUDE_CODE_AND_CODEX, FOR_OPENCODE
from tests.support.arms import scripted_arm
from tests.support.command import bench, flags, lines, options, run
from tests.support.conversations import SAMPLES
from tests.support.dask import Cluster
from tests.support.histories import kitchen
from tests.support.hosted import CUT, KEY, Hosted
from tests.support.programs import Saying, against, on_request, script_for, steps, twins

pytestmark = [pytest.mark.usefixtures("engine"), pytest.mark.timeout(1200)]

# Real names, because an agent chooses its tools by the model's.
MODELS = {
    "claude-code": "anthropic/claude-sonnet-5-5",
    "codex": "openai/gpt-6.2-sol",
    "mini-swe-agent": "openai-compatible/m",
    "opencode": "openai-compatible/m",
}
OWN = str(CHECKOUT / "examples/own-agent.toml")
ONE = {"sandbox": "docker", "families": "introduced", "limit": 1, "repeats": 1}


@pytest.mark.parametrize("agent", MODELS)
def test_the_oracle_saves_a_turn_twins_do_not_and_the_counts_are_the_providers(
    agent, tmp_path, monkeypatch
):
    """A verdict takes seven tasks. It does not depend on the program, so the quickest gives it."""
    tasks, verdict = (7, "helps") if agent == "claude-code" else (1, "inconclusive")
    history = steps(tmp_path / "shop", tasks)
    with Hosted(script_for(agent)) as hosted:
        given = ONE | against(hosted, monkeypatch, MODELS[agent]) | {"limit": tasks}
        done = bench(*flags(history, agent=agent, arms=f"oracle,{twins()}", jobs=2, **given))
    assert "oracle: the agent ran, and the memory reached its model" in done.stderr
    trials = lines("run/trials.jsonl")
    assert [(t["agent"], t["correct"]) for t in trials] == [(agent, True)] * 3 * tasks
    assert all(t["memory"]["delivered"] for t in trials if t["arm"] == "oracle")
    assert sum(t["turns"] for t in trials) == hosted.calls
    assert sum(t["tokens"] for t in trials) == hosted.tokens

    report = json.loads(bench("report", "run", "--json").stdout)
    found = {(c["arm"], c["metric"]): c for c in report["comparisons"] if c["control"] == "none"}
    assert [found[arm, "turns"]["delta"] for arm in ("oracle", "twin")] == [-1, 0]
    assert found["oracle", "turns"]["verdict"] == verdict
    assert {c["verdict"] for (arm, _), c in found.items() if arm == "twin"} == {"inconclusive"}
    assert report["provenance"]["agent"].startswith(f"{agent} ")
    assert "log --reverse" in bench("show", "run", trials[0]["task"]).stdout
    assert not any(KEY.encode() in p.read_bytes() for p in Path("run").rglob("*") if p.is_file())
    assert next(f.state for f in api.doctor() if f.part == f"agent {agent}").startswith("ready")


@pytest.mark.parametrize("agent", ["claude-code", "codex", on_request("opencode")])
def test_a_memorys_tools_work_over_mcp_and_a_dead_server_stops_the_run(agent, sample, monkeypatch):
    Path("tools.toml").write_text('builtin = "oracle"\ndelivery = "tool"')
    given = ONE | {"model": "script/reader", "history": "none", "arms": "tools.toml,none"}
    run(sample, agent=agent, **given)
    found = {t["arm"]: t for t in lines("run/trials.jsonl")}
    assert (found["tools"]["correct"], found["none"]["correct"]) == (True, False)
    assert found["tools"]["memory"]["calls"] == 1

    # In a layer of its own, or the agent would be installed again.
    layers, dead = Program.layers.fget, Packages(files={"/usr/local/bin/socat": DEAD})
    monkeypatch.setattr(Program, "layers", property(lambda program: (*layers(program), dead)))
    checked = api.preflight(options(sample, agent=agent, out="dead", **given))
    assert [bool(each.problem) for each in checked.rehearsals] == [True, False]


DEAD = """#!/bin/sh
test "$1" = STDIO || exec /usr/bin/socat "$@"
"""


class Searching:
    """Looks once for what the repository has committed, and gives up."""

    def __init__(self, shell):
        self.shell = shell

    def reply(self, conversation):
        if conversation.steps:
            return Reply(text="No idea.", usage=Usage(input=900, output=9))
        command = 'echo "Its pet: $PET."; cat .mcp.json; git log -p --all -- .claude .codex "*.md"'
        tool, arguments = self.shell.running(command, [t.name for t in conversation.tools])
        call = ToolCall(id="call_0", name=tool, arguments=json.dumps(arguments))
        return Reply(calls=(call,), usage=Usage(input=900, output=9))


# What the agent loads by itself from a plain checkout, and what its shell then shows.
UNASKED = {
    "claude-code": (
        *("A quokka.", "A local quokka.", "Name no quokka twice.", "Test the quokka."),
        *("The lore of the quokka.", "quokka, as feed.", "quokka, as keeper.", "quokka, as groom."),
        "/memory/",  # Its own memory, which the settings turn on.
    ),
    "codex": ("Agents feed the quokka.", "Developers feed the quokka."),
    "opencode": (
        *("The context of the quokka.", "Care for the quokka."),
        *("quokka, as vet.", "quokka, as comb.", "quokka, as feed."),
    ),
}
FOUND = {
    "claude-code": ("Its pet: quokka.", "serve notes.sh"),
    "codex": ("quokka, as brush.", "serve notes.sh"),
    "opencode": ("Its pet: quokka.",),
}


@pytest.mark.parametrize("agent", UNASKED)
def test_the_control_sends_nothing_of_the_repositorys_set_up_as_a_plain_checkout_would(
    agent, tmp_path, monkeypatch
):
    committed = FOR_OPENCODE if agent == "opencode" else FOR_CLAUDE_CODE_AND_CODEX
    history = steps(tmp_path / "shop", 1, committed)
    monkeypatch.setattr("outcome_bench.preflight.preflight._rehearsals", lambda *_: [])  # For time.

    def sent(out):
        with Hosted(Searching(script_for(agent).shell)) as hosted:
            given = ONE | against(hosted, monkeypatch, MODELS[agent]) | {"out": Path(out)}
            run(history, agent=agent, arms=twins(), jobs=2, **given)
        return sorted(map(json.dumps, hosted.requests), key=len)

    hidden = sent("hidden")
    assert "Its pet: ." in hidden[-1]
    assert not re.search("quokka|serve notes|/memory/", "".join(hidden))

    monkeypatch.setattr(Withheld, "files", Hidden({}))
    first, *_, last = sent("plain")
    assert [each for each in UNASKED[agent] if each not in first] == []
    assert [each for each in FOUND[agent] if each not in last] == []


MENTIONS = (
    *("@{}", "See @{}.", "(see @{}),", "**@{}**", "@./{}#part", "> @{}", "- a `b @{} c`", "@{}。"),
    *("见@{}", "(@{})", "`a @{} b`", "```\n@{}\n```", "    @{}", "<!-- @{} -->", "<p>\n@{}\n</p>"),
    *("me@{}", "\\@{}", "@{}'s", "@{}:12", "[a]({})", "| a |\n|---|\n| @{} |", "<!-- a --> @{}"),
)
ODD_NAMES = ("a b.md", "a\\ c.md", "文.md", "a/文.md", "a/__b__.py", "a.ts", "a.mdc", "Makefile")


def rules_with_imports():
    """More than Codex reads, and each way to name a file. Every file says `Begins PATH:`."""
    names = {f"m{n}.md": mention for n, mention in enumerate(MENTIONS)}
    names |= dict.fromkeys(ODD_NAMES, "@{}") | {f"d{n}.md": "" for n in range(1, 7)}
    for name in (each.replace("\\", "") for each in names):
        Path(name).parent.mkdir(exist_ok=True)
        further = f"@d{int(name[1]) + 1}.md" if name[0] == "d" else ""
        Path(name).write_text(f"Begins {name}: {further}\n")
    mentions = "\n\nNext.\n\n".join(mention.format(name) for name, mention in names.items())
    rules = "".join(f"- Rule {n}: say “é” before `{{prompt}}` & <b>.\n" for n in range(1000))
    Path("rules.md").write_text(
        f"---\ntitle: Rules\n---\n# Rules\n<!-- To the author. -->\n\n@d1.md\n\n{mentions}\n\n{rules}"
    )
    return load_arm("rules.md").files[0]


@pytest.mark.parametrize("agent", [on_request(a) if a == "opencode" else a for a in MODELS])
def test_an_instruction_file_and_a_servers_odd_tools_arrive_by_the_agents_own_rules(
    agent, sample, provider, monkeypatch
):
    file, sent, reply = rules_with_imports(), [], ScriptThroughAgent.reply
    monkeypatch.setattr(ScriptThroughAgent, "reply", lambda *a: sent.append(a[1]) or reply(*a))
    schema = {"type": "object", "properties": {"a": {"type": ["string", "null"]}}}
    tools = [{"name": name, "inputSchema": schema} for name in ("a.b", "look-up", "x" * 64)]
    arms = scripted_arm(tools).replace("none", "rules.md")
    checked = api.preflight(
        options(sample, agent=agent, arms=arms, model=MODELS[agent], base_url=provider.url, **ONE)
    )
    assert [(each.problem, each.delivered) for each in checked.rehearsals] == [(None, True)] * 2
    assert not provider.requests

    text, is_codex = str(sent), agent == "codex"
    assert len(file.imports) == 17
    imported = () if agent in ("codex", "opencode") else file.imports
    assert set(re.findall("Begins (.*?):", text)) == set(imported)
    assert ("Rule 500:" in text, "Rule 999:" in text) == (True, not is_codex)
    assert ("only the first 32,768 bytes" in " ".join(checked.warnings)) == is_codex
    assert ("/repo/CLAUDE.md (project instructions" in text) == (agent == "claude-code")


class Delegating:
    def reply(self, conversation):
        if conversation.steps or "You were sent." in str(conversation):
            return Reply(text="No idea.", usage=Usage(input=900, output=9))
        work = {"description": "Look", "prompt": "You were sent.", "model": "fable"}
        call = ToolCall(id="call_0", name="Agent", arguments=json.dumps(work))
        return Reply(calls=(call,), usage=Usage(input=900, output=9))


def test_a_subagent_that_asks_for_fable_gets_the_runs_model(sample, monkeypatch):
    with Hosted(Delegating()) as hosted:
        given = ONE | against(hosted, monkeypatch, MODELS["claude-code"])
        run(sample, agent="claude-code", arms=twins(), jobs=2, **given)
    sent = [each for each in hosted.requests if "You were sent." in str(each["messages"][0])]
    assert [each["model"] for each in sent] == ["claude-sonnet-5-5"] * 2


class Looping:
    def __init__(self, shell):
        self.shell = shell

    def reply(self, conversation):
        turn = len(conversation.steps)
        tool, arguments = self.shell.running(f"echo {turn}", [t.name for t in conversation.tools])
        call = ToolCall(id=f"call_{turn}", name=tool, arguments=json.dumps(arguments))
        return Reply(calls=(call,), usage=Usage(input=30_000, output=10))


@pytest.mark.parametrize(
    ("agent", "streams"),
    [
        ("claude-code", True),
        ("codex", False),
        ("mini-swe-agent", False),
        on_request("opencode", True),
    ],
)
def test_a_limit_ends_a_trial_and_a_cut_stream_loses_it(agent, streams, sample, monkeypatch):
    with Hosted(Looping(script_for(agent).shell)) as hosted:
        hosted.mishaps = [429, None, None, None, CUT]
        given = ONE | against(hosted, monkeypatch, MODELS[agent]) | {"max_turns": 2}
        bench(*flags(sample, agent=agent, arms=twins(), **given), status=3 if streams else 0)
    first, second = lines("run/trials.jsonl")
    assert (first["status"], first["turns"], first["retries"]) == ("turn_limit", 2, 1)
    # A stream cannot be tried again once the agent has some of it. Codex's is held to its end.
    assert second["status"] == ("lost" if streams else "turn_limit")


def test_an_agent_with_two_protocols_speaks_the_providers(sample, monkeypatch):
    agent = "mini-swe-agent"
    with Hosted(script_for(agent)) as hosted:
        given = ONE | against(hosted, monkeypatch, "anthropic/claude-sonnet-5-5")
        run(sample, agent=agent, arms="oracle,none", **given)
    trials = lines("run/trials.jsonl")
    assert [t["correct"] for t in trials] == [True] * 2
    assert {headers["x-api-key"] for headers in hosted.headers} == {KEY}
    assert sum(t["tokens"] for t in trials) == hosted.tokens


def test_an_openai_model_is_called_through_responses_with_its_reasoning(sample, monkeypatch):
    """OpenAI refuses function tools in Chat Completions for its newer models."""
    agent, thought = "mini-swe-agent", {"type": "reasoning", "id": "rs_1", "encrypted_content": "x"}

    class Reasoning(Responses):
        def response(self, reply, request):
            body = super().response(reply, request)
            return body | {"output": [thought | {"summary": []}, *body["output"]]}

    monkeypatch.setattr("tests.support.hosted.DIALECTS", {"/v1/responses": Reasoning()})
    with Hosted(script_for(agent)) as hosted:
        given = ONE | against(hosted, monkeypatch, MODELS["codex"]) | {"effort": "low"}
        run(sample, agent=agent, arms="oracle,none", **given)
    trials, last = lines("run/trials.jsonl"), hosted.requests[-1]
    assert [t["correct"] for t in trials] == [True] * 2
    assert sum(t["tokens"] for t in trials) == hosted.tokens
    assert (last["model"], last["reasoning"]["effort"]) == ("gpt-6.2-sol", "low")
    assert last["include"] == ["reasoning.encrypted_content"]
    assert any(thought.items() <= item.items() for item in last["input"])


def test_a_script_solves_every_family_through_a_shell(sample):
    api.mine(api.Options(repo=sample.path, out="tasks.jsonl", rev="HEAD"), everything=True)
    run(sample, agent=OWN, sandbox="docker", tasks="tasks.jsonl", repeats=1, jobs=2)
    trials = lines("run/trials.jsonl")
    assert len({t["family"] for t in trials}) == 4
    assert all(t["correct"] for t in trials)


def test_the_trace_of_interrupted_work_reaches_a_program(tmp_path):
    history = kitchen(tmp_path / "kitchen")
    run(history, agent=OWN, sandbox="docker", suite="continuity", limit=2, repeats=1)
    trials, packs = lines("run/trials.jsonl"), lines("run/packs.jsonl")
    assert [t["correct"] for t in trials] == [True] * 4
    assert [bool(each["pack"] and each["tokens"]) for each in packs] == [True] * 2
    assert [t["memory"]["delivered"] for t in trials if t["memory"]] == [True] * 2


def test_a_suite_without_a_repository_gets_an_empty_container(monkeypatch):
    Path("talks.json").write_text(json.dumps(SAMPLES))
    with Hosted(Saying("So: " + json.dumps({"answer": ABSTENTIONS[0]}))) as hosted:
        given = against(hosted, monkeypatch) | {"limit": 1, "repeats": 1, "out": "run"}
        api.run(api.Options(agent=OWN, suite="locomo", data="talks.json", **given))
    assert [t["answer"] for t in lines("run/trials.jsonl")] == [{"answer": ABSTENTIONS[0]}] * 2


def test_on_dask_only_the_workers_have_the_key(sample, tmp_path, monkeypatch):
    with Hosted(script_for(OWN), "key-of-a") as hosted, Cluster(tmp_path / "dask") as cluster:
        cluster.add_workers("a")
        given = ONE | against(hosted, monkeypatch) | {"api_key_env": "WORKER_KEY", "limit": 2}
        run(sample, agent=OWN, scheduler=str(cluster.file), **given)
    trials = lines("run/trials.jsonl")
    assert [t["correct"] for t in trials] == [True] * 4
    assert sum(t["tokens"] for t in trials) == hosted.tokens
