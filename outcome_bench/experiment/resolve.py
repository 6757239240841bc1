"""From what a user asked for to a design and its set-ups, refusing bad input before anything slow starts."""

import functools
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from outcome_bench.agents.external.fit import require_fit
from outcome_bench.base.record import digest
from outcome_bench.corpus.agent_files.first_imports import as_first_read
from outcome_bench.corpus.agent_files.of_tasks import AgentFiles
from outcome_bench.errors import InputError
from outcome_bench.experiment.options import Options
from outcome_bench.memory.install import install
from outcome_bench.memory.launch import passed_variables
from outcome_bench.memory.sources.registry import source_for
from outcome_bench.memory.version import Version, version_of
from outcome_bench.models import providers
from outcome_bench.models.output_caps import CALLS_IN_AN_ALLOWANCE, with_room_to_think
from outcome_bench.models.scripted import script_named
from outcome_bench.records.design import ArmSpec, Design, JudgeSpec, Limits, ModelSpec, Registration
from outcome_bench.records.providers import traits_of
from outcome_bench.records.tasks import RULES, Task
from outcome_bench.sandbox.kinds import only_in_a_container
from outcome_bench.setup.agent import AgentSpec
from outcome_bench.setup.arm import Arm, with_the_control_last
from outcome_bench.setup.attachments.protocol import Attachment, Placed, Site
from outcome_bench.setup.loading import load_arms
from outcome_bench.setup.placing import Placement, placements
from outcome_bench.setup.setup import Setup, layers_by_arm
from outcome_bench.store.run_dir import RUNS, RunDir
from outcome_bench.suites.options import RunOptions
from outcome_bench.suites.parts import FOR_LIVES, AddsArms, HasLives
from outcome_bench.suites.protocol import Opened, Stores, Suite
from outcome_bench.suites.registry import SUITES, owner_of
from outcome_bench.suites.repositories.suite import OnRepositories

log = logging.getLogger(__name__)

# A model that reads 40 tokens a second into a context of 8,192 needs everything short.
_SMALL_LIMITS = Limits(turns=3, output_characters=700)
_SMALL_TEMPERATURE = 0.3
_SETTINGS = ("model", "judge", "limits", "sandbox", "tools")
_PROCEDURE = ("life", "order", "hides_setup", "containers", "rules")
_OF_OUR_OWN_TOOLS = ("tools", "command_seconds", "output_characters")
_OF_THE_SUITE = ("corpora", "task_set", "task_file", "transcripts", "data")


@dataclass(frozen=True)
class Experiment:
    options: Options
    design: Design
    setups: list[Setup]
    stores: Stores
    suite: Suite
    repositories: dict[str, str]
    asked: Options | None = None
    """As they were given, where `options` has an earlier run's commit and folder filled in."""
    _placements: dict[tuple[str, str], list[Placement]] = field(default_factory=dict)

    @property
    def arms(self) -> list[Arm]:
        return [setup.arm for setup in self.setups]

    @property
    def models(self) -> list[ModelSpec]:
        """Those of the arms, each once."""
        return list(dict.fromkeys(setup.model for setup in self.setups))

    @property
    def checks(self) -> tuple[str, ...]:
        return tuple(arm.name for arm in self.arms if arm.traits.is_check)

    @property
    def agent_files(self) -> AgentFiles | None:
        """None if the suite has no repository."""
        suite = self.suite
        return suite.repositories.agent_files if isinstance(suite, OnRepositories) else None

    @property
    def run_dir(self) -> RunDir:
        return RunDir(self.options.out or RUNS / self.design.fingerprint)

    @functools.cached_property
    def versions(self) -> dict[str, Version]:
        """Of each arm's own memory, which is installed first."""
        memories = {arm.name: arm.memory for arm in self.arms if arm.memory and not arm.omits}
        for memory in memories.values():
            install(memory)
        return {arm: version_of(memory) for arm, memory in memories.items()}

    def placements(self, setup: Setup, task: Task) -> list[Placement]:
        def has(path: str) -> bool:
            sandbox = self.suite.sandbox(task)
            return bool(sandbox and os.path.lexists(sandbox.workspace / path))

        if (key := (setup.arm.name, task.id)) not in self._placements:
            site = Site(task, setup.agent, self.design.suite, self.agent_files, has, added={})
            self._placements[key] = list(placements(setup.arm, site))
        return self._placements[key]

    def placed(self, setup: Setup, task: Task) -> list[Placed]:
        return [each.placed for each in self.placements(setup, task)]


