"""Starts what a design names: the agent, the model, the sandboxes and the scorer."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from outcome_bench.agents.registry import AGENTS
from outcome_bench.design import Design
from outcome_bench.models.protocol import Model
from outcome_bench.models.providers import open_model
from outcome_bench.models.scripted import SCRIPT_VERSION, script_named
from outcome_bench.runner.trial import TrialServices
from outcome_bench.sandbox import kinds
from outcome_bench.sandbox.protocol import Sandboxes
from outcome_bench.suites.registry import SUITES

_TIME_FOR_RETRIES = 3600


@contextmanager
def started_services(design: Design, jobs: int) -> Iterator[tuple[TrialServices, dict[str, str]]]:
    """The services, and the versions of the model and the image."""
    agent, scorer = AGENTS.load(design.agent_name)(), SUITES.load(design.suite).scorer
    with sandboxes(design, jobs) as boxes, started_model(design) as (model, version):
        yield TrialServices(agent, model, boxes, scorer), {"model": version, "image": boxes.version}


def started_model(design: Design) -> AbstractContextManager[tuple[Model, str]]:
    """The model and its version."""
    if not design.model.traits.is_script:
        return open_model(design.model)
    script = script_named(design.model.name, SUITES.load(design.suite).scripts)
    return nullcontext((script, f"{design.model.name} {SCRIPT_VERSION}"))


def sandboxes(design: Design, jobs: int) -> AbstractContextManager[Sandboxes]:
    return kinds.started(design.sandbox, jobs, design.limits.seconds + _TIME_FOR_RETRIES)
