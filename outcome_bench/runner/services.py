"""Starts what a run's set-ups name: each agent and model once, the sandboxes and the scorer."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from outcome_bench.agents.external.scripted import ScriptThroughAgent
from outcome_bench.agents.protocol import Agent
from outcome_bench.agents.registry import AGENTS
from outcome_bench.models.protocol import Model
from outcome_bench.models.providers import open_model
from outcome_bench.models.scripted import SCRIPT_VERSION, Primed, script_named
from outcome_bench.records import Design
from outcome_bench.runner.replaying import Replaying
from outcome_bench.runner.trial import TrialServices
from outcome_bench.sandbox import kinds
from outcome_bench.sandbox.protocol import Sandboxes
from outcome_bench.setup.setup import Setup
from outcome_bench.suites.registry import SUITES, scorer_of, tutor_of
from outcome_bench.suites.scoring.remembering import Findings, Remembers

_TIME_FOR_RETRIES = 3600


class Models:
    """Starts each model when a set-up first needs it. All stop with `stack`."""

    def __init__(self, design: Design, stack: ExitStack) -> None:
        self._design, self._stack = design, stack
        self._started: dict[object, tuple[Model, str]] = {}

    def of(self, setup: Setup) -> tuple[Model, str]:
        """The model and its version. A script works through its agent's shell, so is not shared."""
        key = setup.model, setup.model.traits.is_script and setup.agent.model_dump_json()
        if key not in self._started:
            self._started[key] = self._stack.enter_context(started_model(self._design, setup))
        return self._started[key]


@contextmanager
def started_services(
    design: Design, setups: Sequence[Setup], jobs: int
) -> Iterator[tuple[dict[str, TrialServices], dict[str, str]]]:
    """The services by arm, and the versions of the model and the image.

    Those are the first arm's. Where another arm's differs, it is there as "model of ARM".
    """
    with sandboxes(design, jobs) as boxes, ExitStack() as stack:
        models, agents = Models(design, stack), dict[str, Agent]()
        scorer, tutor = scorer_of(design), tutor_of(design) if design.life else None
        if isinstance(scorer, Remembers) and all(each.model.traits.is_script for each in setups):
            scripts = SUITES.load(design.suite).scripts
            # One that is handed the solution says nothing of the tests, so they need not run again.
            named = (script_named(each.model.name, scripts).script for each in setups)
            lasting = all(isinstance(each, Primed) for each in named)
            scorer = scorer.remembering(Findings(lasting=lasting))
        services, versions, for_scripts = {}, dict[str, str](), Replaying(boxes)
        for setup in setups:
            arm, (model, version) = setup.arm.name, models.of(setup)
            # A program is told its model, and two files of one name may be different programs.
            if (key := f"of {arm}" if setup.agent.program else setup.agent.name) not in agents:
                agents[key] = agent_of(setup)
            own_boxes = for_scripts if setup.model.traits.is_script else boxes
            services[arm] = TrialServices(agents[key], model, own_boxes, scorer, tutor)
            place = setup.agent.workplace(None)
            own = {"model": version, "image": boxes.image(place) if place else boxes.version}
            for part, text in own.items():
                if versions.setdefault(part, text) != text:
                    versions[f"{part} of {arm}"] = text
        yield services, versions


def agent_of(setup: Setup) -> Agent:
    if program := setup.agent.program:
        from outcome_bench.agents.external.agent import ExternalAgent

        return ExternalAgent(program, setup.model)
    return AGENTS.load(setup.agent.name)()


def started_model(design: Design, setup: Setup) -> AbstractContextManager[tuple[Model, str]]:
    """The model and its version."""
    if not setup.model.traits.is_script:
        return open_model(setup.model)
    model: Model
    model = script = script_named(setup.model.name, SUITES.load(design.suite).scripts)
    if program := setup.agent.program:
        model = ScriptThroughAgent(script, program.script)
    return nullcontext((model, f"{setup.model.name} {SCRIPT_VERSION}"))


def sandboxes(design: Design, jobs: int) -> AbstractContextManager[Sandboxes]:
    seconds = max((arm.limits or design.limits).seconds for arm in design.arms)
    return kinds.started(design.sandbox, jobs, seconds + _TIME_FOR_RETRIES)
