"""`probe`: fill one memory, ask it one thing, and show each stage of its answer."""

import json
import time
from contextlib import ExitStack
from typing import NamedTuple

from outcome_bench.agents.recall import Recall
from outcome_bench.agents.toolbox import Toolbox
from outcome_bench.base.record import digest
from outcome_bench.corpus import corpora
from outcome_bench.corpus.agent_files.withheld import Withheld
from outcome_bench.corpus.timeline import Timeline
from outcome_bench.errors import InputError, again_after_damage
from outcome_bench.experiment.options import Options
from outcome_bench.memory.hosted import HostedMemory
from outcome_bench.memory.install import install
from outcome_bench.memory.launch import passed_variables
from outcome_bench.memory.protocol import MemoryFailure, Opening
from outcome_bench.memory.session import open_memory
from outcome_bench.memory.sources.replay import replay
from outcome_bench.memory.system import MemorySystem
from outcome_bench.memory.version import Version
from outcome_bench.records import Ingestion, Limits, Tool, ToolCall, ToolResult
from outcome_bench.setup.loading import load_arm


class Probed(NamedTuple):
    ingestion: Ingestion
    tools: list[Tool]
    """As the agent would be offered them."""
    instructions: str
    request: str
    raw: str | None
    """The reply before it was cut or taken apart. None for a built-in memory."""
    shown: str
    room: int
    seconds: float


@again_after_damage
def probe(
    arm: str,
    query: str,
    options: Options | None = None,
    *,
    tool: str | None = None,
    refill: bool = False,
) -> Probed:
    """Without `tool`, `query` is a question, and the answer is what would be pushed with it.

    With one, `query` holds the arguments of the call, as JSON.
    """
    options, loaded = options or Options(), _askable(arm)
    call = ToolCall(id="", name=tool, arguments=query) if tool else None
    if call and call.parsed() is None:
        raise InputError(
            """With --tool, QUERY is its arguments as JSON, such as '{"query": "x"}'."""
        )
    place, *more = corpora.find_places(options.corpus_choice)
    if more:
        raise InputError("probe fills a memory from one repository. Give one --corpus.")
    room = options.recall_characters or Limits().recall_characters
    with ExitStack() as stack:
        sources = stack.enter_context(corpora.opened([place]))
        # As a run with one checkpoint would offer it, so that the two share a snapshot.
        ((stage,),) = Timeline(Withheld(sources[place.corpus.name])).chains({place.corpus.commit})
        install(loaded)
        version = Version(loaded)
        key = version.snapshot_key("probe")
        with version.at_work(briefly=True):
            key = digest(key, time.time()) if refill else key
            (snapshot,) = replay(loaded, key, [stage], probing=False)
        memory = stack.enter_context(open_memory(loaded, Opening(snapshot.state, stage.time, room)))
        recall = Recall(memory, room)
        offered = recall.actions() if loaded.settings.delivery != "push" else []
        result = Toolbox(offered).use(call) if call else ToolResult(text=recall.push(query))
        if recall.first_failure:
            raise MemoryFailure(recall.first_failure)
        if result.error:
            names = ", ".join(action.tool.name for action in offered) or "none"
            raise InputError(f"The agent would be told: {result.text} Its tools are: {names}.")
        lookup = memory.last_lookup if isinstance(memory, HostedMemory) else None
        return Probed(
            snapshot.ingestion,
            [action.tool for action in offered],
            memory.instructions() if offered else "",
            lookup.request if lookup else query,
            _worded(lookup.reply) if lookup else None,
            result.text,
            room,
            recall.use(()).seconds[0],
        )


def _worded(reply: object) -> str:
    return reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False, indent=1)


def _askable(name: str) -> MemorySystem:
    """The arm's memory. Its other attachments have nothing to ask."""
    arm = load_arm(name)
    if not (memory := arm.memory):
        raise InputError(f"{arm.name} stores nothing, so there is nothing to probe.")
    if arm.plugin or arm.traits.is_told_evidence or arm.traits.avoids_evidence:
        raise InputError(
            f"{memory.name} works only within a trial. Check it with `outcome-bench preflight`."
        )
    passed_variables(memory)
    return memory
