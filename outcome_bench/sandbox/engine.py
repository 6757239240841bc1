"""The Docker engine: reaching it, building our image on it, and removing what we left there."""

import logging
import os
import socket
import ssl
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from http import HTTPStatus
from typing import Any, Literal, NamedTuple

import docker
import psutil
import urllib3

from outcome_bench.base.catalog import shipped
from outcome_bench.base.files import file_sha256
from outcome_bench.errors import BenchError, InputError, Stopped
from outcome_bench.sandbox.address import find_address
from outcome_bench.sandbox.dialing import PATIENCE_SECONDS, Client, SshFailed

log = logging.getLogger(__name__)

ENGINE_ERRORS = (
    docker.errors.DockerException,
    docker.errors.StreamParseError,
    urllib3.exceptions.HTTPError,
    OSError,
)
_RELEASE_SECONDS = 5
_OWNER = "outcome-bench.owner"


def image_tag() -> str:
    """Named by its recipe, so that a changed recipe is built anew."""
    return f"outcome-bench-sandbox:{file_sha256(shipped('containers') / 'Dockerfile')[:12]}"


class NoEngine(InputError):
    """There is no socket, as on a machine without Docker. The argument says where there is none."""

    def __str__(self) -> str:
        return f"No Docker engine answers. {self.args[0]} Start one, or use --sandbox host."


class Choice(NamedTuple):
    sandbox: Literal["docker", "host"]
    notice: str


def choose_sandbox(*, required: bool) -> Choice:
    """Docker, or the host if there is no engine and none is `required`. Raises any other cause."""
    try:
        Engine().close()
    except NoEngine as absent:
        if required:
            raise
        return Choice("host", f"Sandbox: host, as no Docker engine answers. {absent.args[0]}")
    return Choice("docker", "Sandbox: docker.")


class Facts(NamedTuple):
    """What an engine says of itself, and of its machine, which on a Mac is a virtual one."""

    product: str
    machine: str
    architecture: str
    """As images name it, such as amd64 or arm64."""
    memory: int
    cores: int
    limits_memory: bool
    """A rootless engine cannot, unless it is handed a cgroup."""


