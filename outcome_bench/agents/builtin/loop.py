"""The loop: think, act, and again, until it answers or meets a limit."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import langsmith
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from pydantic import JsonValue

from outcome_bench.agents.answer import is_well_formed
from outcome_bench.agents.protocol import ENDINGS, Attempt
from outcome_bench.agents.toolbox import Toolbox
from outcome_bench.errors import Fault, InputError
from outcome_bench.models.failures import NO_CONTEXT
from outcome_bench.models.meter import LimitReached, Meter
from outcome_bench.records import ANSWER, AnswerField, Conversation, Ending, Reply, Step

_NO_CALL = f"Call a tool. When you know the answer, call {ANSWER}."
_LAST_TURN = f"This is your last turn: call {ANSWER} now."


class State(TypedDict, total=False):
    conversation: Conversation
    reply: Reply
    ending: Ending
    answer: dict[str, JsonValue]
    fault: str


@dataclass
class Loop:
    model: Meter
    toolbox: Toolbox
    fields: Sequence[AnswerField]

    def run(self, conversation: Conversation) -> Attempt:
        turns = self.model.limits.turns
        # LangSmith's variables would otherwise upload every prompt.
        with langsmith.tracing_context(enabled=False):
            state: State = _graph().invoke(
                {"conversation": conversation.replace(last_turn=turns == 1)},
                {"recursion_limit": 2 * turns + 2},
                context=self,
            )
        return Attempt(
            state["conversation"], state["ending"], state.get("answer"), state.get("fault")
        )


def think(state: State, runtime: Runtime[Loop]) -> State:
    """Make one call to the model, which checks every limit first."""
    conversation = state["conversation"]
    try:
        reply = runtime.context.model.reply(conversation)
    except LimitReached as limit:
        return {"ending": limit.ending}
    except Fault as fault:
        return {"ending": Ending.LOST, "fault": str(fault)}
    if reply.stop == "context" and not conversation.steps:
        raise InputError(NO_CONTEXT)
    return {"reply": reply}


def act(state: State, runtime: Runtime[Loop]) -> State:
    """End on an answer or a refusal; otherwise run the tools that the model called."""
    loop, conversation, reply = runtime.context, state["conversation"], state["reply"]

    def after(step: Step, last_turn: bool = False) -> Conversation:
        return conversation.replace(steps=(*conversation.steps, step), last_turn=last_turn)

    ended = after(Step(reply=reply))
    if reply.stop != "done":
        return {"conversation": ended, "ending": ENDINGS[reply.stop]}
    answers = [
        a for call in reply.calls if call.name == ANSWER and (a := call.parsed()) is not None
    ]
    if answers:
        if len(answers) > 1 or not is_well_formed(answers[0], loop.fields):
            return {"conversation": ended, "ending": Ending.MALFORMED_ANSWER}
        return {"conversation": ended, "ending": Ending.ANSWERED, "answer": answers[0]}
    try:
        uses = (functools.partial(loop.toolbox.use, call) for call in reply.calls)
        results = tuple(map(loop.model.in_time, uses))
    except LimitReached as limit:
        return {"conversation": ended, "ending": limit.ending}
    except Fault as fault:
        return {"conversation": ended, "ending": Ending.LOST, "fault": str(fault)}
    last_turn = len(ended.steps) == loop.model.limits.turns - 1
    notice = _LAST_TURN if last_turn else "" if results else _NO_CALL
    return {"conversation": after(Step(reply=reply, results=results, notice=notice), last_turn)}


@functools.cache
def _graph() -> Any:
    graph = StateGraph(State, context_schema=Loop)
    graph.add_node("think", think)
    graph.add_node("act", act)
    graph.add_edge(START, "think")
    graph.add_conditional_edges("think", lambda state: END if "ending" in state else "act")
    graph.add_conditional_edges("act", lambda state: END if "ending" in state else "think")
    return graph.compile()
