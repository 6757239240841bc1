"""What a plugin did in a trial, and the proof that it was at work and reached the model."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from outcome_bench.agents.protocol import Attempt
from outcome_bench.agents.recall import shows_any
from outcome_bench.agents.requests import NOT_FOR_THE_MODEL, Requests, is_of_server
from outcome_bench.base.text import decode, printable, shorten
from outcome_bench.errors import Stopped
from outcome_bench.memory.plugins.hooks import OPENING, Watched
from outcome_bench.memory.plugins.session import Session
from outcome_bench.records import Conversation, Ending, MemoryUse, Step, ToolResult

_PREVIEW_CHARACTERS = 1000
"""An agent shows only the start of a long text, and says where the rest is."""
_CANNOT_RUN = (126, 127)


def use_of(session: Session, attempt: Attempt, evidence: Sequence[str]) -> MemoryUse:
    """Raises Stopped if a part of it did not work. Having nothing to say is no failure."""
    assert attempt.requests
    requests, hooks = attempt.requests, session.watch.hooks
    if problem := next(_problems(session, attempt, requests), None):
        raise Stopped(
            f"The memory of {session.system.name} did not reach the model: {problem}.{session.log}\n"
            "That is a fault of the setup and no result, so the trial was not scored."
        )
    said = [(each.for_the_model(hooks[each.hook].event), each.seconds) for each in session.fired]
    said += [(text, 0) for _, text in _shown(session)]
    arrived = [(_sent_of(text, requests), seconds) for text, seconds in said if text]
    pushed = [(text, seconds) for text, seconds in arrived if text]
    results = list(_results(session, attempt.conversation.steps))
    texts = [text for text, _ in pushed] + [each.text for each in results if not each.error]
    return MemoryUse(
        pushed=bool(pushed),
        calls=len(results),
        errors=sum(each.error for each in results) + sum(bool(f.status) for f in session.fired),
        characters=sum(map(len, texts)),
        cuts=sum(not requests.was_sent(_longest_line(text[-200:])) for text, _ in said if text),
        seconds=tuple(seconds for _, seconds in pushed if seconds),
        evidence_recalled=shows_any("\n".join(texts), evidence) if evidence else None,
        delivered=bool(pushed or session.wiring.servers or session.plugin.expect),
        hooks=dict(Counter(hooks[each.hook].event for each in session.fired)),
    )


def with_its_push(conversation: Conversation, session: Session, requests: Requests) -> Conversation:
    """Set what it said at the start apart from the agent's own prompt, for a transcript's reader."""
    events = [session.watch.hooks[each.hook].event for each in session.fired]
    said = [f.for_the_model(e) for f, e in zip(session.fired, events, strict=True) if e in OPENING]
    said += [text for _, text in _shown(session)]
    pushed = [sent for text in said if text and (sent := _sent_of(text, requests))]
    system = conversation.system
    for text in pushed:
        system = system.replace(text, "[memory]", 1)
    return conversation.replace(system=system, pushed="\n\n".join(pushed))


def _problems(session: Session, attempt: Attempt, requests: Requests) -> Iterator[str]:
    first = {firing.hook: firing for firing in reversed(session.fired)}
    for number, hook in enumerate(session.watch.hooks):
        name = f"its {hook.event} hook"
        if not (firing := first.get(number)):
            if _was_due(hook, attempt, session.shells):
                yield f"{name} never fired. Check that the agent loads and trusts hooks"
        elif firing.status in _CANNOT_RUN or (hook.opens and firing.status):
            said = textwrap.shorten(printable(firing.err[-500:]), 500) or "nothing"
            yield f"{name} ended with status {firing.status}, and said: {said}"
        elif hook.opens and firing.status is None:
            yield f"{name} ran out of time. Set plugin.hook_seconds in its arm file, or lower --jobs"
        elif hook.opens:
            yield from _unsent(firing.for_the_model(hook.event), f"what {name} printed", requests)
    for server in session.wiring.servers:
        if not any(is_of_server(server, tool, session.tool_separator) for tool in requests.offered):
            yield f"no request offered a tool of its MCP server {server}"
    for path, text in _shown(session):
        yield from _unsent(text, f"its file {path}", requests)
    for text in map(session.text, session.plugin.expect):
        if not requests.was_sent(text):
            yield f"no request held {text!r}, which its arm file expects"


def _was_due(hook: Watched, attempt: Attempt, shells: Sequence[str]) -> bool:
    if hook.event in ("PreToolUse", "PostToolUse"):
        # The agent may have been stopped during its last step.
        return any(
            hook.is_sure_of(call.name, shells) and not result.error
            for step in attempt.conversation.steps[:-1]
            for call, result in zip(step.reply.calls, step.results, strict=False)
        )
    return hook.opens or (hook.event == "Stop" and attempt.ending is Ending.ANSWERED)


def _unsent(text: str, what: str, requests: Requests) -> Iterator[str]:
    if text and not requests.was_sent(line := _longest_line(text[:_PREVIEW_CHARACTERS])):
        yield f"no request held this line of {what}: {shorten(line, 80)!r}"


def _sent_of(text: str, requests: Requests) -> str:
    if requests.was_sent(text):
        return text
    return "\n".join(line for line in text.splitlines()[:500] if line and requests.was_sent(line))


def _longest_line(text: str) -> str:
    return max(text.splitlines(), key=len)


def _shown(session: Session) -> Iterator[tuple[str, str]]:
    for name in session.plugin.shows:
        if (file := session.snapshot / name).is_file():
            yield name, NOT_FOR_THE_MODEL.sub("\n", decode(file.read_bytes())).strip()


def _results(session: Session, steps: Sequence[Step]) -> Iterator[ToolResult]:
    servers, separator = session.wiring.servers, session.tool_separator
    for step in steps:
        for call, result in zip(step.reply.calls, step.results, strict=False):
            if any(is_of_server(server, call.name, separator) for server in servers):
                yield result
