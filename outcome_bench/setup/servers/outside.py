"""A server that was granted the network or a secret. The agent gets its tools, and no more.

One with a command runs in a container of its own. One at a URL is called from this process.
"""

import json
import textwrap
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from outcome_bench.agents.external.bridge import offering, over_socket
from outcome_bench.agents.toolbox import Action, Toolbox
from outcome_bench.base.listening import hang_up, next_caller
from outcome_bench.base.processes.child import MAX_LINE_BYTES, Clock
from outcome_bench.base.text import printable
from outcome_bench.errors import Fault, Stopped
from outcome_bench.memory.connection import MODES, Connection, Transport, Web, cause, is_an_answer
from outcome_bench.records import Tool, ToolResult
from outcome_bench.sandbox.protocol import Container, Output, Sandbox, socket_named
from outcome_bench.setup.attachments.protocol import Scene
from outcome_bench.setup.servers.listed import Grant, Listed

_SOCKET, _SCRIPT = socket_named("server"), "/tmp/server"
_START_SECONDS = 120
_LOG_CHARACTERS = 1500
_SHORTEST_SECRET = 6


@contextmanager
def offered(
    name: str,
    listed: Listed,
    script: str,
    grant: Grant,
    secrets: Mapping[str, str],
    at: str,
    scene: Scene,
) -> Iterator[None]:
    """On the socket `at` in the agent's container. `listed` and `script` hold the secrets."""
    hide, logs = partial(_without, secrets), list[Future[Output]]()
    web = Web(listed.url, listed.headers) if listed.url else None
    ways = web.ways() if web else ((None, mode) for mode in MODES)
    for transport, mode in ways:
        with ExitStack() as stack:
            box = None
            if not transport:
                box, transport = stack.enter_context(_contained(script, grant, scene, logs))
            stack.callback((connection := Connection(transport, mode)).close)
            try:
                instructions = connection.open(Clock(_START_SECONDS, threading.Event()))
            except Exception as error:
                failure = cause(error)
                if is_an_answer(failure):
                    continue
                break
            call = partial(_call, connection, hide, box, scene)
            tools = Toolbox(
                [
                    Action(
                        Tool.model_validate_json(hide(t.model_dump_json())), partial(call, t.name)
                    )
                    for t in connection.tools.values()
                ]
            )
            listener, stop = scene.sandbox.listener(at), scene.sandbox.interrupt
            with offering(listener, tools, hide(instructions), scene.meter, stop):
                yield
            return
    status = (web and web.status) or 0
    why = f"HTTP status {status}" if status >= 400 else str(failure) or type(failure).__name__
    log = hide(logs[-1].result().text).strip()[-_LOG_CHARACTERS:] if logs else ""
    printed = log and f" It printed:\n{textwrap.indent(printable(log), '    ')}"
    raise Stopped(f"The server {name} did not start ({hide(why)}).{printed}")


@contextmanager
def _contained(
    script: str, grant: Grant, scene: Scene, logs: list[Future[Output]]
) -> Iterator[tuple[Container, Callable[[], Transport]]]:
    """With the agent's image, and the checkout as it was before the agent's work."""
    place = scene.spec.replace(
        sockets=(_SOCKET,), writable=False, for_plugin=None, network=bool(grant.network)
    )
    command = ["socat", f"UNIX-CONNECT:{_SOCKET}", f"EXEC:bash {_SCRIPT}"]
    with scene.sandboxes.open(place) as box, ThreadPoolExecutor(1) as pool, ExitStack() as stack:
        assert isinstance(box, Container)
        box.put(_SCRIPT, script.encode())
        logs.append(pool.submit(box.run, command, {}, 10**6, MAX_LINE_BYTES))
        stack.callback(box.interrupt)
        if not (connection := next_caller(box.listener(_SOCKET), _START_SECONDS)):
            box.check()
            raise Fault("a server's container did not call back")
        stack.enter_context(connection)
        stack.callback(hang_up, connection)
        yield box, partial(over_socket, connection, MAX_LINE_BYTES)


def _call(
    connection: Connection,
    hide: Callable[[str], str],
    box: Container | None,
    scene: Scene,
    tool: str,
    arguments: dict[str, Any],
) -> ToolResult:
    """The agent is told of the server's own failure, as it would be on the user's machine."""
    try:
        reply = connection.call(
            tool, arguments, Clock(scene.meter.limits.seconds, threading.Event())
        )
    except Exception as error:
        if box:
            _lose_with(box, scene.sandbox)
        return ToolResult(text=hide(f"The server failed: {cause(error)!r}"), error=True)
    return ToolResult(text=hide(reply.shown), error=reply.refused)


def _lose_with(servers: Container, agents: Sandbox) -> None:
    try:
        servers.check()
    except Fault as fault:
        assert isinstance(agents, Container)
        agents.lose(f"for a server, {fault}")


def _without(secrets: Mapping[str, str], text: str) -> str:
    for name, value in sorted(secrets.items(), key=lambda each: -len(each[1])):
        # A header's value may come back without its scheme, and any value inside JSON.
        for form in (value, json.dumps(value)[1:-1], value.rpartition(" ")[2]):
            text = text.replace(form, f"[{name}]") if len(form) >= _SHORTEST_SECRET else text
    return text
