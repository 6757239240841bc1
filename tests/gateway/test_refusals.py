"""What must not reach the provider costs nothing, and does not end the trial."""

import json
import socket
from contextlib import ExitStack

import pytest

from outcome_bench.gateway import connections
from tests.support.gateways import PATHS, STOP, Looker, body, converse, post, served
from tests.support.programs import Saying

URL = "https://example.invalid/fix.png"
FETCHED = {"type": "image", "source": {"type": "url", "url": URL}}
SEARCH = {"type": "web_search"}


def result(*content):
    return [{"type": "tool_result", "tool_use_id": "c", "content": content}]


FORBIDDEN = [
    ("messages", {"model": "bigger"}, "another model (bigger)"),
    ("messages", {"tools": [{"type": "web_fetch_20250910", "name": "f"}]}, "provider runs"),
    ("messages", {"mcp_servers": [{"url": URL}]}, "provider runs"),
    ("messages", {"context_management": {"edits": [{"type": "compact_1"}]}}, "provider runs"),
    ("messages", {"text": [{"type": "tool_addition", "tool": {"definition": SEARCH}}]}, "runs"),
    ("messages", {"thread": {"type": "continue"}}, "stores"),
    ("messages", {"speed": "fast"}, "another price"),
    ("messages", {"text": [FETCHED]}, "would fetch"),
    ("messages", {"text": result({"type": "document", "source": {"content": [FETCHED]}})}, "fetch"),
    ("messages", {"text": [{"type": "text", "text": 7}]}, "cannot be read"),
    ("messages", {"thinking": "much"}, "cannot be read"),
    ("responses", {"tools": [{"type": "mcp", "server_url": URL}]}, "provider runs (mcp)"),
    ("responses", {"tools": [{"type": "namespace", "name": "n", "tools": [SEARCH]}]}, "runs"),
    ("responses", {"input": [{"type": "additional_tools", "tools": [SEARCH]}]}, "runs"),
    ("responses", {"previous_response_id": "resp_1"}, "stores"),
    ("responses", {"input": [{"id": "msg_1"}]}, "stores"),
    ("responses", {"multi_agent": {"enabled": True}}, "provider runs"),
    ("responses", {"input": [{"type": "compaction_trigger"}]}, "provider runs"),
    ("responses", {"reasoning": {"mode": "pro"}}, "another price"),
    ("responses", {"background": True}, "background"),
    ("responses", {"service_tier": "priority"}, "another price"),
    ("responses", {"text": [{"type": "input_file", "file_url": URL}]}, "would fetch"),
    ("chat", {"n": 2}, "several replies"),
    ("chat", {"web_search_options": {}}, "provider runs"),
    ("chat", {"text": [{"type": "image_url", "image_url": {"url": URL}}]}, "would fetch"),
    ("chat", {"text": [{"type": "file", "file": {"file_id": "file-1"}}]}, "would fetch"),
    ("chat", {"messages": None}, "cannot be read"),
]


def test_each_is_refused_in_words_and_the_trial_goes_on(hosted):
    with served(hosted=hosted) as trial:
        for protocol, fields, words in FORBIDDEN:
            response = post(trial, protocol, **fields)
            assert (response.status_code, words in response.text) == (STOP, True), fields
            assert response.json()["error"]["message"] in trial.gateway.refused
        assert post(trial, token=trial.gateway.memory_token, model="bigger").status_code == STOP
        assert trial.http.post("/v1/files", json={}).status_code == 404
        assert (hosted.requests, trial.account.reserved) == ([], [])
        assert post(trial).status_code == 200
    assert "The agent asked for POST /v1/files, which was refused." in trial.gateway.refused
    assert (trial.gateway.ending, trial.gateway.fault) == (None, None)


def test_nothing_is_stored_or_cached_at_a_higher_price(hosted):
    marked = [{"type": "text", "text": "a", "cache_control": {"type": "ephemeral", "ttl": "1h"}}]
    with served(hosted=hosted) as trial:
        post(trial, "responses")
        post(trial, text=result(*marked), system=marked)
    assert hosted.requests[0]["store"] is False
    assert [json.dumps(hosted.requests[1]).count(each) for each in ("ephemeral", "1h")] == [2, 0]


