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
from outcome_bench.base.processes import scrubbed, stop, tail, tethered
from outcome_bench.errors import InputError
from outcome_bench.models.endpoint import Endpoint

CONTEXT_TOKENS = 8192
PROMPT_CACHE_MIB = 2048


@contextmanager
def serve(gguf: Path, alias: str) -> Iterator[Endpoint]:
    key = secrets.token_hex(16)
    with scratch("llama") as home, (home / "log").open("wb") as log:
        server = subprocess.Popen(
            tethered([sys.executable, "-P", "-m", __name__, str(gguf), alias]),
            env=scrubbed(home)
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


def _main(gguf: str, alias: str) -> None:
    import psutil
    import xllamacpp

    # llama.cpp's threads spin while they wait, so one more than there are cores is ruinous.
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else psutil.cpu_count()
    threads = min(usable or 1, psutil.cpu_count(logical=False) or 1)
    params = xllamacpp.CommonParams()
    params.model.path = gguf
    params.model_alias = {alias}
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [os.environ["SERVER_KEY"]]
    params.n_ctx = CONTEXT_TOKENS
    params.cache_ram_mib = PROMPT_CACHE_MIB
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    params.ui = False
    if all(device["name"] == "CPU" for device in xllamacpp.get_device_info()):
        # It is on by default, and on a processor it slows writing by a third.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    signal.pause()


if __name__ == "__main__":
    _main(*sys.argv[1:])
