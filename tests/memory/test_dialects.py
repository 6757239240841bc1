"""MCP servers of every age and transport, and all that their replies may hold."""

import json
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from outcome_bench.memory.protocol import MemoryFailure
from tests.support.arms import EPISODE, bare_arm, opened, scripted_arm

WEB_SERVER = """
import sys, anyio
from mcp.server.mcpserver import MCPServer
server = MCPServer("web")
@server.tool()
async def find(query: str) -> str:
    await anyio.sleep(600 if query == "hang" else 0)
    return "x" * 2_000_000 if query == "much" else query
server.run(sys.argv[1], host="127.0.0.1", port=int(sys.argv[2]))
"""


def text(said):
    return {"type": "text", "text": said}


@pytest.mark.parametrize("mode", ["old", "new"])
def test_a_server_may_know_only_the_handshake_or_only_discovery(mode):
    with opened(bare_arm(mode)) as memory:
        assert memory.ingest(EPISODE) == (True, 70)
        assert memory.push("Add") == EPISODE.text


def test_every_kind_of_content_is_shown_or_announced_and_nothing_is_said_twice():
    note = {"uri": "memo://1", "mimeType": "text/plain"}
    replies = {
        "embedded": ([{"type": "resource", "resource": note | {"text": "a"}}], None),
        "encoded": ([{"type": "resource", "resource": note | {"blob": "YQ=="}}], None),
        "link": ([{"type": "resource_link", "name": "n", "description": "Why", **note}], None),
        "image": ([text("a"), {"type": "image", "mimeType": "image/png", "data": ""}], None),
        "unknown": ([{"type": "video"}], None),
        "summary": ([text("1 hit")], {"hits": ["é"]}),
        "twice": ([text('["a\\n\\u00e9", true]')], {"hits": ["a\né", True]}),
        "wrapped": ([text("a"), text("b")], {"result": ["a", "b"]}),
        "half a character": ([text("a\ud83d")], None),
    }
    results = {name: {"content": c, "structuredContent": s} for name, (c, s) in replies.items()}
    results["bare"] = {"structuredContent": {"a": 1}}
    with opened(scripted_arm(results=results, settings="call_seconds = 5")) as memory:
        assert {query: memory.push(query) for query in results} == {
            "embedded": "[memo://1]\na",
            "encoded": "[memo://1]\na",
            "link": "[link: n, memo://1] Why",
            "image": "a\n[not shown: image, image/png]",
            "unknown": "[not shown: video]",
            "summary": '1 hit\n{"hits": ["é"]}',
            "twice": '["a\\n\\u00e9", true]',
            "wrapped": "a\nb",
            "half a character": "a\ufffd",
            "bare": '{"a": 1}',
        }


@pytest.mark.parametrize(("data", "stored"), [({"is": "saved"}, True), ({"saved": False}, False)])
def test_an_arms_paths_and_patterns_reach_into_structured_content(data, stored):
    results = {
        "q": {"content": [text("2 hits")], "structuredContent": {"found": ["a", "b"]}},
        "save": {"content": [text("Done.")], "structuredContent": data},
    }
    with opened(scripted_arm(results=results, search=', hits = ["found"]')) as memory:
        assert (memory.push("q"), memory.ingest(EPISODE).stored) == ("a\nb", stored)


def test_defaults_have_their_placeholders_filled_in_and_the_agents_arguments_do_not():
    with opened(bare_arm(tables='defaults.find.at = ["{state}/notes"]')) as memory:
        _, arguments = json.loads(memory.call("find", {"query": "echo", "own": "{state}"}))
        assert arguments == {"query": "echo", "own": "{state}", "at": [memory.push("where")]}


@contextmanager
def serving(transport):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-c", WEB_SERVER, transport, str(port)]
    with subprocess.Popen(command, env={}, stderr=subprocess.PIPE) as server:
        try:
            next(line for line in server.stderr if b"running on" in line)
            yield port
        finally:
            server.kill()


def web_arm(url):
    Path("web.toml").write_text(
        f"""call_seconds = 3
        [mcp]
        url = "{url}"
        tools = ["find"]
        ingest = {{ tool = "find", stored = "." }}
        search = {{ tool = "find", arguments.query = "{{topic}}" }}"""
    )
    return "web.toml"


@pytest.mark.parametrize(("transport", "path"), [("sse", "sse"), ("streamable-http", "mcp")])
def test_a_url_may_speak_either_protocol_and_loopback_takes_no_proxy(transport, path, monkeypatch):
    with serving(transport) as port, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        with opened(web_arm(f"http://localhost:{port}/{path}")) as memory:
            assert len(memory.push("much")) == 2_000_000
            with pytest.raises(MemoryFailure, match="no answer in time"):
                memory.push("hang")
            assert memory.push("again") == "again"
        wrong = web_arm(f"http://127.0.0.1:{port}/wrong")
        with pytest.raises(MemoryFailure, match=r"404.*Check the url"), opened(wrong):
            pass
