"""Each provider of models, and its traits. Code asks for a trait, never for a provider's name."""

import math
from typing import Literal, NamedTuple

Protocol = Literal["messages", "responses", "chat"]
"""Anthropic's Messages, OpenAI's Responses, and Chat Completions."""
PROTOCOLS: tuple[Protocol, ...] = ("messages", "responses", "chat")


class Provider(NamedTuple):
    adapter: str = ""
    """MODULE.CLASS in `outcome_bench.models`. Each SDK takes a second to import, so only one is."""
    address: str | None = None
    key_variable: str | None = None
    costs_money: bool = True
    has_listed_prices: bool = False
    """Whether genai-prices knows it by this name."""
    bills_cache_writes: bool = False
    """Whether, for every model, all that is read from its cache was once billed as a write."""
    cache_seconds: float = math.inf
    """How long its cache keeps a prompt that nobody reads, where that is a fixed time."""
    service_tier: str | None = None
    """The one with the usual price, where an account may have a dearer one as its default."""
    takes_temperature: bool = True
    may_cut_prompts: bool = False
    """At its usual address. Any server may be behind a --base-url."""
    is_script: bool = False
    """Its models are the suite's scripts."""
    runs_weights: bool = False
    """We start the server, and a model's name may be the path of a file."""
    needs_small_limits: bool = False
    needs_whole_machine: bool = False
    """It answers one call at a time, and uses every core."""
    speaks: tuple[Protocol, ...] = PROTOCOLS
    """What an agent may speak to its models, through the gateway."""


PROVIDERS = {
    "local": Provider(
        "openai.ChatModel",
        costs_money=False,
        runs_weights=True,
        needs_small_limits=True,
        needs_whole_machine=True,
        # Of a request to Responses, llama.cpp drops the tools in a namespace, such as a memory's.
        speaks=("chat", "messages"),
    ),
    "openai": Provider(
        "openai.ResponsesModel",
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        has_listed_prices=True,
        service_tier="default",
        speaks=("responses", "chat"),
    ),
    "anthropic": Provider(
        "anthropic.MessagesModel",
        "https://api.anthropic.com",
        "ANTHROPIC_API_KEY",
        has_listed_prices=True,
        bills_cache_writes=True,
        cache_seconds=300,
        takes_temperature=False,
        speaks=("messages",),
    ),
    "ollama": Provider(
        "openai.ChatModel", "http://127.0.0.1:11434/v1", costs_money=False, may_cut_prompts=True
    ),
    "openai-compatible": Provider("openai.ChatModel"),
    "script": Provider(costs_money=False, is_script=True),
}

DEFAULT_MODEL = "local/SmolLM2-1.7B-Instruct"
TINY_MODELS = ("SmolLM2", "SmolLM3")
"""Whoever serves one of these, a report says that it only shows the method."""


def traits_of(model: str) -> Provider:
    """Of a model named PROVIDER/NAME. An unknown provider is taken to cost money."""
    return PROVIDERS.get(model.partition("/")[0], Provider())


def without_path(model: str) -> str:
    """A model's name as it may be published: of a file, without its folder."""
    if not traits_of(model).runs_weights:
        return model
    return f"{model.partition('/')[0]}/{model.rpartition('/')[2]}"
