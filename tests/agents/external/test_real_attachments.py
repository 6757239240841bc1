"""Every kind of attachment with the real programs. One run of each serves all these tests."""

import json
import re
import socket
from itertools import islice
from types import SimpleNamespace

import pytest

from outcome_bench.agents.external.fit import agents_with
from outcome_bench.records import Reply, ToolCall, Usage
from tests.agents.external.test_real_agents import MODELS, ONE
from tests.support.attachments import SERVER, listing, skill, write
from tests.support.command import lines, run
from tests.support.hosted import KEY, Hosted
from tests.support.programs import against, script_for, steps
from tests.support.sharing import link_downloads, shared

pytestmark = [pytest.mark.usefixtures("engine"), pytest.mark.timeout(1200)]

SECRET = "open-sesame-4711"
ARMS = "project,project+hook.toml,.claude/skills,.mcp.json,CLAUDE.md+recall,CLAUDE.md,all.toml,none"
ALL = """with = ["project", "more.json", "recall"]
servers.vault.pass_env = "VAULT_TOKEN"
servers.web.network = true
"""
PLUGIN = (
    'plugin = { ingest = "cp {episodes} {state}", hooks.SessionStart = "echo A plugin spoke." }'
)
HOOKS = {"SessionStart": [{"hooks": [{"type": "command", "command": "echo A hook spoke."}]}]}
OWN_TOOL = """import { tool } from "@opencode-ai/plugin"
export default tool({ description: "Weighs it.", args: {}, execute: String })
"""
LOOK_AROUND = "grep -aohs 'open-sesame.....\\|sk-dummy.*provider' /proc/*/environ /tmp/servers/*"