@contextmanager
def resolved(options: Options, earlier: Design | None = None) -> Iterator[Experiment]:
    """`earlier` is what the same command resolved to before. Its defaults then stand."""
    kind = SUITES.load(options.suite)
    agent = AgentSpec.named(options.agent, options.agent_version, earlier)
    refuse_what_is_not_for(kind, options)
    if options.tasks and (owner := owner_of(Path(options.tasks))) not in (None, options.suite):
        raise InputError(f"The tasks in {options.tasks} need --suite {owner}.")
    arms = _arms(options, agent, earlier)
    if issubclass(kind, AddsArms):
        arms = kind.arms(options, arms)
    settings = _kept(earlier, _SETTINGS) if earlier else _settings(options, kind, agent)
    with ExitStack() as stack:
        opened = kind.open(options, arms, stack, earlier)
        design = Design(
            **{name: getattr(opened, name) for name in _OF_THE_SUITE},
            **options.model_dump(include={"suite", "since", "history"}),
            **agent.in_the_design,
            **settings,
            hidden=opened.hidden,
            **(_kept(earlier, _PROCEDURE) if earlier else _procedure(options, kind, arms, opened)),
            suite_options=None if opened.resolves_own_options else _own_options(kind, options),
            arms=tuple(_spec(arm, opened.stores.get(arm.base, {}), options) for arm in arms),
            registration=Registration(
                **options.model_dump(include={"primary", "predict", "margin"})
            ),
        )
        setups = list(_setups(design, arms, agent))
        yield Experiment(options, design, setups, opened.stores, opened.suite, opened.repositories)


def _setups(design: Design, arms: list[Arm], agent: AgentSpec) -> Iterator[Setup]:
    """From here on, a trial's agent, model and limits are its set-up's, and not the design's."""
    layers = layers_by_arm(arms)
    for arm in arms:
        plugin = arm.plugin if design.containers else None
        yield Setup(
            arm=arm,
            agent=agent,
            model=design.model,
            limits=design.limits,
            tools=design.tools,
            layers=layers[arm.name],
            for_plugin=plugin.allowance if plugin else None,
        )


def refuse_what_is_not_for(kind: type[Suite], options: Options) -> None:
    flags = kind.options.flags()
    takes = kind.takes | FOR_LIVES if issubclass(kind, HasLives) else kind.takes - FOR_LIVES
    for name in options.model_dump(exclude_defaults=True):
        if name not in flags or not (flags[name].every_suite or name in takes):
            flag = f"--{name.replace('_', '-')}"
            raise InputError(f"{flag} is not for the {options.suite} suite. Leave it out.")


def _own_options(kind: type[Suite], options: Options) -> dict[str, Any] | None:
    own = kind.options.flags().keys() - RunOptions.flags().keys()
    return options.model_dump(mode="json", include=own, exclude_defaults=True) or None


def _kept(earlier: Design, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(earlier, name) for name in names}


def _procedure(
    options: Options, kind: type[Suite], arms: list[Arm], opened: Opened
) -> dict[str, Any]:
    """How a new run makes its trials. What makes no difference to it stays out of its fingerprint."""
    needs_hiding = any(arm.needs_hiding for arm in arms)
    has_plugin = any(arm.plugin for arm in arms)
    return {
        "life": options.life,
        "order": "balanced" if len(arms) > 2 else None,
        "hides_setup": opened.hides_setup or needs_hiding or None,
        "containers": 2 if kind.needs.runs_project_code or has_plugin else None,
        "rules": RULES,
    }


def _settings(options: Options, kind: type[Suite], agent: AgentSpec) -> dict[str, Any]:
    usual = Limits(
        **{name: max(n, getattr(kind.needs.least_limits, name)) for name, n in agent.usual_limits}
    )
    model = model_spec(options)
    if agent.program:
        for name in (each for each in _OF_OUR_OWN_TOOLS if getattr(options, each) is not None):
            flag = f"--{name.replace('_', '-')}"
            raise InputError(f"{agent.name} brings its own tools. Leave out {flag}.")
        require_fit(agent.name, agent.program, model)
    judge, limits = _judge(options), _limits(options, model, kind, usual)
    sandbox, tools = "host", "guided"
    if agent.program:
        sandbox, tools = _container_for(agent.name, options), "shell"
    elif kind.needs.runs_project_code:
        if options.tools == "guided":
            raise InputError("Guided tools cannot change code. Leave out --tools.")
        sandbox, tools = _container_for("A repository's code", options), "shell"
    elif kind.needs.has_sandboxes:
        sandbox, tools = _sandbox_and_tools(options, model)
    return dict(zip(_SETTINGS, (model, judge, limits, sandbox, tools), strict=True))


