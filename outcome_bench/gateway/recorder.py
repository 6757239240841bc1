"""Makes one transcript of an agent's calls. Each text is kept once, however often it was sent."""

import threading
from dataclasses import dataclass, field

from outcome_bench.gateway.request import Mark, Part, Request, results_of, text_of
from outcome_bench.records import Conversation, Reply, Step, Tool

_NEW = "[Conversation {} begins: a subagent, a side request, or a fresh start after compaction.]"
_BACK = "[Back in conversation {}.]"
_DROPPED = "[The agent dropped that reply, and asked again.]"
_WRAPPED = "[The agent's first message, around the task:]"


@dataclass
class _Turn:
    reply: Reply
    thread: int
    before: str
    """What the model was told for this turn, other than results."""
    results: dict[str, Part] = field(default_factory=dict)


class Recorder:
    def __init__(self) -> None:
        self.tools: dict[str, Tool] = {}
        self._lock = threading.Lock()
        self._turns: list[_Turn] = []
        self._opening: list[Part] = []
        self._shown: set[Mark] = set()
        self._asked: set[Mark] = set()
        """What was said in the latest request."""
        self._sent: dict[Mark, str] = {}
        self._awaited: dict[str, _Turn] = {}
        self._latest: dict[int, set[str]] = {}
        """Of each conversation's latest reply, the ids of its calls, or else its text."""

    def take_results(self, request: Request) -> None:
        """Also from a request that goes no further, so that the last turn has its results."""
        with self._lock:
            for part in reversed(request.parts):  # Some servers give every call the same id.
                if part.kind == "result" and (turn := self._awaited.pop(part.id, None)):
                    turn.results[part.id] = part

    def add(self, request: Request, reply: Reply, *, arrived: bool) -> None:
        """A counted turn. It has not `arrived` if the provider turned it away."""
        with self._lock:
            thread, mark = self._thread_of(request)
            fresh = [part for key, part in request.marked.items() if key not in self._shown]
            self._shown.update(request.marked)
            self._asked = {key for key, part in request.marked.items() if part.kind != "other"}
            if arrived:
                self._note_arrival(request)
            if not self._turns:
                self._opening = fresh
            told = [p.text for p in fresh if p.kind in ("system", "user") and p.text]
            turn = _Turn(reply, thread, "\n\n".join(filter(None, [mark, *told])))
            self._turns.append(turn)
            self._awaited |= {call.id: turn for call in reply.calls}
            said = {call.id for call in reply.calls} or {reply.text}
            if said != {""} or reply.calls or thread not in self._latest:
                self._latest[thread] = said

    def was_sent(self, text: str) -> bool:
        with self._lock:
            return _plain(text) in " ".join(map(_plain, self._sent.values()))

    def conversation(self, question: str, pushed: str) -> Conversation:
        with self._lock:
            turns = list(self._turns)
            notices = [turn.before for turn in turns[1:]]
            steps = tuple(
                Step(reply=t.reply, results=results_of(t.reply.calls, t.results), notice=notice)
                for t, notice in zip(turns, [*notices, ""], strict=False)
            )
            tools = tuple(self.tools.values())
        whole = Conversation(system="", question=question, pushed=pushed, tools=tools, steps=steps)
        first = text_of(self._opening, "user")
        for text, name in ((whole.opening, "[task]"), (question, "[task]"), (pushed, "[memory]")):
            first = first.replace(text, name, 1) if text else first
        wrapper = "" if first.strip() in ("", "[task]") else f"{_WRAPPED}\n{first}"
        system = [text_of(self._opening, "system"), wrapper]
        return whole.replace(system="\n\n".join(filter(None, system)))

    def _note_arrival(self, request: Request) -> None:
        self.tools |= request.tools
        for mark, part in request.marked.items():
            if part.kind in ("system", "user", "result"):
                self._sent.setdefault(mark, part.text)

    def _thread_of(self, request: Request) -> tuple[int, str]:
        """A request goes on with a conversation if it quotes that one's latest reply last."""
        quoted: set[str] = set()
        for part in reversed(request.parts):
            if part.kind in ("call", "assistant"):
                quoted.add(part.id if part.kind == "call" else part.text)
            elif quoted and part.kind in ("user", "result"):
                break
        for thread, latest in reversed(self._latest.items()):
            if quoted & latest:
                return thread, "" if thread == self._turns[-1].thread else _BACK.format(thread)
        if self._asked and self._asked <= request.marked.keys():
            return self._turns[-1].thread, _DROPPED
        return len(self._latest) + 1, _NEW.format(len(self._latest) + 1)


def _plain(text: str) -> str:
    return " ".join(text.split())
