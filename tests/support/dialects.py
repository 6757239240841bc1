"""Replies in each of the three dialects, and one call through the adapter that speaks it."""

from contextlib import contextmanager

from outcome_bench.models.providers import open_model
from outcome_bench.records.chat import Conversation, Tool
from outcome_bench.records.design import ModelSpec
from tests.support.provider import Raw

MESSAGES, RESPONSES, CHAT = DIALECTS = ("anthropic", "openai", "openai-compatible")
ASKED = Conversation(
    system="Be brief.", question="Why?", tools=(Tool.taking("look", "Look.", {}),), seed=7
)


@contextmanager
def model_at(server, dialect, model="m", **spec):
    with open_model(ModelSpec(name=f"{dialect}/{model}", base_url=server.url, **spec)) as opened:
        yield opened[0]


def ask(server, dialect, **spec):
    with model_at(server, dialect, **spec) as model:
        return model.reply(ASKED)


def looks(dialect, prompt=100, output=10, arguments="{}", **fields):
    """A reply that calls `look`. `fields` are added to its body, or replace what is there."""
    usage = {"input_tokens": prompt, "output_tokens": output}
    if dialect == MESSAGES:
        body = {"content": [{"type": "tool_use", "id": "c1", "name": "look", "input": {}}]}
    elif dialect == RESPONSES:
        call = {"type": "function_call", "call_id": "c1", "name": "look", "arguments": arguments}
        body = {"output": [call]}
    else:
        call = {"id": "c1", "function": {"name": "look", "arguments": arguments}}
        choice = {"message": {"role": "assistant", "tool_calls": [call]}}
        body = {"choices": [choice | {"finish_reason": fields.pop("finish", "tool_calls")}]}
        usage = {"prompt_tokens": prompt, "completion_tokens": output}
    return Raw(body | {"usage": usage} | fields)


def error(status, message, headers=None, **fields):
    return Raw({"error": {"message": message, **fields}}, status, headers or {})


def cap_of(request):
    (cap,) = (value for name, value in request.items() if name.startswith("max_"))
    return cap
