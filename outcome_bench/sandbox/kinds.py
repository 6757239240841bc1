"""The kinds of sandbox, by name."""

from contextlib import AbstractContextManager, nullcontext
from typing import Literal

from outcome_bench.errors import InputError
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


def only_in_a_container(what: str, no_engine: InputError) -> InputError:
    cause = str(no_engine).replace(", or use --sandbox host", "")
    return InputError(f"{what} runs only in a container. {cause}")