def _arms(options: Options, agent: AgentSpec, earlier: Design | None) -> list[Arm]:
    def taken(attachment: Attachment) -> Attachment:
        if earlier and not earlier.hides_setup and attachment.files:
            attachment = attachment.replace(file=as_first_read(attachment.files[0]))
        return attachment.taken_by(agent)

    arms = [
        arm.replace(attachments=tuple(map(taken, arm.attachments)))
        for arm in load_arms(options.arms)
    ]
    for memory in filter(None, (arm.memory for arm in arms)):
        passed_variables(memory)
        if options.scheduler and memory.exclusive:
            raise InputError(
                f"The state of {memory.name} cannot be copied to a worker. Leave out --scheduler."
            )
    return with_the_control_last(arms)


def _judge(options: Options) -> JudgeSpec | None:
    """A judge has its own address, key and price, and takes none of the agent's."""
    if not options.judge:
        return None
    if len(options.judge) > 2 or any(traits_of(name).is_script for name in options.judge):
        raise InputError(
            "--judge takes one model, or two whose agreement is measured. A script cannot judge."
        )
    own = {name: getattr(options, f"judge_{name}") for name in ("base_url", "api_key_env", "price")}
    models = (model_spec(Options(model=name, **own)) for name in options.judge)
    return JudgeSpec(models=tuple(models), rounds=options.judge_rounds)


def _spec(arm: Arm, stores: dict[str, str], options: Options) -> ArmSpec:
    lives = bool(options.life) and arm.traits.can_live
    return arm.spec.replace(
        label=source_for(has_store=bool(stores), lives=lives).label if arm.memory else None,
        stores={commit: digest(source)[:12] for commit, source in stores.items()},
    )


def _given(options: Options, **fields: str) -> dict[str, Any]:
    """The options that were set, under the names that `fields` gives them."""
    values = {field: getattr(options, option) for field, option in fields.items()}
    return {field: value for field, value in values.items() if value is not None}


def model_spec(options: Options) -> ModelSpec:
    kind = SUITES.load(options.suite)
    spec = ModelSpec(
        name=options.model,
        **options.model_dump(include={"base_url", "api_key_env", "effort", "price"}),
    )
    if spec.traits.needs_small_limits:
        spec = spec.replace(
            temperature=_SMALL_TEMPERATURE, max_output_tokens=kind.needs.small_call_tokens
        )
    elif not (spec.traits.is_script or options.call_tokens):
        spec = with_room_to_think(spec, options.trial_tokens, options.context_tokens)
    spec = spec.replace(
        **_given(
            options,
            temperature="temperature",
            max_output_tokens="call_tokens",
            call_seconds="call_seconds",
        )
    )
    if spec.traits.is_script:
        script_named(spec.name, kind.scripts)
    else:
        providers.check(spec)
    return spec


def _limits(options: Options, model: ModelSpec, kind: type[Suite], limits: Limits) -> Limits:
    if model.traits.needs_small_limits:
        limits = _SMALL_LIMITS.replace(recall_characters=kind.needs.small_recall_characters)
    elif model.output_ceiling:
        room = CALLS_IN_AN_ALLOWANCE * model.max_output_tokens
        limits = limits.replace(tokens=max(limits.tokens, room))
    same_name = {
        name: name for name in ("command_seconds", "output_characters", "recall_characters")
    }
    limits = limits.replace(
        **_given(
            options, turns="max_turns", tokens="trial_tokens", seconds="trial_seconds", **same_name
        )
    )
    if limits.tokens <= model.max_output_tokens:
        raise InputError(
            f"--trial-tokens leaves no room for a call of {model.max_output_tokens} tokens. "
            "Raise it, or lower --call-tokens."
        )
    return limits


def _sandbox(options: Options) -> str:
    """It is chosen where the trials will run."""
    if options.sandbox == "host":
        return "host"
    required = options.sandbox == "docker"
    if options.scheduler:
        from outcome_bench.runner.executors.dask.controller import sandbox_of_workers

        sandbox, notice = sandbox_of_workers(options.scheduler, required)
    else:
        from outcome_bench.sandbox.engine import choose_sandbox

        sandbox, notice = choose_sandbox(required=required)
    if not required:
        log.info("%s", notice)
    return sandbox


def _sandbox_and_tools(options: Options, model: ModelSpec) -> tuple[Any, Any]:
    sandbox = _sandbox(options)
    if sandbox == "host" and options.tools == "shell":
        raise InputError(
            "A shell is offered only inside a container. Start Docker, or use --tools guided."
        )
    return sandbox, options.tools or ("shell" if sandbox == "docker" and model.hosted else "guided")


def _container_for(what: str, options: Options) -> str:
    if options.sandbox == "host":
        raise InputError(f"{what} runs only in a container. Leave out --sandbox host.")
    try:
        return _sandbox(options.replace(sandbox="docker"))
    except InputError as error:
        raise only_in_a_container(what, error) from None
