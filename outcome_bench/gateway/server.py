"""One trial's gateway: who may call, what is refused, and how the trial ends."""

import hmac
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from pydantic_core import to_json

from outcome_bench.base.listening import Listener
from outcome_bench.base.text import printable, shorten
from outcome_bench.errors import Fault, InputError
from outcome_bench.gateway.connections import LARGEST_REQUEST, Exchange, accepting
from outcome_bench.gateway.dialects.protocol import Dialect
from outcome_bench.gateway.dialects.registry import DIALECTS
from outcome_bench.gateway.recorder import Recorder
from outcome_bench.gateway.relay import Rejected, Relay, counted_tokens
from outcome_bench.gateway.request import Refused, Request, decoded
from outcome_bench.gateway.sizes import Sizes
from outcome_bench.gateway.standing import GivenUp, Standing
from outcome_bench.gateway.translation import Scripted, Translation
from outcome_bench.models.failures import NO_CONTEXT
from outcome_bench.models.meter import LimitReached, Meter
from outcome_bench.models.sdk import GARBLED, SdkModel
from outcome_bench.records import Conversation, Ending, Reply

_COUNT = "/v1/messages/count_tokens"
_MOST_REFUSALS = 50
_BYTES_A_TOKEN = 4


@dataclass
class _Call:
    """An agent's call as the meter makes it: for as long as the trial and the agent still want it."""

    way: Relay | Translation
    standing: Standing
    client: Exchange
    of_memory: bool
    attempted: bool = False

    @property
    def can_repeat(self) -> bool:
        return self.way.can_repeat

    def check(self) -> None:
        self.standing.require_open(self.of_memory)
        if self.attempted and self.client.hung_up:
            raise GivenUp
        self.way.keep_waiting()

    def attempt(self, cap: int) -> Reply:
        self.attempted = True
        try:
            return self.way.attempt(cap, partial(self.standing.require_time, self.of_memory))
        except (Fault, Rejected) as failure:
            self.standing.stumbled(failure, self.of_memory)
            raise


