"""Images that other harnesses run: making one that holds a checkout, and reading from one."""

import io
import shlex
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from outcome_bench.base.text import decode
from outcome_bench.errors import BenchError, InputError
from outcome_bench.sandbox.docker import AS_SHIPPED, SETTLE_GIT
from outcome_bench.sandbox.engine import Engine
from outcome_bench.sandbox.mounts import AGENT_ID, ORIGINAL, WORKSPACE
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.sandbox.volumes import Folder, Volumes

_SECONDS = 1800


def build(base: str, spec: SandboxSpec, name: str, alias: str) -> str:
    """`base`, as a sandbox of `spec` is once it has started. `alias` is a link to the checkout."""
    script = f"""mkdir -p {WORKSPACE} && cp -a {ORIGINAL}/. {WORKSPACE} && cd {WORKSPACE}
ln -s {WORKSPACE} {alias}
git config --system --add safe.directory {WORKSPACE}
({SETTLE_GIT}) || true
sh -ec {shlex.quote(spec.on_start)}
find {WORKSPACE} /tmp/ -mindepth 1 -exec chown -h {AGENT_ID}:{AGENT_ID} {{}} +
chown {AGENT_ID}:{AGENT_ID} {WORKSPACE}"""
    with closing(Engine()) as engine, _ran(engine, base, name, script, spec) as container:
        engine.commit(container, name, ["USER 0:0", 'CMD ["sh"]', f"WORKDIR {WORKSPACE}"])
    return name


def output(engine: Engine, image: str, name: str, script: str) -> bytes:
    """What a script prints in the image as it is, which a sandbox's mounts would partly hide."""
    saved = f"export HOME=$(mktemp -d); (set -e\n{script}\n) > /output || {{ tail -n 1 /output; false; }}"
    with _ran(engine, image, name, saved) as container:
        chunks, _ = engine.api.get_archive(container, "/output")
        with tarfile.open(fileobj=io.BytesIO(b"".join(chunks))) as archive:
            file = archive.extractfile("output")
            return file.read() if file else b""


@contextmanager
def _ran(
    engine: Engine, image: str, name: str, script: str, spec: SandboxSpec | None = None
) -> Iterator[str]:
    """A container that has run `script` as root, without a network."""
    command, api = ["timeout", str(_SECONDS), "sh", "-ec", script], engine.api
    host: dict[str, object] = {"network_mode": "none"}
    env = AS_SHIPPED | spec.env if spec else {}
    with engine.failing_as(BenchError, "Docker failed: {}."), ExitStack() as stack:
        if spec:
            volumes = stack.enter_context(closing(Volumes(engine, engine.image())))
            shown = volumes.showing(Folder.at(spec.workspace), ORIGINAL)
            host["volumes_from"] = [stack.enter_context(shown)]
        container = stack.enter_context(
            engine.created(image, command, host, user="0:0", environment=env)
        )
        api.start(container)
        if api.wait(container)["StatusCode"]:
            said = " ".join(decode(api.logs(container, tail=5)).split())
            raise InputError(f"The image {name} cannot be used: {said.rstrip('.')}.")
        yield container
