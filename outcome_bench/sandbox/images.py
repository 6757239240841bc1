"""Installs programs on top of an image, once.

A layer is a container that is run and then committed. A Dockerfile would keep its arguments in the
image's history and its copied files in the build cache, whereas a volume is no part of a commit.
"""

import io
import json
import logging
import shlex
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import docker
from filelock import FileLock

from outcome_bench.base.files import cache, scratch
from outcome_bench.base.record import digest
from outcome_bench.base.text import decode
from outcome_bench.errors import BenchError, Stopped
from outcome_bench.sandbox.engine import ENGINE_ERRORS, Engine, cause
from outcome_bench.sandbox.packages import NODE, PYTHON, Packages, installers
from outcome_bench.sandbox.protocol import InstallFailed
from outcome_bench.sandbox.registries import lend
from outcome_bench.sandbox.volumes import Folder, Volumes

log = logging.getLogger(__name__)

REPOSITORY = "outcome-bench-layer"

_PATIENCE_SECONDS = 3000
_LOG_LINES = 20
_DEPENDENCIES = "outcome-bench.dependencies"
_LENT = "/run/outcome-bench"
_START = f"""set -e
umask 022
. {_LENT}/settings
export HOME=$(mktemp -d) DEBIAN_FRONTEND=noninteractive
export TMPDIR=$HOME
chmod 755 "$HOME"
cd "$HOME"
apt_install() {{
    apt-get update -qq
    apt-get install -qq --yes --no-install-recommends "$@"
    rm -f /var/cache/apt/archives/*.deb
}}
mkdir -p "$INSTALL/bin" /usr/local/bin
"""
_END = """cd /
rm -rf "$HOME" /var/lib/apt/lists/* /var/cache/apt/archives/*.deb /var/cache/apt/*.bin"""
# Only what was asked for goes on the PATH: not the environment's `python`, nor a dependency's.
_LINK_PIP_PROGRAMS = """
import importlib.metadata, json, pathlib, sys
for item in json.load(open("report.json"))["install"]:
    for file in importlib.metadata.files(item["metadata"]["name"]) if item["requested"] else ():
        if (program := file.locate().resolve()).parent == pathlib.Path(sys.prefix, "bin"):
            link = pathlib.Path("/usr/local/bin", program.name)
            link.unlink(missing_ok=True)
            link.symlink_to(program)
"""
_TITLES = {NODE: "Node.js", PYTHON: "Python"}


def built(engine: Engine, image: str, layers: Sequence[Packages]) -> str | None:
    """The id of `image` with `layers` on top, or None if some are still to be installed."""
    for layer in _with_installers(layers):
        if not (found := engine.image_named(_name(image, layer))):
            return None
        image = found
    return image


def build(
    volumes: Volumes, image: str, layers: Sequence[Packages], dependencies: Sequence[Packages] = ()
) -> str:
    """The id of `image` with the others on top. Those that are missing are installed."""
    lasting = set(_with_installers(layers))
    for layer in _with_installers([*layers, *dependencies]):
        name = _name(image, layer)
        mark = "" if layer in lasting else _mark_of_this_cache()
        with _lock(name):
            image = volumes.engine.image_named(name) or _install(volumes, image, layer, name, mark)
    return image


def of_dockerfile(engine: Engine, text: str) -> str:
    """The name of the image that a Dockerfile makes. The text names it, so it can COPY no file."""
    name, title = f"{REPOSITORY}:{digest(text)[:16]}", "the corpus's Dockerfile"
    with _lock(name):
        if not engine.image_named(name):
            log.info("Building %s. This happens once.", title)
            try:
                building = engine.api.build(
                    fileobj=io.BytesIO(text.encode()),
                    tag=name,
                    labels={_DEPENDENCIES: _mark_of_this_cache()},
                    network_mode="host",
                    rm=True,
                    forcerm=True,
                    decode=True,
                )
                steps = list(building)
            except ENGINE_ERRORS as error:
                engine.check_alive()
                steps = [{"error": cause(error)}]
            if any("error" in step for step in steps):
                said = "".join(step.get("stream") or step.get("error", "") for step in steps)
                raise InstallFailed(title, _ending(said))
    return name


def remove_dependencies(engine: Engine) -> Iterator[str]:
    """Remove the images of projects' dependencies that are not in use, and yield their names."""
    with engine.failing_as(Stopped, "Docker did not list its images: {}."):
        found = engine.api.images(filters={"label": f"{_DEPENDENCIES}={_mark_of_this_cache()}"})
        for image in sorted(found, key=lambda image: -image["Created"]):
            for name in image["RepoTags"] or ():
                with suppress(docker.errors.APIError):
                    engine.api.remove_image(name)
                    yield name


