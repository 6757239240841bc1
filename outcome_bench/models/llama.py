"""llama.cpp's server on loopback, in a child process so that its crash is not ours."""

import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from outcome_bench.base.files import scratch
from outcome_bench.base.processes import scrubbed, stop, tail, tethered, usable_cores
from outcome_bench.errors import InputError
from outcome_bench.models.endpoint import Endpoint

CONTEXT_TOKENS = 8192
PROMPT_CACHE_MIB = 2048
_SHARING_CORES = {"OMP_WAIT_POLICY": "PASSIVE", "GOMP_SPINCOUNT": "1000"}
"""A thread that waits for another spins about as long as waking it would take, and then sleeps.
Left to itself it spins 300 times as long, which keeps the other from the only free core."""


@contextmanager
def serve(
    gguf: Path, alias: str, context: int | None = None, template: Path | None = None
) -> Iterator[Endpoint]:
    """`template` replaces the chat template in the file."""
    key = secrets.token_hex(16)
    arguments = map(str, (gguf, alias, context or CONTEXT_TOKENS, template or ""))
    with scratch("llama") as home, (home / "log").open("wb") as log:
        server = subprocess.Popen(
            tethered([sys.executable, "-P", "-m", __name__, *arguments]),
            env=scrubbed(home)
            | _SHARING_CORES
            | {"SERVER_KEY": key, "PYTHONPATH": os.environ.get("PYTHONPATH", "")},
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        )
        assert server.stdout
        try:
            address = next((line for line in server.stdout if line.startswith(b"http")), None)
            if address is None:
                said = " ".join(tail(home / "log", 2).split())
                raise InputError(f"llama.cpp cannot load {gguf}. Is it a GGUF model? {said}")
            yield Endpoint(alias, f"{address.decode().strip()}/v1", key)
        finally:
            stop(server)
            server.stdout.close()


def require_tool_calls_and_context(server: Endpoint, context: int) -> None:
    """What a GGUF file can do is known only once it is loaded."""
    import httpx2

    address = f"{server.base_url.removesuffix('/v1')}/props"
    headers = {"authorization": f"Bearer {server.api_key}"}
    found = httpx2.get(address, headers=headers, trust_env=False, timeout=None).json()
    if not found["chat_template_caps"]["supports_tool_calls"]:
        raise InputError(
            f"The chat template of {server.model} has no tool calls, which an agent that is a "
            "program needs. Give --model another, such as local/SmolLM3-3B."
        )
    if (most := found["default_generation_settings"]["n_ctx"]) < context:
        raise InputError(
            f"{server.model} has a context of {most:,} tokens, and this run asks for {context:,}. "
            f"Give --context-tokens {most}."
        )


def _main(gguf: str, alias: str, context: str, template: str) -> None:
    import psutil
    import xllamacpp

    # Each step waits for the slowest thread, so one more than there are cores is ruinous.
    threads = min(usable_cores(), psutil.cpu_count(logical=False) or 1)
    params = xllamacpp.CommonParams()
    params.model.path = gguf
    params.model_alias = {alias}
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [os.environ["SERVER_KEY"]]
    params.n_ctx = int(context)
    if template:
        params.chat_template = Path(template).read_text(encoding="utf-8")
    params.cache_ram_mib = PROMPT_CACHE_MIB
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    # A call that was hung up on runs to the end of its batch, in the next trial's time.
    params.n_batch = params.n_ubatch
    params.ui = False
    if all(device["name"] == "CPU" for device in xllamacpp.get_device_info()):
        # It is on by default, and on a processor it slows writing by a third.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    signal.pause()


if __name__ == "__main__":
    _main(*sys.argv[1:])
