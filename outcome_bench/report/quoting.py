"""A transcript as a row of events, and the few lines of it that bear on a claim."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from outcome_bench.base.text import count, shorten
from outcome_bench.store.run_dir import Transcript

SPEAKERS = {
    "system": "The system prompt had",
    "question": "The first message had",
    "memory": "The memory showed",
    "agent": "The agent said",
    "call": "The agent called",
    "result": "It got back",
    "error": "It got an error",
    "notice": "The harness said",
    "given to the memory": "Given to the memory",
}
_MOST_QUOTES, _FIRST_LINES, _LONGEST_LINE = 3, 6, 400
_WRAPPED_OVER = 4
"""Lines that one sentence may take."""


class Event(NamedTuple):
    who: str
    text: str
    turn: int = 0
    """From 1. What came before the first turn, or after the last, has none."""
    tool: str | None = None


class Quote(NamedTuple):
    title: str
    text: str
    is_match: bool = False
    """Whether it has what was looked for. If not, it shows what came instead."""


def events(transcript: Transcript) -> Iterator[Event]:
    conversation = transcript.conversation
    if conversation.pushed:
        yield Event("memory", conversation.pushed)
    for turn, step in enumerate(conversation.steps, 1):
        # A model without native tool calls has nothing but the call in its text.
        if step.reply.text and not (step.reply.calls and step.reply.text.lstrip().startswith("{")):
            yield Event("agent", step.reply.text, turn)
        results = iter(step.results)
        for call in step.reply.calls:
            yield Event("call", f"{call.name} {call.arguments}", turn, call.name)
            if result := next(results, None):
                yield Event("error" if result.error else "result", result.text, turn, call.name)
        if step.notice:
            yield Event("notice", step.notice, turn)
    yield from (Event("given to the memory", each.text) for each in transcript.given or ())


def quotes(among: Iterable[Event], holds: Callable[[str], bool], after: int = 0) -> list[Quote]:
    """The first passages that hold something, each with so many lines after it."""
    found = (
        Quote(_title(event), passage, is_match=True)
        for event in among
        if holds(event.text)
        for passage in _passages(event.text.split("\n"), holds, after)
    )
    distinct: dict[str, Quote] = {}  # A memory gives the same each time that it is asked.
    for quote in found:
        distinct.setdefault(quote.text, quote)
        if len(distinct) == _MOST_QUOTES:
            break
    return list(distinct.values())


def opening_of(event: Event) -> Quote:
    lines = event.text.split("\n")
    more = [f"[{count(left, 'more line')}]"] if (left := len(lines[_FIRST_LINES:])) else []
    shown = (shorten(line, _LONGEST_LINE) for line in lines[:_FIRST_LINES])
    return Quote(_title(event), "\n".join([*shown, *more]))


def _title(event: Event) -> str:
    return SPEAKERS[event.who] + f", in turn {event.turn}" * bool(event.turn)


def _passages(lines: list[str], holds: Callable[[str], bool], after: int) -> list[str]:
    for size in range(1, _WRAPPED_OVER + 1):
        runs = ((at, "\n".join(lines[at : at + size])) for at in range(len(lines)))
        if found := list(islice(((at, run) for at, run in runs if holds(run)), _MOST_QUOTES)):
            return [
                "\n".join(
                    [_around(run, holds)]
                    + [shorten(line, _LONGEST_LINE) for line in lines[at + size :][:after]]
                )
                for at, run in found
            ]
    return []


def _around(text: str, holds: Callable[[str], bool]) -> str:
    """A memory may give all that it has in one line."""
    size = 2 * _LONGEST_LINE
    starts = range(0, len(text), _LONGEST_LINE)
    start = next((at for at in starts if holds(text[at : at + size])), 0)
    return "…" * bool(start) + shorten(text[start:], size + 1)