class Gateway:
    def __init__(self, meter: Meter, stop_status: int) -> None:
        self.model = meter.spec.name.partition("/")[2]
        """The name that the agent must ask for."""
        self.token, self.memory_token = (f"ob-{secrets.token_hex(20)}" for _ in range(2))
        self.last_reply: Reply | None = None
        self.refused: list[str] = []
        """Each distinct request that was not passed on, as a sentence."""
        self.standing = Standing(meter)
        self._meter, self._stop_status = meter, stop_status
        self._recorder, self._sizes = Recorder(), {False: Sizes(), True: Sizes()}
        model = meter.model
        self._line = model.line if isinstance(model, SdkModel) and model.relays else None

    @property
    def ending(self) -> Ending | None:
        """The limit that the agent met."""
        return self.standing.ending

    @property
    def fault(self) -> str | None:
        """Why the trial is lost."""
        return self.standing.fault

    @property
    def offered(self) -> set[str]:
        """The tools that the model was offered. One in a namespace is NAMESPACE__NAME."""
        return set(self._recorder.tools)

    def was_sent(self, text: str) -> bool:
        """Whether the agent's requests brought this to the model, however it was spaced."""
        return self._recorder.was_sent(text)

    def conversation(self, question: str, pushed: str = "") -> Conversation:
        whole = self._recorder.conversation(question, pushed)
        stored = whole.model_dump_json()
        hidden = self._without_tokens(stored)
        return whole if hidden == stored else Conversation.model_validate_json(hidden)

    def handle(self, client: Exchange) -> None:
        if client.method in ("GET", "HEAD") and client.path in ("/", "/api/hello"):
            return client.respond(200, b"{}")
        of_memory = _bears(client, self.memory_token)
        if not (of_memory or _bears(client, self.token)):
            return client.refuse(401, "This is not the token of this trial.")
        if client.method == "GET" and client.path == "/v1/models":
            entry = {"id": self.model, "object": "model", "type": "model"}
            return client.respond(200, to_json({"object": "list", "data": [entry], "models": []}))
        dialect = DIALECTS.get("/v1/messages" if client.path == _COUNT else client.path)
        if client.method != "POST" or not dialect:
            return self._refuse(client, of_memory, 404, f"{client.method} {client.path}")
        try:
            request = self._request(dialect, client.read())
        except Refused as what:
            return self._refuse(client, of_memory, self._stop_status, str(what))
        with self.standing.call():
            if client.path == _COUNT:
                self._count(dialect, request, client, of_memory)
            else:
                self._call(dialect, request, client, of_memory)
        return client.refuse(self._stop_status, self.standing.explanation)

    def _request(self, dialect: Dialect, data: bytes | None) -> Request:
        if data is None:
            raise Refused(f"a call of over {LARGEST_REQUEST >> 20} MB")
        try:
            body = decoded(data)
            if body["model"] != self.model:
                raise Refused(f"another model ({body['model']}) than {self.model}")
            request = dialect.request(body)
            dialect.settings(body, self._meter.spec, self._meter.spec.max_output_tokens)
        except GARBLED as error:
            raise Refused(f"a call that cannot be read ({type(error).__name__})") from None
        return request

    def _call(self, dialect: Dialect, request: Request, client: Exchange, of_memory: bool) -> None:
        meter, standing, sizes = self._meter, self.standing, self._sizes[of_memory]
        if not of_memory:
            self._recorder.take_results(request)
        model = meter.model
        if of_memory and isinstance(model, Scripted):
            model = model.understudy
        way = (
            Relay(self._line, meter.spec, dialect, request, client)
            if self._line
            else Translation(model, dialect, request, client)
        )
        call = _Call(way, standing, client, of_memory)
        try:
            call.check()
            reply = meter.call(call, sizes.of(request), of_memory=of_memory)
        except Rejected:
            return way.finish()
        except LimitReached as limit:
            if not of_memory:
                if call.attempted:
                    self._recorder.add(request, Reply(), arrived=True)
                return standing.reach(limit.ending)
            what = "more than the trial's limits allow"
            return self._refuse(client, of_memory, self._stop_status, what)
        standing.recovered(of_memory)
        if reply.stop != "context":
            sizes.learn(request, reply.usage)
        if not of_memory:
            if reply.stop == "context" and len(meter.replies) == 1:
                raise InputError(NO_CONTEXT)
            self._recorder.add(request, reply, arrived=reply.stop != "context")
            self.last_reply = reply
        return way.finish()

    def _count(self, dialect: Dialect, request: Request, client: Exchange, of_memory: bool) -> None:
        check = partial(self.standing.require_open, of_memory)
        check()
        tokens = self._line and counted_tokens(self._line, dialect, request, client, check)
        guess = sum(len(part.text) for part in request.parts) // _BYTES_A_TOKEN
        client.respond(200, to_json({"input_tokens": tokens or guess}))

    def _refuse(self, client: Exchange, of_memory: bool, status: int, what: str) -> None:
        what = shorten(printable(self._without_tokens(what)), 200)
        sentence = f"The {'memory' if of_memory else 'agent'} asked for {what}, which was refused."
        if sentence not in self.refused and len(self.refused) < _MOST_REFUSALS:
            self.refused.append(sentence)
        client.refuse(status, sentence)

    def _without_tokens(self, text: str) -> str:
        return text.replace(self.token, "[token]").replace(self.memory_token, "[token]")


def _bears(client: Exchange, token: str) -> bool:
    shown = (client.headers.get(name, "") for name in ("x-api-key", "authorization"))
    return any(
        hmac.compare_digest(each.rpartition(" ")[2].encode(), token.encode()) for each in shown
    )


@contextmanager
def serving(
    listener: Listener, meter: Meter, *, stop_status: int, on_end: Callable[[], None]
) -> Iterator[Gateway]:
    """Once the trial has ended, calls get `stop_status`, and soon after `on_end` is called.

    What must stop the whole run, such as a cap or a bad key, is raised as the block ends.
    """
    gateway = Gateway(meter, stop_status)
    with gateway.standing.watched(on_end), accepting(listener, gateway.handle):
        yield gateway
