"""A new container for each trial."""

import re
import socket
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import docker

from outcome_bench.base.files import cache, scratch
from outcome_bench.errors import Fault, InputError
from outcome_bench.sandbox import images
from outcome_bench.sandbox.allowance import AGENTS, Allowance
from outcome_bench.sandbox.copies import COPY_SECONDS, SETTLE_GIT
from outcome_bench.sandbox.engine import ENGINE_ERRORS, Engine, cause, owner_labels
from outcome_bench.sandbox.inside import KEEPER, PROGRAMS, DockerSandbox, faults
from outcome_bench.sandbox.mounts import ORIGINAL, WORKSPACE, storage
from outcome_bench.sandbox.packages import Packages
from outcome_bench.sandbox.protocol import Output, SandboxSpec
from outcome_bench.sandbox.sockets import listening

_PROBE_SECONDS = 60
_SETUP_BYTES = 1 << 20
# Dates are in UTC, as a memory gives them, and not in each author's zone.
_GIT_DATES = "'log.date=iso-local' 'blame.date=iso-local'"
_UTC = {"TZ": "UTC0", "GIT_CONFIG_PARAMETERS": _GIT_DATES}
# What the shipped image sets for itself, and another needs as much.
AS_SHIPPED = _UTC | {
    "HOME": "/tmp",
    "GIT_CONFIG_PARAMETERS": f"{_GIT_DATES} 'safe.directory={WORKSPACE}'",
}


@contextmanager
def containers(
    jobs: int, lifetime: float
) -> Iterator[tuple[Callable[[Path], AbstractContextManager[DockerSandbox]], str]]:
    """What opens a container on a workspace, and the id of its image, once one is seen to work."""
    with docker_sandboxes(jobs, lifetime) as boxes:
        yield (lambda workspace: boxes.open(SandboxSpec(workspace=workspace))), boxes.version


@contextmanager
def docker_sandboxes(jobs: int, lifetime: float) -> Iterator["DockerSandboxes"]:
    """Yields once a container is seen to work."""
    # A trial holds a connection for its container's life, and others for its commands.
    with closing(Engine(connections=3 * jobs + 2)) as engine:
        list(engine.remove_orphans())
        image = engine.image()
        _probe_engine(engine, image)
        yield DockerSandboxes(engine, image, lifetime)


class DockerSandboxes:
    def __init__(self, engine: Engine, image: str, lifetime: float) -> None:
        self._engine, self._lifetime = engine, lifetime
        self._ids: dict[str, str] = {}
        self._layered: dict[tuple[str, tuple[Packages, ...], tuple[Packages, ...]], str] = {}
        self._lock = threading.Lock()
        self.version = image

    def open(self, spec: SandboxSpec) -> AbstractContextManager[DockerSandbox]:
        return container(
            self._engine,
            self.image(spec),
            spec.workspace,
            self._lifetime,
            writable=spec.writable,
            sockets=spec.sockets,
            env=(AS_SHIPPED if spec.image or spec.dockerfile else _UTC) | spec.env,
            setup=spec.setup,
            for_plugin=spec.for_plugin,
        )

    def image(self, spec: SandboxSpec) -> str:
        name = (
            images.of_dockerfile(self._engine, spec.dockerfile) if spec.dockerfile else spec.image
        )
        wanted = self._id(name), spec.layers, spec.dependencies
        if wanted not in self._layered:
            self._layered.setdefault(wanted, images.build(self._engine, *wanted))
        return self._layered[wanted]

    def is_installed(self, layers: Sequence[Packages], image: str | None = None) -> bool:
        return images.built(self._engine, self._id(image), layers) is not None

    def _id(self, name: str | None) -> str:
        """Looked up once, so that every trial gets the same image even if its name moves."""
        if name is None:
            return self.version
        with self._lock:
            if name not in self._ids:
                image = self._engine.present_image(name)
                _probe_image(self._engine, image, name)
                self._ids[name] = image
            return self._ids[name]


