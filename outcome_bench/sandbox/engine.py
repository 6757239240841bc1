"""The Docker engine: finding it, building our image on it, and removing what we left there."""

import logging
import os
import re
import socket
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import Any, Literal, NamedTuple

import docker
import psutil
import urllib3
from docker.context.config import get_current_context_name

from outcome_bench.base.catalog import shipped
from outcome_bench.base.files import file_sha256
from outcome_bench.errors import BenchError, InputError, Stopped

log = logging.getLogger(__name__)

ENGINE_ERRORS = (
    docker.errors.DockerException,
    docker.errors.StreamParseError,
    urllib3.exceptions.HTTPError,
    OSError,
)
_PATIENCE_SECONDS = 10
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


class Engine:
    def __init__(self, connections: int = 10) -> None:
        """Raises InputError, with the cause, if the engine cannot be used."""
        address, origin = _address()
        self.place = re.sub("(?<=://)[^/]*@", "", address) + origin
        if address.strip().startswith("ssh://"):
            raise InputError(
                f"The Docker engine at {self.place} is on another machine, so it cannot mount this "
                "one's cache. Name a local engine, run on that machine, or use --sandbox host."
            )
        try:
            self._client = docker.from_env(timeout=_PATIENCE_SECONDS, max_pool_size=connections)
        except (*ENGINE_ERRORS, ValueError) as error:
            raise self._unusable(error) from None
        self.api = self._client.api
        self.api.timeout = 3600

    def _unusable(self, error: Exception) -> InputError:
        root = _root(error)
        if isinstance(root, FileNotFoundError):
            return NoEngine(f"There is no socket at {self.place}.")
        if isinstance(root, PermissionError):
            remedy = "Get access to its socket, usually by joining the group `docker`"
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
        self._client.close()

    def check_alive(self) -> None:
        """Raises Stopped if the engine has gone."""
        try:
            ping = self.api.get(f"{self.api.base_url}/_ping", timeout=_PATIENCE_SECONDS)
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

    def version(self) -> str:
        with self.failing_as(Stopped, "Docker did not give its version: {}."):
            return str(self.api.version()["Version"])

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
            built, _ = self._client.images.build(
                path=str(shipped("containers")), tag=image_tag(), network_mode="host", forcerm=True
            )
        return str(built.id)

    def present_image(self, name: str) -> str:
        """The id of an image that the engine already has."""
        with self.failing_as(Stopped, "Docker did not list its images: {}."):
            try:
                return str(self._client.images.get(name).id)
            except (docker.errors.APIError, docker.errors.NullResource) as error:
                raise InputError(
                    f"The Docker engine at {self.place} has no image {name!r} ({cause(error)}). "
                    "Build it or `docker pull` it first."
                ) from None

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

    def commit(self, container: str, name: str, settings: dict[str, Any], note: str = "") -> str:
        """The image has no owner, or a container that someone starts from it would pass for ours."""
        repository, _, tag = name.partition(":")
        settings = settings | {"Labels": settings.get("Labels", {}) | {_OWNER: ""}}
        return str(self.api.commit(container, repository, tag, note, conf=settings)["Id"])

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


def _address() -> tuple[str, str]:
    """Where the SDK will look for the engine, and what told it to."""
    if address := os.environ.get("DOCKER_HOST"):
        return address, " (from DOCKER_HOST)"
    name = os.environ.get("DOCKER_CONTEXT") or get_current_context_name() or "default"
    try:
        context = docker.ContextAPI.get_context(name)
        problem = "does not exist"
    except Exception as error:  # The SDK raises no narrower kind for a damaged file.
        context, problem = None, f"cannot be read: {cause(error)}"
    if not (context and context.Host):  # The SDK would turn to the default engine without a word.
        raise InputError(
            f"The Docker context {name!r} {problem}. "
            "Choose another with `docker context use` or DOCKER_CONTEXT, or use --sandbox host."
        )
    return context.Host, "" if name == "default" else f" (from the Docker context {name!r})"
