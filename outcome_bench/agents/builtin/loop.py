"""The agent: think, act, and again, until it answers or meets a limit."""

import functools
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

import langsmith
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from pydantic import JsonValue

from outcome_bench.agents.answer import is_well_formed
from outcome_bench.agents.toolbox import Toolbox
from outcome_bench.chat import ANSWER, Conversation, Reply, Step
from outcome_bench.clock import OutOfTime, within
from outcome_bench.design import Limits
from outcome_bench.errors import Fault, InputError
from outcome_bench.models.meter import Meter
from outcome_bench.records import AnswerField, Ending

_NO_CALL = f"Call a tool. When you know the answer, call {ANSWER}."
_LAST_TURN = f"This is your last turn: call {ANSWER} now."
_ENDINGS = {
    "refusal": Ending.REFUSED,
    "context": Ending.CONTEXT_LIMIT,
    "length": Ending.TOKEN_LIMIT,
}


class State(TypedDict, total=False):
    conversation: Conversation
    reply: Reply
    ending: Ending
    answer: dict[str, JsonValue]
    fault: str


@dataclass
class Agent:
    meter: Meter
    toolbox: Toolbox
    fields: Sequence[AnswerField]
    limits: Limits
    started: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started - self.meter.waited

    @property
    def seconds_left(self) -> float:
        return self.limits.seconds - self.seconds

    def solve(self, conversation: Conversation) -> State:
        # LangSmith's variables would otherwise upload every prompt.
        with langsmith.tracing_context(enabled=False):
            state: State = _graph().invoke(
                {"conversation": conversation.replace(last_turn=self.limits.turns == 1)},
                {"recursion_limit": 2 * self.limits.turns + 2},
                context=self,
            )
        return state


def think(state: State, runtime: Runtime[Agent]) -> State:
    """Check every limit, then make one call to the model."""
    agent, conversation = runtime.context, state["conversation"]
    if len(conversation.steps) >= agent.limits.turns:
        return {"ending": Ending.TURN_LIMIT}
    if agent.seconds_left <= 0:
        return {"ending": Ending.TIME_LIMIT}
    if not agent.meter.affords(conversation):
        if not conversation.steps:  # That would punish an arm for its prompt, not for its work.
            raise InputError("--trial-tokens is too low for a trial's first call. Raise it.")
        return {"ending": Ending.TOKEN_LIMIT}
    try:
        reply = agent.meter.reply(conversation, agent.seconds_left)
    except OutOfTime:
        return {"ending": Ending.TIME_LIMIT}
    except Fault as fault:
        return {"ending": Ending.LOST, "fault": str(fault)}
    if reply.stop == "context" and not conversation.steps:
        raise InputError(
            "The model's context is too small for a trial's first call. Give the model a larger "
            "one, or lower --recall-characters or --call-tokens."
        )
    return {"reply": reply}


def act(state: State, runtime: Runtime[Agent]) -> State:
    """End on an answer or a refusal; otherwise run the tools that the model called."""
    agent, conversation, reply = runtime.context, state["conversation"], state["reply"]

    def after(step: Step, last_turn: bool = False) -> Conversation:
        return conversation.replace(steps=(*conversation.steps, step), last_turn=last_turn)

    ended = after(Step(reply=reply))
    if reply.stop != "done":
        return {"conversation": ended, "ending": _ENDINGS[reply.stop]}
    answers = [
        a for call in reply.calls if call.name == ANSWER and (a := call.parsed()) is not None
    ]
    if answers:
        if len(answers) > 1 or not is_well_formed(answers[0], agent.fields):
            return {"conversation": ended, "ending": Ending.MALFORMED_ANSWER}
        return {"conversation": ended, "ending": Ending.ANSWERED, "answer": answers[0]}
    try:
        uses = (functools.partial(agent.toolbox.use, call) for call in reply.calls)
        results = tuple(within(agent.seconds_left, use) for use in uses)
    except OutOfTime:
        return {"conversation": ended, "ending": Ending.TIME_LIMIT}
    except Fault as fault:
        return {"conversation": ended, "ending": Ending.LOST, "fault": str(fault)}
    last_turn = len(ended.steps) == agent.limits.turns - 1
    notice = _LAST_TURN if last_turn else "" if results else _NO_CALL
    return {"conversation": after(Step(reply=reply, results=results, notice=notice), last_turn)}


@functools.cache
def _graph() -> Any:
    graph = StateGraph(State, context_schema=Agent)
    graph.add_node("think", think)
    graph.add_node("act", act)
    graph.add_edge(START, "think")
    graph.add_conditional_edges("think", lambda state: END if "ending" in state else "act")
    graph.add_conditional_edges("act", lambda state: END if "ending" in state else "think")
    return graph.compile()
