"""Starts what a design names: the agent, the model, the sandboxes and the scorer."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from outcome_bench.agents.external.program import program_of
from outcome_bench.agents.external.scripted import ScriptThroughAgent
from outcome_bench.agents.registry import AGENTS
from outcome_bench.models.protocol import Model
from outcome_bench.models.providers import open_model
from outcome_bench.models.scripted import SCRIPT_VERSION, script_named
from outcome_bench.records.design import Design
from outcome_bench.runner.trial import TrialServices
from outcome_bench.sandbox import kinds
from outcome_bench.sandbox.protocol import Sandboxes, SandboxSpec
from outcome_bench.suites.registry import SUITES, scorer_of

_TIME_FOR_RETRIES = 3600


@contextmanager
def started_services(design: Design, jobs: int) -> Iterator[tuple[TrialServices, dict[str, str]]]:
    """The services, and the versions of the model and the image."""
    with sandboxes(design, jobs) as boxes, started_model(design) as (model, version):
        services = services_for(design, model, boxes)
        place = services.workplace(None)
        yield services, {"model": version, "image": boxes.image(place) if place else boxes.version}


def services_for(design: Design, model: Model, boxes: Sandboxes) -> TrialServices:
    scorer = scorer_of(design)
    if program := program_of(design):
        from outcome_bench.agents.external.agent import ExternalAgent

        agent = ExternalAgent(program, design.model)
        return TrialServices(agent, model, boxes, scorer, workplace=agent.workplace)
    return TrialServices(AGENTS.load(design.agent_name)(), model, boxes, scorer)


def workplace_of(design: Design, asked: SandboxSpec | None) -> SandboxSpec:
    """The sandbox that a suite asks for, with the agent in it."""
    if program := program_of(design):
        from outcome_bench.agents.external.agent import ExternalAgent

        return ExternalAgent(program, design.model).workplace(asked)
    assert asked
    return asked


def started_model(design: Design) -> AbstractContextManager[tuple[Model, str]]:
    """The model and its version."""
    if not design.model.traits.is_script:
        return open_model(design.model)
    model: Model
    model = script = script_named(design.model.name, SUITES.load(design.suite).scripts)
    if program := program_of(design):
        model = ScriptThroughAgent(script, program.script)
    return nullcontext((model, f"{design.model.name} {SCRIPT_VERSION}"))


def sandboxes(design: Design, jobs: int) -> AbstractContextManager[Sandboxes]:
    return kinds.started(design.sandbox, jobs, design.limits.seconds + _TIME_FOR_RETRIES)
