"""The kinds of sandbox, by name."""

from contextlib import AbstractContextManager, nullcontext
from typing import Literal

from outcome_bench.sandbox.host import HostSandboxes
from outcome_bench.sandbox.protocol import Sandboxes


def started(
    kind: Literal["docker", "host"], jobs: int, lifetime: float
) -> AbstractContextManager[Sandboxes]:
    """Room for `jobs` sandboxes at once. No container lives longer than `lifetime` seconds."""
    if kind == "host":
        return nullcontext(HostSandboxes())
    # Here, so that a run on the host does not pay for importing the Docker SDK.
    from outcome_bench.sandbox.docker import docker_sandboxes

    return docker_sandboxes(jobs, lifetime)
