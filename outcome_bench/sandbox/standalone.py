"""Images that other harnesses run: making one that holds a checkout, and reading from one."""

import io
import shlex
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any

from outcome_bench.base.text import decode
from outcome_bench.errors import BenchError, InputError
from outcome_bench.sandbox.copies import SETTLE_GIT
from outcome_bench.sandbox.docker import AS_SHIPPED
from outcome_bench.sandbox.engine import ENGINE_ERRORS, Engine, owner_labels
from outcome_bench.sandbox.mounts import AGENT_ID, ORIGINAL, WORKSPACE, read_only
from outcome_bench.sandbox.protocol import SandboxSpec

_SECONDS = 1800


def variables(own: Mapping[str, str]) -> dict[str, str]:
    """Those that a sandbox has."""
    return AS_SHIPPED | dict(own)


def build(base: str, spec: SandboxSpec, name: str, alias: str) -> str:
    """`base`, as a sandbox of `spec` is once it is set up. `alias` is a link to the checkout."""
    script = f"""mkdir -p {WORKSPACE} && cp -a {ORIGINAL}/. {WORKSPACE} && cd {WORKSPACE}
ln -s {WORKSPACE} {alias}
git config --system --add safe.directory {WORKSPACE}
({SETTLE_GIT}) || true
sh -ec {shlex.quote(spec.setup)}
find {WORKSPACE} /tmp/ -mindepth 1 -exec chown -h {AGENT_ID}:{AGENT_ID} {{}} +
chown {AGENT_ID}:{AGENT_ID} {WORKSPACE}"""
    mounts, env = read_only({ORIGINAL: spec.workspace}), variables(spec.env)
    with closing(Engine()) as engine, _ran(engine, base, name, script, env, mounts) as container:
        settings = {
            "User": "0:0",
            "Cmd": ["sh"],
            "WorkingDir": WORKSPACE,
            "Labels": dict.fromkeys(owner_labels(), ""),
        }
        repository, _, tag = name.partition(":")
        engine.api.commit(container, repository, tag, conf=settings)
    return name


def output(engine: Engine, image: str, name: str, script: str) -> bytes:
    """What a script prints in the image as it is, which a sandbox's mounts would partly hide."""
    saved = f"export HOME=$(mktemp -d); (set -e\n{script}\n) > /output || {{ tail -n 1 /output; false; }}"
    with _ran(engine, image, name, saved, {}, {}) as container:
        chunks, _ = engine.api.get_archive(container, "/output")
        with tarfile.open(fileobj=io.BytesIO(b"".join(chunks))) as archive:
            file = archive.extractfile("output")
            return file.read() if file else b""


@contextmanager
def _ran(
    engine: Engine,
    image: str,
    name: str,
    script: str,
    env: Mapping[str, str],
    mounts: Mapping[str, Any],
) -> Iterator[str]:
    """A container that has run `script` as root, without a network."""
    api = engine.api
    with engine.failing_as(BenchError, "Docker failed: {}."):
        container = api.create_container(
            image,
            ["timeout", str(_SECONDS), "sh", "-ec", script],
            entrypoint=[],
            user="0:0",
            environment=dict(env),
            labels=owner_labels(),
            use_config_proxy=False,
            host_config=api.create_host_config(network_mode="none", **mounts),
        )["Id"]
        try:
            api.start(container)
            if api.wait(container)["StatusCode"]:
                said = " ".join(decode(api.logs(container, tail=5)).split())
                raise InputError(f"The image {name} cannot be used: {said.rstrip('.')}.")
            yield container
        finally:
            with suppress(*ENGINE_ERRORS):
                api.remove_container(container, force=True, v=True)
