"""The Docker engine: finding it, building our image on it, and removing what we left there."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import suppress

import docker
import psutil
import urllib3

from outcome_bench.catalog import shipped
from outcome_bench.errors import BenchError
from outcome_bench.files import file_sha256

log = logging.getLogger(__name__)

ENGINE_ERRORS = (docker.errors.DockerException, urllib3.exceptions.HTTPError, OSError)
_OWNER = "outcome-bench.owner"


def owner_labels() -> dict[str, str]:
    return {_OWNER: f"{socket.gethostname()} {os.getpid()}"}


def image_tag() -> str:
    """Named by its recipe, so that a changed recipe is built anew."""
    return f"outcome-bench-sandbox:{file_sha256(shipped('containers') / 'Dockerfile')[:12]}"


class Engine:
    def __init__(self, connections: int = 10) -> None:
        """Raises one of ENGINE_ERRORS if no engine answers."""
        self._client = docker.from_env(timeout=3600, max_pool_size=connections)
        self.api = self._client.api

    @classmethod
    def find(cls, connections: int = 10) -> "Engine | None":
        try:
            docker.from_env(timeout=10).close()  # Asks for the version, and gives up in good time.
            return cls(connections)
        except ENGINE_ERRORS:
            return None

    @classmethod
    def answers(cls) -> bool:
        if engine := cls.find():
            engine.close()
        return bool(engine)

    def close(self) -> None:
        self._client.close()

    def built_image(self) -> str | None:
        found = self.api.images(image_tag(), quiet=True)
        return str(found[0]) if found else None

    def image(self) -> str:
        """The id of the sandbox image, which is built on first use."""
        try:
            if not self.built_image():
                log.info("Building the sandbox image. This happens once.")
                self._client.images.build(
                    path=str(shipped("containers")),
                    tag=image_tag(),
                    network_mode="host",
                    forcerm=True,
                )
            return self.built_image() or ""
        except ENGINE_ERRORS as error:
            raise BenchError(
                f"Could not build the sandbox image: {error}. Mend that, or use --sandbox host."
            ) from None

    def remove_orphans(self) -> Iterator[str]:
        """Remove each container of ours whose run on this machine has ended, and yield its id."""
        for found in self.api.containers(all=True, filters={"label": _OWNER}):
            host, _, pid = found["Labels"][_OWNER].rpartition(" ")
            if host == socket.gethostname() and pid.isdigit() and not psutil.pid_exists(int(pid)):
                with suppress(docker.errors.APIError):  # It may be removing itself already.
                    self.api.remove_container(found["Id"], force=True)
                    yield found["Id"]
