"""Starts the model and reaches the sandbox that a design names."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from outcome_bench.baselines.scripts import SCRIPT_VERSION, script_named
from outcome_bench.design import Design
from outcome_bench.models.protocol import Model
from outcome_bench.models.providers import open_model
from outcome_bench.runner.trial import Sandboxes
from outcome_bench.sandbox.host import HostSandbox

_TIME_FOR_RETRIES = 3600


@contextmanager
def started_model(design: Design) -> Iterator[tuple[Model, str]]:
    """The model and its version."""
    if design.model.traits.is_script:
        yield script_named(design.model.name), f"{design.model.name} {SCRIPT_VERSION}"
    else:
        with open_model(design.model) as opened:
            yield opened


@contextmanager
def sandboxes(design: Design, jobs: int) -> Iterator[tuple[Sandboxes, str]]:
    """What opens a sandbox on a workspace, and the id of its image."""
    if design.sandbox == "host":
        yield (lambda workspace: nullcontext(HostSandbox(workspace))), "host"
        return
    from outcome_bench.sandbox.docker import containers

    with containers(jobs, design.limits.seconds + _TIME_FOR_RETRIES) as opened:
        yield opened
