"""A new container for each trial."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager

from outcome_bench.errors import Fault, InputError
from outcome_bench.sandbox import capacity, images
from outcome_bench.sandbox.allowance import AGENTS
from outcome_bench.sandbox.engine import Engine
from outcome_bench.sandbox.inside import KEEPER, PROGRAMS, DockerSandbox, faults
from outcome_bench.sandbox.mounts import ORIGINAL, WORKSPACE, storage
from outcome_bench.sandbox.packages import Packages
from outcome_bench.sandbox.protocol import Output, SandboxSpec
from outcome_bench.sandbox.volumes import Volumes

_PROBE_SECONDS = 60
_COPY_SECONDS, _COPY_BYTES = 600, 1 << 20
_CONFINED = {
    "auto_remove": True,
    "cap_drop": ["ALL"],
    "init": True,
    "read_only": True,
    "security_opt": ["no-new-privileges"],
}
# The index describes the original's files, so `git apply --index` would take each copy for edited.
SETTLE_GIT = """
export GIT_DIR=.git
git update-index -q --refresh
git config user.name Agent
git config user.email agent@example.invalid
"""
# Dates are in UTC, as a memory gives them, and not in each author's zone.
_GIT_DATES = "'log.date=iso-local' 'blame.date=iso-local'"
# Where the index cannot be refreshed, git must tell an unchanged file by its size and time alone.
_GIT_IN_A_VOLUME = "'core.checkStat=minimal' 'core.trustctime=false'"
_UTC = {"TZ": "UTC0", "GIT_CONFIG_PARAMETERS": _GIT_DATES}
# What the shipped image sets for itself, and another needs as much.
AS_SHIPPED = _UTC | {
    "HOME": "/tmp",
    "GIT_CONFIG_PARAMETERS": f"{_GIT_DATES} 'safe.directory={WORKSPACE}'",
}

_seen_to_work: set[tuple[str, str]] = set()
"""One command comes here several times, and a probe costs a container."""


@contextmanager
def docker_sandboxes(jobs: int, lifetime: float) -> Iterator["DockerSandboxes"]:
    """Yields once a container is seen to work."""
    # A trial holds connections for its container's life, for its channel and for its commands.
    with closing(Engine(connections=4 * jobs + 2)) as engine:
        list(engine.remove_orphans())
        capacity.warn_of_shortfalls(engine.facts, jobs)
        image = engine.image()
        if (probed := (engine.place, image)) not in _seen_to_work:
            _probe_engine(engine, image)
            _seen_to_work.add(probed)
        with closing(Volumes(engine, image)) as volumes:
            yield DockerSandboxes(volumes, image, lifetime)


class DockerSandboxes:
    def __init__(self, volumes: Volumes, image: str, lifetime: float) -> None:
        self._engine, self._volumes, self._lifetime = volumes.engine, volumes, lifetime
        self._ids: dict[str, str] = {}
        self._layered: dict[tuple[str, tuple[Packages, ...], tuple[Packages, ...]], str] = {}
        self._lock = threading.Lock()
        self.version = image

    def open(self, spec: SandboxSpec) -> AbstractContextManager[DockerSandbox]:
        return container(self._engine, self.image(spec), spec, self._lifetime, self._volumes)

    def image(self, spec: SandboxSpec) -> str:
        name = (
            images.of_dockerfile(self._engine, spec.dockerfile) if spec.dockerfile else spec.image
        )
        wanted = self._id(name), spec.layers, spec.dependencies
        if wanted not in self._layered:
            self._layered.setdefault(wanted, images.build(self._volumes, *wanted))
        return self._layered[wanted]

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
    engine: Engine, image: str, spec: SandboxSpec, lifetime: float, volumes: Volumes | None = None
) -> Iterator[DockerSandbox]:
    """The container ends with this block, with this process, or after `lifetime` seconds."""
    with ExitStack() as stack:
        allowance = AGENTS.plus(spec.for_plugin)
        volumes = volumes or stack.enter_context(closing(Volumes(engine, image)))
        with faults(engine):
            room = stack.enter_context(storage(volumes, spec.workspace, spec.writable, allowance))
        network = "host" if spec.network else "none"
        creation = engine.created(
            image,
            ["timeout", str(int(lifetime)), "cat"],  # `cat` ends when the connection below does.
            _CONFINED | room | {"pids_limit": allowance.processes, "network_mode": network},
            healthcheck={"test": ["NONE"]},
            working_dir=WORKSPACE,
            environment=_environment(spec),
            stdin_open=True,
            user=KEEPER,
        )
        with faults(engine):
            # It is cut last. A container that is removing itself keeps its volumes for a while.
            held = stack.enter_context(ExitStack())
            created = stack.enter_context(creation)
            lifeline = engine.api.attach_socket(created, {"stdin": 1, "stream": 1})
            held.enter_context(closing(lifeline._response))
            engine.api.start(created)
        box = DockerSandbox(engine, created, spec.for_plugin)
        if spec.sockets:
            stack.enter_context(box.listening(spec.sockets))
        if spec.writable:
            _copy_workspace(box, spec)
        yield box


def _environment(spec: SandboxSpec) -> dict[str, str]:
    env = dict(AS_SHIPPED if spec.image or spec.dockerfile else _UTC)
    if not spec.writable:
        env["GIT_CONFIG_PARAMETERS"] += f" {_GIT_IN_A_VOLUME}"
    return env | spec.env


def _copy_workspace(box: DockerSandbox, spec: SandboxSpec) -> None:
    """In one command, since each takes time."""
    script = f'cp -a {ORIGINAL}/. {WORKSPACE} || exit; ({SETTLE_GIT}) > /dev/null 2>&1; sh -ec "$1"'
    copied = box.run(["sh", "-c", script, "sh", spec.on_start], {}, _COPY_SECONDS, _COPY_BYTES)
    if copied.status:
        verb = "prepare" if spec.on_start else "copy"
        why = copied.text.strip()[-1000:] or "it ran out of time or memory"
        raise Fault(f"cannot {verb} the workspace {spec.workspace}: {why}")


def _probe_engine(engine: Engine, image: str) -> None:
    try:
        _probe(engine, image, "true")
    except Fault as fault:
        raise InputError(
            f"The Docker engine at {engine.place} cannot run a container ({fault}). "
            "Mend that, or use --sandbox host."
        ) from None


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
    with container(engine, image, SandboxSpec.empty(), _PROBE_SECONDS) as box:
        return box.run(["sh", "-c", script], {}, _PROBE_SECONDS, 1000)