class Engine:
    def __init__(self, connections: int = 10) -> None:
        """Raises InputError, with the cause, if the engine cannot be used."""
        self.address = find_address()
        self.place = str(self.address)
        try:
            self.api = Client(self.address, connections)
        except (*ENGINE_ERRORS, ValueError) as error:
            raise self._unusable(error) from None
        self.api.timeout = 3600

    def _unusable(self, error: Exception) -> InputError:
        root, tls = _root(error), self.address.tls
        if isinstance(root, FileNotFoundError):
            return NoEngine(f"There is no socket at {self.place}.")
        if isinstance(root, SshFailed):
            remedy = "See that ssh can run `docker version` there without asking you anything"
        elif tls and isinstance(root, ssl.SSLError | urllib3.exceptions.SSLError):
            remedy = f"Check ca.pem, cert.pem and key.pem in {tls.folder}"
        elif isinstance(root, PermissionError):
            remedy = "Get access to its socket, usually by joining the group `docker`"
        elif "HTTPS" in cause(error):
            remedy = "Set DOCKER_TLS_VERIFY=1, and DOCKER_CERT_PATH to the folder of its keys"
        elif isinstance(root, ConnectionError | TimeoutError):
            remedy = "Start or restart it"
        else:
            remedy = "Check the engine and its address"
        return InputError(
            f"The Docker engine at {self.place} cannot be used: {cause(error)}. "
            f"{remedy}, or use --sandbox host."
        )

    @classmethod
    def find(cls, connections: int = 10) -> "Engine | None":
        """For work that can do without an engine, whatever the cause."""
        try:
            return cls(connections)
        except InputError:
            return None

    def close(self) -> None:
        self.api.close()

    def check_alive(self) -> None:
        """Raises Stopped if the engine has gone."""
        try:
            ping = self.api.get(f"{self.api.base_url}/_ping", timeout=PATIENCE_SECONDS)
            ping.raise_for_status()
        except ENGINE_ERRORS as error:
            raise Stopped(
                f"The Docker engine at {self.place} has stopped answering: {cause(error)}. "
                "Start it again, then repeat the command."
            ) from None

    @contextmanager
    def failing_as(self, kind: type[BenchError], message: str) -> Iterator[None]:
        """Raise a failure as `kind`, with its cause in `message`, unless the engine has gone."""
        try:
            yield
        except ENGINE_ERRORS as error:
            self.check_alive()
            raise kind(message.format(cause(error))) from None

    @cached_property
    def facts(self) -> Facts:
        with self.failing_as(Stopped, "Docker did not describe itself: {}."):
            version, info = self.api.version(), self.api.info()
        is_podman = any("Podman" in part["Name"] for part in version.get("Components", ()))
        return Facts(
            f"{'Podman' if is_podman else 'Docker'} {version['Version']}",
            info["Name"],
            version["Arch"],
            info["MemTotal"],
            info["NCPU"],
            # Podman says that it can, and then ignores the limit.
            info["MemoryLimit"] and not (info.get("Rootless") and info.get("CgroupVersion") == "1"),
        )

    def image_named(self, name: str) -> str | None:
        with self.failing_as(Stopped, "Docker did not list its images: {}."):
            found = self.api.images(name, quiet=True)
        return str(found[0]) if found else None

    def built_image(self) -> str | None:
        return self.image_named(image_tag())

    def image(self) -> str:
        """The id of the sandbox image, which is built on first use."""
        if found := self.built_image():
            return found
        log.info("Building the sandbox image. This happens once.")
        with self.failing_as(
            BenchError, "Could not build the sandbox image: {}. Mend that, or use --sandbox host."
        ):
            steps = self.api.build(
                path=str(shipped("containers")),
                tag=image_tag(),
                # Or a base that was once pulled for another processor would be used, and emulated.
                platform=f"linux/{self.facts.architecture}",
                network_mode="host",
                rm=True,
                forcerm=True,
                decode=True,
            )
            if failures := [step["error"] for step in steps if "error" in step]:
                raise docker.errors.DockerException(failures[0])
        return self.present_image(image_tag())

    def present_image(self, name: str) -> str:
        """The id of an image that the engine already has."""
        with self.failing_as(Stopped, "Docker did not list its images: {}."):
            try:
                image = self.api.inspect_image(name)  # type: ignore[no-untyped-call]
            except (docker.errors.APIError, docker.errors.NullResource) as error:
                raise InputError(
                    f"The Docker engine at {self.place} has no image {name!r} ({cause(error)}). "
                    "Build it or `docker pull` it first."
                ) from None
        if (theirs := image["Architecture"]) != (ours := self.facts.architecture):
            log.warning(
                "The image %s is for %s, and the engine is %s. If it runs, it is emulated and slow.",
                *(name, theirs, ours),
            )
        return str(image["Id"])

    @contextmanager
    def created(
        self, image: str, command: list[str], host: Mapping[str, Any], **settings: Any
    ) -> Iterator[str]:
        """The id of a container that is still to be started, and is removed afterwards."""
        container = self.api.create_container(
            image,
            command,
            entrypoint=[],
            labels=_as_ours(),
            host_config=self.api.create_host_config(**host),
            use_config_proxy=False,
            **settings,
        )["Id"]
        try:
            yield container
        finally:
            with suppress(*ENGINE_ERRORS):
                self.api.remove_container(container, force=True, v=True)

    @contextmanager
    def volume(self, **options: str) -> Iterator[str]:
        """The name of a new volume, which is removed afterwards."""
        name = f"outcome-bench-{uuid.uuid4().hex}"
        self.api.create_volume(name, "local", options, _as_ours())
        try:
            yield name
        finally:
            with suppress(*ENGINE_ERRORS):
                self._remove_volume(name)

    def _remove_volume(self, name: str) -> None:
        """It is in use until its container has finished removing itself."""
        deadline = time.monotonic() + _RELEASE_SECONDS
        while True:
            try:
                return self.api.remove_volume(name)
            except docker.errors.APIError as error:
                if error.status_code != HTTPStatus.CONFLICT or time.monotonic() > deadline:
                    raise
            time.sleep(0.05)

    def commit(self, container: str, name: str, changes: Sequence[str], note: str = "") -> str:
        """`changes` are lines of a Dockerfile. Podman takes no settings in any other form.

        The image has no owner, or a container that someone starts from it would pass for ours.
        """
        repository, _, tag = name.partition(":")
        lines = "\n".join([*changes, f'LABEL {_OWNER}=""'])
        made = self.api.commit(container, repository, tag, note, changes=lines)["Id"]
        return f"sha256:{made.removeprefix('sha256:')}"  # As it is listed. Podman gives it bare.

    def remove_orphans(self) -> Iterator[str]:
        """Remove, and name, each container and volume whose run on this machine has ended."""
        with self.failing_as(Stopped, "Docker did not list its containers: {}."):
            for found in self.api.containers(all=True, filters={"label": _OWNER}):
                if _has_ended(found["Labels"][_OWNER]):
                    with suppress(docker.errors.APIError):  # It may be removing itself already.
                        self.api.remove_container(found["Id"], force=True, v=True)
                        yield f"container {found['Id'][:12]}"
        with self.failing_as(Stopped, "Docker did not list its volumes: {}."):
            for found in self.api.volumes({"label": _OWNER})["Volumes"] or ():
                if _has_ended(found["Labels"][_OWNER]):
                    with suppress(docker.errors.APIError):
                        self._remove_volume(found["Name"])
                        yield f"volume {found['Name']}"


def cause(error: BaseException) -> str:
    """What the engine or the system said, without the layers that the SDK wraps around it."""
    root = _root(error)
    said = getattr(root, "explanation", None) or getattr(root, "strerror", None) or root
    return " ".join(str(said).split()).rstrip(".")


def _root(error: BaseException) -> BaseException:
    if isinstance(error, docker.errors.APIError) or getattr(error, "errno", None):
        return error
    inner = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return _root(inner) if inner else error


def _as_ours() -> dict[str, str]:
    return {_OWNER: f"{socket.gethostname()} {os.getpid()}"}


def _has_ended(owner: str) -> bool:
    host, _, pid = owner.rpartition(" ")
    return host == socket.gethostname() and pid.isdigit() and not psutil.pid_exists(int(pid))