@contextmanager
def container(
    engine: Engine,
    image: str,
    workspace: Path,
    lifetime: float,
    *,
    writable: bool = False,
    sockets: Sequence[str] = (),
    env: Mapping[str, str] = _UTC,
    setup: str = "",
    for_plugin: Allowance | None = None,
) -> Iterator[DockerSandbox]:
    """The container ends with this block, with this process, or after `lifetime` seconds."""
    listeners: dict[str, socket.socket] = {}
    files: dict[str, Path] = {}
    with ExitStack() as stack:
        for path in sockets:
            listeners[path], files[path] = stack.enter_context(listening())
        allowance = AGENTS.plus(for_plugin)
        room = storage(workspace, writable, files, allowance) | {"pids_limit": allowance.processes}
        created = stack.enter_context(_running(engine, image, lifetime, env, room))
        box = DockerSandbox(engine, created, listeners, for_plugin)
        if writable:
            _copy_workspace(box, workspace, setup)
        yield box


@contextmanager
def _running(
    engine: Engine, image: str, lifetime: float, env: Mapping[str, str], room: Mapping[str, Any]
) -> Iterator[str]:
    api = engine.api
    host_config = api.create_host_config(
        auto_remove=True,
        cap_drop=["ALL"],
        init=True,
        network_mode="none",
        read_only=True,
        security_opt=["no-new-privileges"],
        **room,
    )
    with faults(engine), _mounting(engine):
        created: str = api.create_container(
            image,
            ["timeout", str(int(lifetime)), "cat"],  # `cat` ends when the connection below does.
            entrypoint=[],
            healthcheck={"test": ["NONE"]},
            working_dir=WORKSPACE,
            environment=dict(env),
            stdin_open=True,
            user=KEEPER,
            labels=owner_labels(),
            host_config=host_config,
            use_config_proxy=False,
        )["Id"]
    try:
        with faults(engine):
            lifeline = api.attach_socket(created, {"stdin": 1, "stream": 1})
        with closing(lifeline._response):
            with faults(engine), _mounting(engine):
                api.start(created)
            yield created
    finally:
        with suppress(*ENGINE_ERRORS):
            api.remove_container(created, force=True, v=True)


def _copy_workspace(box: DockerSandbox, workspace: Path, setup: str) -> None:
    """In one command, since each takes time."""
    script = f'cp -a {ORIGINAL}/. {WORKSPACE} || exit; ({SETTLE_GIT}) > /dev/null 2>&1; sh -ec "$1"'
    copied = box.run(["sh", "-c", script, "sh", setup], {}, COPY_SECONDS, _SETUP_BYTES)
    if copied.status:
        why = copied.text.strip()[-1000:] or "it ran out of time or memory"
        raise Fault(f"cannot {'set up' if setup else 'copy'} the workspace {workspace}: {why}")


def _probe_engine(engine: Engine, image: str) -> None:
    """An engine that does not share our files mounts an empty folder, and reports no failure."""
    try:
        looked = _probe(engine, image, f"test -e {WORKSPACE}/seen")
    except Fault as fault:
        raise InputError(
            f"The Docker engine at {engine.place} cannot run a container ({fault}). "
            "Mend that, or use --sandbox host."
        ) from None
    if looked.status:
        raise _cannot_mount(engine, "its containers do not see the files there")


def _probe_image(engine: Engine, image: str, name: str) -> None:
    """An image that lacks a program is no passing fault: every trial would meet it."""
    script = f"for p in {' '.join(PROGRAMS)}; do command -v $p > /dev/null || echo no $p; done"
    try:
        problem = ", ".join(_probe(engine, image, script).text.splitlines())
    except Fault as fault:
        problem = str(fault)
    if problem:
        raise InputError(
            f"The image {name} cannot be a sandbox ({problem}). Use one that is built for this "
            f"machine, and in which any user can run {', '.join(PROGRAMS)}."
        )


def _probe(engine: Engine, image: str, script: str) -> Output:
    with scratch("probe") as folder:
        folder.chmod(0o755)
        (folder / "seen").touch()
        with container(engine, image, folder, _PROBE_SECONDS) as box:
            return box.run(["sh", "-c", script], {}, _PROBE_SECONDS, 1000)


@contextmanager
def _mounting(engine: Engine) -> Iterator[None]:
    """A refused mount is no passing fault: every trial would meet it."""
    try:
        yield
    except docker.errors.APIError as error:
        if re.search(r"(?i)mounts denied|mount config|mount source|relabel", cause(error)):
            raise _cannot_mount(engine, cause(error)) from None
        raise


def _cannot_mount(engine: Engine, why: str) -> InputError:
    return InputError(
        f"The Docker engine at {engine.place} cannot mount {cache()}: {why}. Use an engine on this "
        "machine, set OUTCOME_BENCH_CACHE to a folder that it may share, or use --sandbox host."
    )
