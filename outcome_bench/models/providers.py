"""From PROVIDER/NAME to a running model, and which key may go to which address."""

import importlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

from outcome_bench.base.files import file_sha256
from outcome_bench.errors import InputError, unknown
from outcome_bench.models import llama, weights
from outcome_bench.models.endpoint import Endpoint
from outcome_bench.models.protocol import Model
from outcome_bench.records import ModelSpec
from outcome_bench.records.providers import PROVIDERS

_NO_KEY = "no-key-given"


def check(spec: ModelSpec) -> None:
    """Refuse settings that cannot work, before anything slow has started."""
    name = spec.name.partition("/")[2]
    if spec.provider not in PROVIDERS or not name:
        raise unknown("model", spec.name, [f"{each}/NAME" for each in PROVIDERS])
    if spec.traits.runs_weights:
        weights.check_name(name)
        if spec.base_url or spec.effort:
            raise InputError(
                f"A {spec.provider}/ model takes no --base-url or --effort. Leave them out."
            )
    elif not (spec.base_url or spec.traits.address):
        raise InputError(f"{spec.name} needs --base-url, such as http://127.0.0.1:8000/v1.")
    if spec.temperature is not None and not spec.traits.takes_temperature:
        raise InputError(f"{spec.provider.title()}'s models take no --temperature. Leave it out.")
    if spec.base_url:
        url = urlsplit(spec.base_url)
        if url.scheme not in ("http", "https") or not url.hostname or url.username or url.query:
            raise InputError(
                "--base-url must be a plain http(s) address. Give a key by --api-key-env."
            )


def api_key(spec: ModelSpec) -> str:
    """A provider's usual variable is read only for its usual address."""
    variable = spec.api_key_env or (None if spec.base_url else spec.traits.key_variable)
    if not variable:
        return _NO_KEY
    if not (key := os.environ.get(variable, "").strip()):
        raise InputError(
            f"{spec.name} needs a key. Set {variable}, or name another variable with --api-key-env."
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has. Set it again.")
    return key


@contextmanager
def open_model(spec: ModelSpec) -> Iterator[tuple[Model, str]]:
    """The model, and its exact version as far as that is known before the first call."""
    provider, name = spec.traits, spec.name.partition("/")[2]
    adapter = provider.adapter
    with ExitStack() as stack:
        if provider.runs_weights:
            gguf, known = weights.gguf_path(name), weights.checkpoint(name)
            alias = name.rpartition("/")[2]
            template = known.template if known else None
            endpoint = stack.enter_context(llama.serve(gguf, alias, spec.context_tokens, template))
            if spec.context_tokens:
                llama.require_tool_calls_and_context(endpoint, spec.context_tokens)
            else:
                adapter = "prompted.PromptedModel"
            version = f"{alias} sha256:{file_sha256(gguf)}"
        else:
            endpoint = Endpoint(
                name,
                spec.base_url or provider.address or "",
                api_key(spec),
                may_cut_prompts=provider.may_cut_prompts or bool(spec.base_url),
            )
            version = spec.name
        module, kind = adapter.split(".")
        opened = getattr(importlib.import_module(f"{__package__}.{module}"), kind).opened
        yield stack.enter_context(opened(endpoint, spec)), version