def _mark_of_this_cache() -> str:
    """Several users may share an engine, and each cleans only what they built."""
    return digest(str(cache()))[:12]


def _with_installers(layers: Sequence[Packages]) -> Iterator[Packages]:
    """npm and pip come in layers of their own, which all that need them share."""
    wanted = (each for layer in layers for each in (*installers([layer]), layer))
    return (layer for layer in dict.fromkeys(wanted) if layer != Packages())


def _name(parent: str, layer: Packages) -> str:
    return f"{REPOSITORY}:{digest(parent, layer.sha256, _script(layer))[:16]}"


def _lock(name: str) -> FileLock:
    return FileLock(cache("installs") / f"layer-{name.partition(':')[2]}.lock")


def _script(layer: Packages) -> str:
    lines = [f"export INSTALL={layer.folder}", _START]
    if layer.apt:
        lines.append(f"apt_install -- {shlex.join(layer.apt)}")
    if layer.npm:
        lines += [
            'npm install --global --prefix "$INSTALL" --cache "$HOME/npm" --no-audit --no-fund '
            f"-- {shlex.join(layer.npm)}",
            'find "$INSTALL/bin" -mindepth 1 -exec ln -sf {} /usr/local/bin/ ";"',
        ]
    if layer.pip:
        lines += [
            'python3 -m venv "$INSTALL"',
            '"$INSTALL/bin/pip" install --no-cache-dir --disable-pip-version-check --no-input '
            f"--report report.json --constraint {_LENT}/constraints -- {shlex.join(layer.pip)}",
            f'"$INSTALL/bin/python" -c {shlex.quote(_LINK_PIP_PROGRAMS)}',
        ]
    for number, (path, text) in enumerate(sorted(layer.files.items())):
        mode = 755 if text.startswith("#!") else 644
        lines.append(f"install -D -m {mode} {_LENT}/file-{number} {shlex.quote(path)}")
    lines += [f"(eval {shlex.quote(command)})" for command in layer.run]
    return "\n".join([*lines, _END])


def _install(volumes: Volumes, parent: str, layer: Packages, name: str, mark: str) -> str:
    title, engine = _TITLES.get(layer, layer.title), volumes.engine
    if mark:  # Another commit of the project may need other versions.
        log.info("Installing %s, as %s. This happens once for each set of versions.", title, name)
    else:
        log.info("Installing %s. This happens once.", title)
    failure = f"Docker could not install {title}: ".replace("{", "{{").replace("}", "}}") + "{}."
    with engine.failing_as(BenchError, failure), ExitStack() as stack:
        folder = stack.enter_context(scratch("layer"))
        shown = [
            stack.enter_context(volumes.showing(Folder.at(path), at))
            for at, path in _write_inputs(folder, layer).items()
        ]
        before = engine.api.inspect_image(parent)["Config"] or {}  # type: ignore[no-untyped-call]
        # One stream, as the engine keeps no order between two.
        command = ["sh", "-c", f"exec timeout {_PATIENCE_SECONDS} sh {_LENT}/install 2>&1"]
        host = {"init": True, "network_mode": "host", "volumes_from": shown}
        with engine.created(parent, command, host, user="0:0") as container:
            if (ending := _run(engine, container)) is not None:
                raise InstallFailed(title, ending)
            changes = [
                f"USER {before.get('User') or '0:0'}",
                f"CMD {json.dumps(before.get('Cmd') or ['sh'])}",
                f'LABEL {_DEPENDENCIES}="{mark}"',
            ]
            return engine.commit(container, name, changes, title)


def _write_inputs(folder: Path, layer: Packages) -> dict[str, Path]:
    """Returns the folders that the installation reads, by their places inside."""
    (folder / "install").write_bytes(_script(layer).encode())
    (folder / "constraints").write_bytes(layer.constraints.encode())
    for number, (_, text) in enumerate(sorted(layer.files.items())):
        (folder / f"file-{number}").write_bytes(text.encode())
    packages = lend(folder, _LENT)  # They can be large, and are of no use to apt and npm.
    return {_LENT: folder} | (packages if layer.pip or layer.run else {})


def _run(engine: Engine, container: str) -> str | None:
    """The end of the container's output if it fails."""
    output: Any = engine.api.attach(container, stream=True)
    with closing(output._response), closing(output):
        engine.api.start(container)
        last = deque(output, maxlen=_LOG_LINES)
    if not engine.api.wait(container)["StatusCode"]:
        return None
    return _ending(decode(b"".join(last)))


def _ending(output: str) -> str:
    lines = output.strip().splitlines()[-_LOG_LINES:]
    return "\n".join(f"    {line[:300]}" for line in lines)
