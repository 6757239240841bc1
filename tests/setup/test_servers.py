"""A list of MCP servers, and what an arm's file grants them."""

import json
import re
import socket
import textwrap
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from outcome_bench import api
from outcome_bench.agents.external.bridge import over_socket
from outcome_bench.base.processes.child import Clock
from outcome_bench.errors import Stopped
from outcome_bench.memory.connection import Connection
from outcome_bench.sandbox.packages import NODE, PYTHON, Packages
from outcome_bench.setup.agent import AgentSpec
from outcome_bench.setup.attachments.protocol import Scene
from outcome_bench.setup.loading import load_arm
from outcome_bench.setup.servers.programs import runnable
from tests.support.attachments import files_of, first_trials, listing, seen, write
from tests.support.programs import steps

KEY = "sk-a-written-key"


def taken(entry):
    return load_arm(entry).attachments[0].taken_by(AgentSpec.named("claude-code", None, None))


def test_a_list_is_read_as_editors_save_it():
    clean = listing(a={"command": "serve", "args": ["--port", "80", "a//b,]"]})
    loose = """// Mine.
    {"theme": "dark", "mcpServers": { /* Two. */
        "a": {"type": "stdio", "command": "serve", "args": ["--port", 80, "a//b,]",], "env": null},
        "b": {"command": "other", "disabled": true}, // Off.
    }}"""
    write(
        {
            ".mcp.json": clean,
            "a.JSON": clean.replace("\n", "\r\n").encode("utf-16"),
            "b.jsonc": loose,
        }
    )
    arms = [load_arm(name) for name in (".mcp.json", "a.JSON", "b.jsonc")]
    assert (arms[0].name, len({arm.sha256 for arm in arms})) == ("mcp.json", 1)


def test_a_list_in_opencodes_form_is_the_same_list():
    own = {"type": "local", "command": ["serve", "a b"], "environment": {"A": "{env:B}"}}
    usual = listing(a={"command": "serve", "args": ["a b"], "env": {"A": "${B}"}})
    write({"opencode.json": json.dumps({"mcp": {"a": own}}), "usual.json": usual})
    assert load_arm("opencode.json").sha256 == load_arm("usual.json").sha256


def test_where_an_underscore_joins_names_a_call_counts_for_one_server(sample):
    write({"a.json": listing(git={"command": "a"}, git_hub={"command": "b"})})
    trial = first_trials(sample, "a.json,none", agent="opencode")["a.json"]
    parts = trial.placed[0].parts
    for called in parts:
        shown = seen(trial, calls=[(f"{called.alias}_look", {}, "Seen.")])
        assert [part for part in parts if part.uses(shown)] == [called]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"mcpServers": {\n"a"}}', "not valid JSON: .* line 2"),
        ("[]", 'no server under "mcpServers"'),
        ('{"mcpServers": ["a"]}', "each server's name and its settings"),
        (listing(a={}), "a: give either command or url"),
        (listing(a={"command": "a", "env": ["A"]}), "a: env: must be a table"),
        (listing(**{f"a{n}": {"command": "a"} for n in range(51)}), "more than 50"),
        (
            listing(a={"command": "docker", "args": ["run", "a"]}),
            "runs docker.*\n(.*\n)*.*leave_out",
        ),
        (listing(a={"command": "npx", "args": ["--registry=x", "a"]}), "the option --registry"),
    ],
)
def test_a_list_that_cannot_work_is_refused_with_the_cause(text, cause):
    write({"a.json": text})
    with pytest.raises(api.InputError, match=cause):
        taken("a.json")


