"""Runs a plugin's trials one by one, so that a test can pass the state of one to the next."""

import json
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from outcome_bench.agents.external.program import read_program
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.experiment.prepare import prepare
from outcome_bench.experiment.resolve import resolved
from outcome_bench.preflight.checks import Free
from outcome_bench.records.chat import Reply, ToolCall
from outcome_bench.records.usage import Usage
from outcome_bench.runner.services import started_services
from outcome_bench.runner.trial import run_trial
from tests.conftest import CHECKOUT
from tests.support.command import options
from tests.support.hosted import Hosted
from tests.support.programs import against

# Real names, because an agent chooses its tools by the model's.
MODELS = {"claude-code": "anthropic/claude-sonnet-5-5", "codex": "openai/gpt-6.2-sol"}
SHELLS = [read_program(CHECKOUT / f"agents/{name}.toml").script for name in MODELS]
ONE = {"sandbox": "docker", "families": "introduced", "limit": 1, "repeats": 1}
ANSWER = '{"commit": "0000000"}'


def saying(text):
    return Reply(text=text, usage=Usage(input=20_000, output=10))


def observation(title):
    """What claude-mem wants from the model that watches a session."""
    return (
        f"<observation><type>discovery</type><title>{title}</title><narrative>{title}</narrative>"
        "<concepts><concept>how-it-works</concept></concepts></observation>"
    )


def calling(conversation, tool, **arguments):
    call = ToolCall(
        id=f"call_{len(conversation.steps)}", name=tool, arguments=json.dumps(arguments)
    )
    return Reply(calls=(call,), usage=Usage(input=20_000, output=10))


def running(conversation, command):
    tool, arguments = _shell_call(conversation, command)
    return calling(conversation, tool, **arguments)


def _shell_call(conversation, command):
    offered = [tool.name for tool in conversation.tools]
    return next(filter(None, (shell.running(command, offered) for shell in SHELLS)), None)


def everything(conversation):
    return conversation.model_dump_json(exclude={"tools"})


def is_task(conversation):
    return _shell_call(conversation, "true") and "</answer-schema>" in conversation.opening


class Model:
    """Replies by a function of the conversation, and keeps each first request of a task."""

    def __init__(self, replying):
        self.replying, self.openings = replying, []

    def reply(self, conversation):
        if is_task(conversation) and not conversation.steps:
            self.openings.append(everything(conversation))
        return self.replying(conversation)


@contextmanager
def trials_of(arm, agent, history, model, /, **more):
    """Yields a function that runs the arm's first trial, from `state` and into `final_state`."""
    with ExitStack() as stack:
        hosted = stack.enter_context(Hosted(model))
        given = against(hosted, stack.enter_context(pytest.MonkeyPatch.context()), MODELS[agent])
        given |= ONE | {"agent": agent, "arms": f"{arm},none"} | more
        experiment = stack.enter_context(resolved(options(history, **given)))
        prepared = prepare(experiment, Chosen(experiment), experiment.run_dir, "test", Free())
        trial = next(each for each in prepared.groups[0].trials if each.snapshot)
        services, _ = stack.enter_context(started_services(experiment.design, experiment.setups, 1))

        def attempt(state=None, final_state=None, **changes):
            settings = trial.memory.settings
            settings = settings.replace(plugin=settings.plugin.replace(**changes))
            snapshot = trial.snapshot.replace(state=Path(state or trial.snapshot.state))
            into = final_state and Path(final_state)
            own = trial.arm.swapping(trial.memory, trial.memory.replace(settings=settings))
            setup = trial.setup.replace(arm=own, for_plugin=settings.plugin.allowance)
            changed = trial.replace(snapshot=snapshot, setup=setup)
            return run_trial(changed, services[own.name], Free(), into).record

        attempt.ingestions = prepared.ingestions
        yield attempt
