"""A gateway on a socket of its own, and the makers' SDKs as its clients."""

import json
import socket
import tempfile
import threading
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import anthropic
import httpx2
import openai

from outcome_bench.gateway.server import serving
from outcome_bench.models.meter import Meter
from outcome_bench.models.providers import open_model
from outcome_bench.records.chat import Reply, ToolCall
from outcome_bench.records.design import Limits, ModelSpec
from outcome_bench.records.usage import Usage

STOP = 402
PATHS = {"messages": "/v1/messages", "responses": "/v1/responses", "chat": "/v1/chat/completions"}
SCHEMA = {"type": "object", "properties": {"at": {"type": "string"}}}
USAGE = Usage(input=100, cache_read=40, output=10)


class Looker:
    """A model that calls `look` once, and then repeats what it found."""

    def __init__(self):
        self.seen = []

    def reply(self, conversation):
        self.seen.append(conversation)
        if conversation.steps:
            return Reply(text=f"Found {conversation.steps[0].results[0].text}", usage=USAGE)
        call = ToolCall(id="call_0", name="look", arguments='{"at": "é"}')
        return Reply(text="Looking.", calls=(call,), usage=USAGE)


class Book:
    """An account without caps."""

    def __init__(self):
        self.reserved, self.settled = [], []

    def reserve(self, purpose, worst):
        self.reserved.append(worst)
        return len(self.reserved)

    def settle(self, number, actual):
        self.settled.append(actual)


@contextmanager
def served(
    model=None, hosted=None, provider="openai-compatible", account=None, spec=None, **limits
):
    """For a Model, which is translated, or for a Hosted, to which calls are relayed."""
    with ExitStack() as stack:
        settings = ModelSpec(name="script/m")
        if hosted:
            url = hosted.address if provider == "anthropic" else hosted.url
            settings = ModelSpec(
                name=f"{provider}/m", base_url=url, api_key_env="DUMMY_KEY", **spec or {}
            )
            model = stack.enter_context(open_model(settings))[0]
        account, killed = account or Book(), threading.Event()
        meter = Meter(model, settings, Limits(**limits), threading.Event(), account, "trial")
        file = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")) + "/s"  # It is short.
        listener = stack.enter_context(socket.create_server(file, family=socket.AF_UNIX))
        stack.enter_context(meter.timing())
        gateway = stack.enter_context(serving(listener, meter, stop_status=STOP, on_end=killed.set))
        http = stack.enter_context(
            httpx2.Client(
                transport=httpx2.HTTPTransport(uds=file),
                base_url="http://gateway",
                headers={"x-api-key": gateway.token},
                trust_env=False,
                timeout=30,
            )
        )
        yield SimpleNamespace(
            gateway=gateway, meter=meter, account=account, http=http, killed=killed, file=file
        )


def body(protocol="messages", text="Why?", **fields):
    said = {"input" if protocol == "responses" else "messages": [{"role": "user", "content": text}]}
    return {"model": "m", **said, **fields}


def post(trial, protocol="messages", token=None, **fields):
    headers = {"x-api-key": token} if token else {}
    return trial.http.post(PATHS[protocol], json=body(protocol, **fields), headers=headers)


def converse(trial, protocol, streamed):
    """Two turns through the makers' SDK. Gives the call's arguments, and the last text."""
    options = {"api_key": trial.gateway.token, "http_client": trial.http, "max_retries": 0}
    if protocol == "messages":
        return _messages(anthropic.Anthropic(base_url="http://gateway", **options), streamed)
    client = openai.OpenAI(base_url="http://gateway/v1", **options)
    return (_responses if protocol == "responses" else _chat)(client, streamed)


def _messages(client, streamed):
    said = [{"role": "user", "content": "Why?"}]
    tools = [{"name": "look", "input_schema": SCHEMA}]
    asked = {"model": "m", "system": "Be brief.", "tools": tools, "max_tokens": 8000}

    def ask():
        if not streamed:
            return client.messages.create(messages=said, **asked).content
        with client.messages.stream(messages=said, **asked) as stream:
            return stream.get_final_message().content

    call = (blocks := ask())[-1]
    result = {"type": "tool_result", "tool_use_id": call.id, "content": "a key"}
    said += [{"role": "assistant", "content": blocks}, {"role": "user", "content": [result]}]
    return call.input, ask()[0].text


def _responses(client, streamed):
    said = [{"role": "user", "content": "Why?"}]
    tools = [{"type": "function", "name": "look", "parameters": SCHEMA}]
    asked = {"model": "m", "instructions": "Be brief.", "tools": tools}

    def ask():
        if not streamed:
            return client.responses.create(input=said, **asked)
        with client.responses.stream(input=said, **asked) as stream:
            return stream.get_final_response()

    call = (items := ask().output)[-1]
    said += [*items, {"type": "function_call_output", "call_id": call.call_id, "output": "a key"}]
    return json.loads(call.arguments), ask().output_text


def _chat(client, streamed):
    said = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}]
    function = {"name": "look", "parameters": SCHEMA, "strict": True}
    asked = {"model": "m", "tools": [{"type": "function", "function": function}]}

    def ask():
        if not streamed:
            return client.chat.completions.create(messages=said, **asked).choices[0].message
        with client.chat.completions.stream(messages=said, **asked) as stream:
            return stream.get_final_completion().choices[0].message

    (call,) = (message := ask()).tool_calls
    said += [message, {"role": "tool", "tool_call_id": call.id, "content": "a key"}]
    return json.loads(call.function.arguments), ask().content