def test_a_large_image_given_inline_passes(hosted):
    image = {"type": "image", "source": {"type": "base64", "data": "A" * 3_000_000}}
    with served(hosted=hosted) as trial:
        assert [post(trial, text=[image]).status_code for _ in range(6)] == [200] * 6


def test_another_trials_token_opens_nothing():
    with served(Looker()) as other, served(Looker()) as trial:
        for token in (other.gateway.token, other.gateway.memory_token, "é".encode()):
            assert post(trial, token=token).status_code == 401
        bearer = {"x-api-key": "", "authorization": f"Bearer {trial.gateway.token}"}
        assert trial.http.post(PATHS["chat"], json=body(), headers=bearer).status_code == 200
    assert len(trial.meter.replies) == 1


def test_probes_and_counts_are_no_turns(hosted):
    with served(hosted=hosted) as trial:
        assert trial.http.head("/").status_code == 200
        assert trial.http.get("/v1/models").json()["data"][0]["id"] == "m"
        counted = trial.http.post("/v1/messages/count_tokens", json=body()).json()
    assert counted == {"input_tokens": len(json.dumps(body())) // 4}
    assert (trial.meter.replies, trial.account.reserved, trial.gateway.refused) == ([], [], [])


@pytest.mark.parametrize("data", [b"", b"[]", b"\xff", b"[" * 100_000, b'{"model": NaN}'], ids=len)
def test_a_body_that_is_no_request_is_refused(data):
    with served(Looker()) as trial:
        assert trial.http.post(PATHS["chat"], content=data).status_code == STOP


def test_half_a_character_is_mended():
    with served(Looker()) as trial:
        trial.http.post(PATHS["chat"], content=json.dumps(body(text="cut \ud83d")))
    assert trial.gateway.was_sent("cut \ufffd")


def test_a_request_past_the_size_limit_is_refused_whether_or_not_it_says_its_length():
    large = b" " * (connections.LARGEST_REQUEST + 1)
    with served(Looker()) as trial:
        for content in (large, iter([large])):
            assert "over 32 MB" in trial.http.post(PATHS["chat"], content=content).text
        assert post(trial).status_code == 200


def test_connections_are_bounded_in_number_and_in_idle_time(monkeypatch):
    def connected():
        peer = stack.enter_context(socket.socket(socket.AF_UNIX))
        peer.connect(trial.file)
        peer.settimeout(10)
        return peer

    monkeypatch.setattr(connections, "IDLE_SECONDS", 2)
    with served(Looker()) as trial, ExitStack() as stack:
        *held, extra = (connected() for _ in range(connections.MOST_CONNECTIONS + 1))
        assert extra.recv(1) == b""
        held[0].sendall(b"HEAD / HTTP/1.1\r\nHost: g\r\n\r\n")
        assert held[0].recv(999).startswith(b"HTTP/1.1 200")
        assert [peer.recv(1) for peer in held] == [b""] * len(held)
        assert post(trial).status_code == 200


def spoiled(value):
    """Each copy of `value` that has something of a wrong type in one place."""
    yield from (None, -1.5, "x", [[]], {"x": 10**30})
    if isinstance(value, dict):
        yield from (value | {key: bad} for key in value for bad in spoiled(value[key]))
    elif isinstance(value, list):
        yield from (
            [*value[:n], bad, *value[n + 1 :]] for n, v in enumerate(value) for bad in spoiled(v)
        )


@pytest.mark.parametrize("protocol", PATHS)
def test_no_malformed_request_stops_the_run(hosted, protocol):
    with served(hosted=hosted) as trial:
        converse(trial, protocol, streamed=True)
    with served(Saying(), turns=10**6, tokens=10**9) as trial:
        sent = (trial.http.post(PATHS[protocol], json=bad) for bad in spoiled(hosted.requests[1]))
        assert {response.status_code for response in sent} == {200, STOP}
    assert len(trial.gateway.conversation("Why?").model_dump()["steps"]) == len(trial.meter.replies)