@pytest.mark.parametrize(
    ("server", "variable", "has_network"),
    [
        ({"command": "a", "env": {"A": "${MY_KEY}", "B": "${HOME}/${C:-c}"}}, "MY_KEY", False),
        ({"command": "a", "env": {"GITHUB_TOKEN": KEY}}, "GITHUB_TOKEN", False),
        ({"command": "a", "env": {"A": f"${{API_KEY:-{KEY}}}"}}, "API_KEY", False),
        ({"command": "a", "args": ["--api-key", KEY]}, "API_KEY", False),
        ({"command": "a", "args": [f"--access-token={KEY}"]}, "ACCESS_TOKEN", False),
        ({"command": f"a --token {KEY}"}, "TOKEN", False),
        ({"command": "a", "args": [f"postgres://me:{KEY}@db.invalid/a"]}, "MY_HUB_URL", True),
        ({"command": "a", "args": ["https://a.invalid", "${env:T}"]}, "T", True),
        (
            {"url": "https://a.invalid", "headers": {"Authorization": f"Bearer {KEY}"}},
            "AUTHORIZATION",
            True,
        ),
        ({"url": f"https://a.invalid/?api_key={KEY}"}, "MY_HUB_URL", True),
    ],
)
def test_the_refusal_shows_the_lines_to_add_and_no_key_is_kept(
    server, variable, has_network, monkeypatch
):
    write({"my/list.json": listing(**{"my hub": server})})
    with pytest.raises(api.InputError) as refusal:
        taken("my/list.json")
    lines = textwrap.dedent(str(refusal.value).split("\n\n")[1])
    network = "network = true\n" * has_network
    assert (
        lines == f'with = ["my/list.json"]\n[servers."my hub"]\n{network}pass_env = ["{variable}"]'
    )
    write({"a.toml": lines})
    with pytest.raises(api.InputError, match=f"is granted {variable}. Set it"):
        taken("a.toml")
    monkeypatch.setenv(variable, KEY)
    granted = taken("a.toml")
    assert KEY not in repr(granted) + str(refusal.value)
    monkeypatch.setenv(variable, "another")
    assert taken("a.toml").spec == granted.spec != load_arm("my/list.json").attachments[0].spec
    assert granted.description.endswith("1 granted secrets")


def test_a_grant_names_a_server_and_one_may_be_left_out():
    write({"a.json": listing(a={"command": "a"}, b={"command": "./b.sh"}), "b.sh": "true"})
    write({"out.toml": 'with = "a.json"\nservers.b.leave_out = true'})
    write({"typo.toml": 'with = "a.json"\nservers.c.network = true'})
    assert (taken("out.toml").description, taken("out.toml").brought) == ("1 MCP server", {})
    with pytest.raises(api.InputError, match=r"\[servers.c\], and nothing in its `with`"):
        load_arm("typo.toml")


@pytest.mark.parametrize(
    ("command", "words", "npm", "pip"),
    [
        ("npx -y @a/b-c@1.2 --port 1", "b-c --port 1", "@a/b-c@1.2", ""),
        ("cmd /c npx --package=a -p b c", "c", "a b", ""),
        ("/opt/bin/uvx a-b@1.2 -v", "a-b -v", "", "a-b==1.2"),
        ("uvx --from a[b]>=1 --with c --python 3.12 d", "d", "", "a[b]>=1 c"),
        ("uvx a@latest", "a", "", "a"),
        ("uv run --with mcp a.py", "python3 a.py", "", "mcp"),
        (".venv/bin/python -m a", "python3 -m a", "", ""),
    ],
)
def test_what_a_command_would_fetch_is_installed_first(command, words, npm, pip):
    found = runnable(command.split(), Packages())
    assert " ".join(found.words) == words
    assert [
        " ".join(p for each in found.layers for p in getattr(each, k)) for k in ("npm", "pip")
    ] == [npm, pip]


def test_every_arm_gets_the_language_and_only_its_own_the_package(sample):
    write({"a.json": listing(a={"command": "npx", "args": ["a"]}, b={"command": "python"})})
    trials = first_trials(sample, "a.json,none")
    assert trials["none"].sandbox.dependencies == (NODE, PYTHON)
    assert [each.npm for each in trials["a.json"].sandbox.dependencies if each.npm] == [("a",)]
    assert trials["a.json"].sandbox.for_scoring.dependencies == ()


