"""Resolves each arm's agent, model, limits and tools, and the sandbox that they all work in.

Arms differ only in what they declare. So where their defaults would differ, all get the limits of
the one that needs most, and the tools that each can use. Only a small model keeps its own limits.
"""

import logging
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from outcome_bench.agents.external.fit import require_fit
from outcome_bench.errors import InputError
from outcome_bench.experiment.options import Options
from outcome_bench.models import providers
from outcome_bench.models.local import SECONDS_OF_A_PROGRAM, SMALL_LIMITS, with_local_settings
from outcome_bench.models.output_caps import CALLS_IN_AN_ALLOWANCE, with_room_to_think
from outcome_bench.models.scripted import script_named
from outcome_bench.records import Design, JudgeSpec, Limits, ModelSpec
from outcome_bench.records.providers import traits_of
from outcome_bench.sandbox.kinds import only_in_a_container
from outcome_bench.setup.agent import AgentSpec
from outcome_bench.setup.arm import Arm
from outcome_bench.setup.overrides import OF_A_SERVER
from outcome_bench.suites.protocol import Suite
from outcome_bench.suites.registry import SUITES

log = logging.getLogger(__name__)

Agents = Mapping[str | None, AgentSpec]
"""By an arm's `agent`. None is the run's."""
_Fields = dict[str, Any]

_OF_AN_ARM = ("model", "limits", "tools")
_OF_A_MODEL = ("base_url", "api_key_env", "effort", "price")
_OF_OUR_OWN_TOOLS = ("tools", "command_seconds", "output_characters")


def agents_of(options: Options, arms: Sequence[Arm], earlier: Design | None) -> Agents:
    """--agent-version is of --agent, and of no other."""
    agent = AgentSpec.named(options.agent, options.agent_version, earlier)
    agents = {None: agent, options.agent: agent}
    for arm in arms:
        if (name := arm.overrides.agent) is not None and name not in agents:
            with arm.overrides.explaining(arm.name):
                agents[name] = AgentSpec.named(name, None, earlier and earlier.for_arm(arm.name))
    return agents


def asked_for(arm: Arm, options: Options) -> Options:
    """The run's options under the arm's own, without those that are of another model or address."""
    own, foreign = arm.overrides, list[str]()
    if own.model not in (None, options.model):
        foreign = [*OF_A_SERVER, "effort"]
    elif own.base_url not in (None, options.base_url):
        foreign = [*OF_A_SERVER]
    return options.replace(**dict.fromkeys(foreign) | own.given)


def settings_of(
    options: Options, kind: type[Suite], arms: Sequence[Arm], agents: Agents, earlier: Design | None
) -> tuple[_Fields, dict[str, _Fields]]:
    """Fields of the design, and by arm those of its `ArmSpec` that override them."""
    if earlier and all(_is_as_begun(arm, options, agents, earlier) for arm in arms):
        shared = _picked(earlier, "judge", "sandbox", *_OF_AN_ARM)
        by_arm = {arm.name: _picked(earlier.for_arm(arm.name), *_OF_AN_ARM) for arm in arms}
    else:
        shared, by_arm = _anew(options, kind, arms, agents)
    usual, overridden = agents[None].in_the_design, {}
    for arm in arms:
        own = {name: value for name, value in by_arm[arm.name].items() if value != shared[name]}
        if (agent := agents[arm.overrides.agent]).in_the_design != usual:
            own |= agent.in_the_design | {"agent": agent.name}
        overridden[arm.name] = own
    return shared | usual, overridden


def _is_as_begun(arm: Arm, options: Options, agents: Agents, earlier: Design) -> bool:
    """The command is the same, but the arm's file may have been edited."""
    now, then = asked_for(arm, options), earlier.for_arm(arm.name)
    return (
        now.model == then.model.name
        and _picked(now, *_OF_A_MODEL) == _picked(then.model, *_OF_A_MODEL)
        and agents[arm.overrides.agent].name == then.agent_name
    )


def _anew(
    options: Options, kind: type[Suite], arms: Sequence[Arm], agents: Agents
) -> tuple[_Fields, dict[str, _Fields]]:
    if options.effort and all(arm.overrides.model not in (None, options.model) for arm in arms):
        raise InputError("--effort is of --model, which no arm has. Give `effort` in their files.")
    pairs = {}
    of_programs = {
        asked_for(arm, options).model for arm in arms if agents[arm.overrides.agent].program
    }
    for arm in arms:
        with arm.overrides.explaining(arm.name):
            agent = agents[arm.overrides.agent]
            pairs[arm.name] = agent, _model_of(arm, agent, options, of_programs)
    judge, usual = _judge(options), _usual_limits(kind, list(pairs.values()))
    small = SMALL_LIMITS.replace(recall_characters=kind.needs.small_recall_characters)
    limits = {}
    for name, (_, model) in pairs.items():
        is_small = model.traits.needs_small_limits and model.name not in of_programs
        limits[name] = _limits(options, model, small if is_small else usual)
    sandbox, tools = _sandbox_and_tools(options, kind, list(pairs.values()))
    by_arm = {
        name: {"model": model, "limits": limits[name], "tools": "shell" if agent.program else tools}
        for name, (agent, model) in pairs.items()
    }
    plain = next((arm for arm in arms if not arm.overrides.given), arms[-1])
    shared = {"model": _unchecked(options, of_programs), "judge": judge, "sandbox": sandbox}
    return by_arm[plain.name] | shared, by_arm