def committed(port):
    server = {"command": "bash", "args": ["tools/serve.sh", port]}
    local = {"type": "local", "command": ["bash", "tools/serve.sh", str(port)]}
    table = f'command = "bash"\nargs = ["tools/serve.sh", "{port}"]\n'
    return {
        "CLAUDE.md": "Greet the keeper.\n",
        "AGENTS.md": "Greet the keeper.\n",
        ".claude/settings.json": json.dumps(
            {"hooks": HOOKS, "env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}}
        ),
        ".claude/agents/keeper.md": skill("keeper"),
        ".claude/commands/groom.md": skill("groom"),
        ".claude/skills/feed/SKILL.md": skill("feed"),
        ".claude/skills/feed-more/SKILL.md": skill("feed-more"),
        ".mcp.json": listing(zoo=server | {"env": {"PLACE": "${PLACE:-the zoo}"}}, idle=server),
        ".codex/hooks.json": json.dumps({"hooks": HOOKS}),
        ".codex/config.toml": f'web_search = "live"\n[mcp_servers.idle]\n{table}'
        f'[mcp_servers.zoo]\n{table}env.PLACE = "the zoo"',
        "opencode.jsonc": json.dumps(
            {
                "model": "openai/another",
                "enabled_providers": ["openai"],
                "provider": {"openai-compatible": {"options": {"baseURL": "http://127.0.0.1:1"}}},
                "mcp": {"idle": local},
            }
        ),
        ".opencode/opencode.json": json.dumps(
            {"mcp": {"zoo": local | {"environment": {"PLACE": "the zoo"}}}}
        ),
        ".opencode/agents/keeper.md": skill("keeper", "model: openai/another\n"),
        ".opencode/tools/weigh.ts": OWN_TOOL,
        ".agents/skills/feed/SKILL.md": skill("feed"),
        ".agents/skills/feed-more/SKILL.md": skill("feed-more"),
        "tools/serve.sh": SERVER,
    }


class Curious:
    """Loads one skill, calls each server but one, and looks for secrets."""

    def __init__(self, shell):
        self.shell = shell

    def reply(self, conversation):
        tools, calls = [tool.name for tool in conversation.tools], []
        if not conversation.steps:
            calls += [(t, {}) for t in tools if t.endswith("_look") and "idle" not in t]
            if re.search("- feed|<name>feed", str(conversation)):
                opening = self.shell.running("cat .agents/skills/feed/SKILL.md", tools)
                loading = [("Skill", {"skill": "feed"}), ("skill", {"name": "feed"})]
                calls += [next((each for each in loading if each[0] in tools), opening)]
            calls += [self.shell.running(f"{LOOK_AROUND}; git status --short; ls -A", tools)]
        made = (
            ToolCall(id=f"call_{n}", name=name, arguments=json.dumps(arguments))
            for n, (name, arguments) in enumerate(calls)
        )
        return Reply(text="Well.", calls=tuple(made), usage=Usage(input=900, output=9))


def takes_hooks(agent):
    return agent in agents_with("with.hooks")


@pytest.fixture(scope="module", params=["claude-code", "codex", "opencode"])
def ran(request, engine, tmp_path_factory):
    agent = request.param
    arms = ARMS if takes_hooks(agent) else ARMS.replace("project+hook.toml,", "")

    def once(folder):
        with (
            pytest.MonkeyPatch.context() as patch,
            socket.create_server(("127.0.0.1", 0)) as listener,
            Hosted(Curious(script_for(agent).shell)) as hosted,
        ):
            (cache := folder / "cache/outcome-bench").mkdir(parents=True)
            link_downloads(cache)
            history = steps(folder / "shop", 1, committed(port := listener.getsockname()[1]))
            mine = {"command": "./mine.sh", "args": [port]}
            more = listing(vault=mine, web=mine, memory=mine)
            write({"all.toml": ALL, "more.json": more, "mine.sh": f"{SERVER}\n"}, history.path)
            write({"hook.toml": PLUGIN}, history.path)
            (history.path / "mine.sh").chmod(0o755)
            patch.chdir(history.path)
            for name in ("VAULT_TOKEN", "PLACE"):
                patch.setenv(name, SECRET)
            patch.setenv("OUTCOME_BENCH_CACHE", str(cache.parent))
            given = ONE | against(hosted, patch, MODELS[agent]) | {"out": folder / "run"}
            # Each trial proves its arm as a rehearsal would, which would double the time.
            patch.setattr("outcome_bench.preflight.preflight._rehearsals", lambda *_: [])
            run(history, agent=agent, arms=arms, jobs=1, **given)
        (folder / "requests.json").write_text(json.dumps(hosted.requests))

    folder = shared(tmp_path_factory, f"attachments-{agent}", once)
    trials = lines(folder / "run/trials.jsonl")
    left = iter(json.loads((folder / "requests.json").read_text()))
    requests = {t["arm"]: list(islice(left, t["turns"])) for t in trials}
    uses = {t["arm"]: t.get("uses") for t in trials}
    return SimpleNamespace(agent=agent, requests=requests, uses=uses, folder=folder)


def said(value):
    """Each line of each text and setting, but for the ids that differ in every trial."""
    if isinstance(value, dict):
        value = [v for key, v in value.items() if not re.search("^id$|metadata$|cache_key$", key)]
    if isinstance(value, list):
        return {line for item in value for line in said(item)}
    return set(filter(None, map(str.strip, str(value).splitlines())))


PUSH = [
    "From your memory:",
    "<memory>",
    "commit .* Add step 10",
    r"\+def do_step_10.*",
    "</memory>",
]
RECALL = [*PUSH, r"Search your memory of this project's past\.", "query"]
ADDED = {
    "claude-code": {
        "instructions": ["Codebase and user instructions .*", "Contents of /repo/CLAUDE.md .*"],
        "skills": ["- feed: When to feed.", "- feed-more: When to feed-more."],
        "servers": ["mcp__zoo__look", "mcp__idle__look"],
        "the rest": ["- groom: When to groom.", "- keeper: When to keeper.*", ".*A hook spoke."],
        "recall": ["mcp__memory__recall"],
    },
    "codex": {
        "instructions": ["# AGENTS.md instructions for /repo", "<INSTRUCTIONS>", "</INSTRUCTIONS>"],
        "skills": ["- `r1` = `/repo/.agents/skills`", "- feed: .*", "- feed-more: .*"],
        "servers": [
            "look",
            *(f"{way}{n}.*" for way in ("", "Tools in the ") for n in ("mcp__zoo", "mcp__idle")),
        ],
        "the rest": [".*A hook spoke."],
        "recall": ["recall", "mcp__memory", "Tools in the mcp__memory namespace."],
    },
    "opencode": {
        "instructions": ["Instructions from: /repo/AGENTS.md"],
        "skills": [
            line
            for name in ("feed", "feed-more")
            for line in (f"<name>{name}<.*", f".*>When to {name}.<.*", f".*/{name}/SKILL.md<.*")
        ],
        "servers": ["zoo_look", "idle_look", "False"],  # It allows no further arguments.
        "the rest": ["- keeper: When to keeper.", "weigh", "Weighs it."],
        "recall": ["memory_recall", "False"],
    },
}
FOR_BOTH = {
    "instructions": ["Greet the keeper."],
    "servers": ["Looks around."],
    "recall": RECALL,
    "plugin": [".*A plugin spoke."],
}


@pytest.mark.parametrize(
    ("arm", "control", "declared"),
    [
        ("project", "none", ["instructions", "skills", "servers", "the rest"]),
        ("skills", "none", ["skills"]),
        ("mcp.json", "none", ["servers"]),
        ("CLAUDE.md", "none", ["instructions"]),
        ("CLAUDE.md+recall", "CLAUDE.md", ["recall"]),
        ("project+hook", "project", ["plugin"]),
    ],
)
def test_the_requests_differ_by_exactly_what_is_declared(ran, arm, control, declared):
    if "plugin" in declared and not takes_hooks(ran.agent):
        pytest.skip("It has no hooks.")
    own, others = (said(ran.requests[name][0]) for name in (arm, control))
    wanted = [p for each in (FOR_BOTH, ADDED[ran.agent]) for d in declared for p in each.get(d, ())]
    matched = [next((p for p in wanted if re.fullmatch(p, line)), line) for line in own - others]
    assert (sorted(matched), others - own) == (sorted(wanted), set())


def test_what_was_used_is_counted_and_what_was_not_is_zero(ran):
    skills, servers = {"skill feed": 1, "skill feed-more": 0}, {"server zoo": 1, "server idle": 0}
    assert ran.uses["skills"] == {"skills": skills}
    assert ran.uses["mcp.json"] == {"servers": servers}
    assert ran.uses["project"] == {"project": {"characters": 18} | skills | servers}
    assert ran.uses["none"] is None
    for arm, result in (("skills", "How to feed."), ("mcp.json", "offline, in the zoo, with of 0")):
        assert result in said(ran.requests[arm][-1]) - said(ran.requests[arm][0])


def test_only_an_arm_that_has_them_finds_the_files_and_git_takes_no_notice(ran):
    last = {arm: said(requests[-1]) for arm, requests in ran.requests.items()}
    files = {".claude", ".agents", ".codex", ".mcp.json", "CLAUDE.md", "AGENTS.md", "tools"}
    assert (files & last["project"], files & last["none"]) == (files, set())
    assert files & last["mcp.json"] == {"tools"}
    assert [line for lines in last.values() for line in lines if line.startswith("?? ")] == []


def test_each_server_gets_what_it_was_granted_and_the_agent_gets_neither(ran):
    results = {line for line in said(ran.requests["all"][-1]) if re.match("o(n|ff)line, ", line)}
    assert results == {
        "offline, in nowhere, with [VAULT_TOKEN] of 16",
        "online, in nowhere, with of 0",
        "offline, in nowhere, with of 0",
        "offline, in the zoo, with of 0",
    }
    assert ran.uses["all"]["servers"] == {"server vault": 1, "server web": 1, "server memory": 1}
    kept = (path for part in ("run", "cache") for path in (ran.folder / part).rglob("*"))
    stored = [path.read_bytes() for path in kept if path.is_file()]
    for secret in (SECRET, KEY):
        assert not any(secret.encode() in data for data in (*stored, str(ran.requests).encode()))