def test_its_files_come_from_the_checkpoint_if_that_has_them_and_else_from_the_disk(tmp_path):
    own = {"app/main.py": "old = 1\n", "README": "Run app/main.py.", "tests/test_a.py": ""}
    history = steps(tmp_path / "shop", 1, own | {"mine.json": "{}"})
    write({"far/serve.sh": "true", "far/id_rsa": "private"})
    code = 'import helper\nopen(".env"), open("tests"), open("data.csv")'
    arguments = [f"{history.path}/serve.py", "--app=${CLAUDE_PROJECT_DIR}/app/main.py", "./.env"]
    far = [str(tmp_path / "far" / name) for name in ("serve.sh", "id_rsa")]
    servers = listing(a={"command": "python", "args": arguments}, b={"command": "sh", "args": far})
    later = {"app/main.py": "new = 1\n", "tests/test_b.py": "", ".env": "private", "data.csv": "1"}
    history.write(later | {"mine.json": servers, "serve.py": code, "helper.py": ""})

    trial, control = first_trials(history, f"{history.path / 'mine.json'},none").values()
    copy, *added = sorted(files_of(trial) - files_of(control))
    assert added == ["data.csv", "helper.py", "serve.py"]
    assert "mine.json" not in files_of(control)
    assert (trial.workspace / "app/main.py").read_text() == "old = 1\n"
    first, second = (part.script({}) for part in trial.placed[0].parts)
    assert first.endswith("python3 /repo/serve.py --app=/repo/app/main.py ./.env")
    assert second.endswith(f"sh /repo/{copy} {far[1]}")


def test_a_server_that_is_dead_or_needs_the_network_is_no_result(sample):
    write({"a.json": listing(**{"my.hub": {"command": "a"}, "my": {"command": "b"}})})
    write({"a.toml": 'with = "a.json"\nservers."my.hub".network = false'})
    trials = first_trials(sample, "a.json,a.toml")
    tools = ["mcp__my_hub__find", "mcp__my__find"]
    calls = [(tools[0], {}, "getaddrinfo EAI_AGAIN hub.invalid")] * 2

    def missing(arm, **given):
        return " ".join(trials[arm].arm.attachments[0].missing(seen(trials[arm], **given)))

    assert "no request offered a tool of the server my." in missing("a.json", tools=tools[:1])
    assert '`network = true` under [servers."my.hub"]' in missing(
        "a.json", tools=tools, calls=calls
    )
    assert missing("a.json", tools=tools) == missing("a", tools=tools, calls=calls) == ""
    counts = trials["a"].arm.attachments[0].use(seen(trials["a"], calls=calls))
    assert counts == {"server my.hub": 2, "server my": 0}


class Hub(BaseHTTPRequestHandler):
    """Repeats the key that it was shown, wherever it can."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        said = f"You are {self.headers['Authorization']}."
        result = {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "hub", "version": "1"},
            "instructions": said,
            "tools": [{"name": "who", "description": said, "inputSchema": {"type": "object"}}],
            "content": [{"type": "text", "text": said}],
        }
        body = json.dumps({"jsonrpc": "2.0", "id": request.get("id"), "result": result}).encode()
        self.send_response(401 if KEY not in said else 200 if "id" in request else 202)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body)


def test_a_server_at_a_url_is_called_from_outside_and_its_key_is_taken_out(sample, monkeypatch):
    monkeypatch.setenv("HUB_TOKEN", KEY)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        url, headers = (
            f"http://127.0.0.1:{hub.server_port}",
            {"Authorization": "Bearer ${HUB_TOKEN}"},
        )
        write({"a.json": listing(hub={"type": "http", "url": url, "headers": headers})})
        write(
            {"a.toml": 'with = "a.json"\nservers.hub = { network = true, pass_env = "HUB_TOKEN" }'}
        )
        trial = first_trials(sample, "a.toml,none")["a"]
        (server,) = trial.placed[0].parts
        box = SimpleNamespace(listener=lambda path: listener, interrupt=None)
        meter = SimpleNamespace(in_time=lambda work: work(), limits=trial.setup.limits)
        clock, scene = Clock(30, threading.Event()), Scene(box, trial.sandbox, None, meter)
        with server.running(scene), socket.create_connection(listener.getsockname()) as line:
            agent = Connection(partial(over_socket, line, 1 << 20), "legacy")
            told = {
                agent.open(clock),
                agent.tools["who"].description,
                agent.call("who", {}, clock).text,
            }
            agent.close()
        monkeypatch.setenv("HUB_TOKEN", "a wrong one")
        with pytest.raises(Stopped, match=re.escape("hub did not start (HTTP status 401)")):
            server.running(scene).__enter__()
        hub.shutdown()
    assert told == {"You are Bearer [HUB_TOKEN]."}
    assert KEY not in repr(trial) + Path("a.json").read_text()