def _model_of(
    arm: Arm, agent: AgentSpec, options: Options, of_programs: Collection[str]
) -> ModelSpec:
    model = model_spec(asked_for(arm, options), of_programs)
    if options.base_url and not model.base_url and options.model.startswith(f"{model.provider}/"):
        # That may be the only address that the user's code is allowed to go to.
        raise InputError(
            f"The run has its own address for {options.model}. Say where {model.name} is too, with "
            "--base-url and --api-key-env."
        )
    if agent.program:
        require_fit(agent.name, agent.program, model)
    return model


def model_spec(options: Options, of_programs: Collection[str] = ()) -> ModelSpec:
    """`of_programs` names the models that some arm gives to an agent that is a program."""
    spec = _unchecked(options, of_programs)
    if spec.traits.is_script:
        script_named(spec.name, SUITES.load(options.suite).scripts)
    else:
        providers.check(spec)
    return spec


def _unchecked(options: Options, of_programs: Collection[str]) -> ModelSpec:
    spec = ModelSpec(name=options.model, **_picked(options, *_OF_A_MODEL))
    if spec.traits.needs_small_limits:
        tokens = SUITES.load(options.suite).needs.small_call_tokens
        spec = with_local_settings(
            spec, tokens, options.context_tokens, for_a_program=spec.name in of_programs
        )
    elif not (spec.traits.is_script or options.call_tokens):
        spec = with_room_to_think(spec, options.trial_tokens, options.context_tokens)
    given = _given(options, "temperature", "call_seconds", max_output_tokens="call_tokens")
    return spec.replace(**given)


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


def _usual_limits(kind: type[Suite], pairs: Sequence[tuple[AgentSpec, ModelSpec]]) -> Limits:
    needed = [kind.needs.least_limits, *(agent.usual_limits for agent, _ in pairs)]
    most = {name: max(getattr(each, name) for each in needed) for name in Limits.model_fields}
    calls = (model.max_output_tokens for _, model in pairs if model.output_ceiling)
    most["tokens"] = max(most["tokens"], CALLS_IN_AN_ALLOWANCE * max(calls, default=0))
    if any(agent.program and model.traits.runs_weights for agent, model in pairs):
        most["seconds"] = max(most["seconds"], SECONDS_OF_A_PROGRAM)
    return Limits(**most)


def _limits(options: Options, model: ModelSpec, limits: Limits) -> Limits:
    given = _given(options, "command_seconds", "output_characters", "recall_characters")
    given |= _given(options, turns="max_turns", tokens="trial_tokens", seconds="trial_seconds")
    if (limits := limits.replace(**given)).tokens <= model.max_output_tokens:
        raise InputError(
            f"--trial-tokens leaves no room for a call of {model.max_output_tokens} tokens. "
            "Raise it, or lower --call-tokens."
        )
    return limits


def _sandbox_and_tools(
    options: Options, kind: type[Suite], pairs: Sequence[tuple[AgentSpec, ModelSpec]]
) -> tuple[str, str]:
    """The tools are for the agents that bring none."""
    program = next((agent.name for agent, _ in pairs if agent.program), None)
    models = [model for agent, model in pairs if not agent.program]
    for name in () if models else _given(options, *_OF_OUR_OWN_TOOLS):
        raise InputError(f"{program} brings its own tools. Leave out --{name.replace('_', '-')}.")
    if kind.needs.runs_project_code:
        if options.tools == "guided":
            raise InputError("Guided tools cannot change code. Leave out --tools.")
        return _container_for(program or "A repository's code", options), "shell"
    if not kind.needs.has_sandboxes:
        return _container_for(program, options) if program else "host", "guided"
    sandbox = _container_for(program, options) if program else _sandbox(options)
    if sandbox == "host" and options.tools == "shell":
        raise InputError(
            "A shell is offered only inside a container. Start Docker, or use --tools guided."
        )
    has_a_shell = sandbox == "docker" and all(model.hosted for model in models)
    return sandbox, options.tools or ("shell" if has_a_shell else "guided")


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


def _container_for(what: str, options: Options) -> str:
    if options.sandbox == "host":
        raise InputError(f"{what} runs only in a container. Leave out --sandbox host.")
    try:
        return _sandbox(options.replace(sandbox="docker"))
    except InputError as error:
        raise only_in_a_container(what, error) from None


def _picked(record: object, *names: str) -> _Fields:
    return {name: getattr(record, name) for name in names}


def _given(options: Options, *same: str, **renamed: str) -> _Fields:
    """The options that were set, each under its own name or the one that `renamed` gives it."""
    values = _picked(options, *same) | {new: getattr(options, old) for new, old in renamed.items()}
    return {name: value for name, value in values.items() if value is not None}
