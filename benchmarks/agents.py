"""Trials of agents that are programs of their own, against a script on loopback."""

import json
import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmarks.measure import CHILDREN, OURS, Bench, Row, Unavailable
from benchmarks.trials import FILE, small_run
from outcome_bench.agents.external.program import Program, read_program
from outcome_bench.agents.external.scripted import ScriptThroughAgent
from outcome_bench.base import catalog
from outcome_bench.gateway.connections import Exchange, accepting
from outcome_bench.gateway.dialects.registry import DIALECTS
from outcome_bench.gateway.translation import rendered
from outcome_bench.models.scripted import Play, ScriptedModel
from outcome_bench.records.chat import Conversation
from outcome_bench.sandbox.docker import docker_sandboxes
from outcome_bench.sandbox.protocol import SandboxSpec
from outcome_bench.store.run_dir import RunDir

MODELS = {
    "claude-code": "anthropic/claude-sonnet-5-5",
    "codex": "openai/gpt-6.2-sol",
    "mini-swe-agent": "openai-compatible/m",
    "opencode": "openai-compatible/m",
}
"""Real names, because an agent chooses its tools by the model's."""
SMALL_AGENT = Path(__file__).parent.parent / "examples/own-agent.toml"
_COMMANDS = 3
_JOBS, _SLOW_COMMANDS, _SLOW_SECONDS = 32, 7, 5
_ANSWER = {"commit": "0" * 7}


def beside_by_hand(agent: str, bench: Bench) -> Iterator[Row]:
    """Three commands and an answer, with a model that takes no time."""
    with _provider(installed(bench, catalog.find("agents", agent)), _COMMANDS, 0) as provider:
        flags = _flags(bench, agent, MODELS[agent], provider, repeats=bench.rounds)
        found = bench.run(
            sys.executable, CHILDREN / "by_hand.py", provider.file, *flags, weighed=False
        )
    if 2 * _turns(bench) != len(provider.calls):
        raise Unavailable(f"{agent} did not make the same calls on both sides.")
    ours, by_hand = map(statistics.median, json.loads(found.output.splitlines()[-1]))
    yield Row(
        f"a trial of {agent}",
        ours,
        "started by hand",
        by_hand,
        "at most 1.15x",
        ours <= 1.15 * by_hand,
    )


def many_at_once(bench: Bench) -> Iterator[Row]:
    """One pair for each job, once. The shipped agents would measure only how many cores there are."""
    with _provider(installed(bench, SMALL_AGENT), _SLOW_COMMANDS, _SLOW_SECONDS) as provider:
        flags = _flags(bench, SMALL_AGENT, "openai-compatible/slow", provider, repeats=_JOBS)
        whole = bench.run(*OURS, *flags, "--jobs", _JOBS, weighed=False).seconds
    ours = max(provider.calls) + _SLOW_SECONDS - min(provider.calls)
    ideal = _turns(bench) * _SLOW_SECONDS / _JOBS
    yield Row(
        f"{_JOBS} programs at once, from the first call to the last",
        ours,
        "the ideal",
        ideal,
        "at least 90%",
        ideal / ours >= 0.9,
        note=f"{ideal / ours:.0%} of its speed; the whole command {whole:.1f} s",
    )


@dataclass
class _Provider:
    model: ScriptThroughAgent
    seconds: float
    port: int
    file: Path
    """A socket to it, for a container without a gateway. The engine must be able to mount it."""
    calls: list[float] = field(default_factory=list)
    """When each began."""

    def handle(self, client: Exchange) -> None:
        began, body = time.monotonic(), client.read()
        if not (body and (dialect := DIALECTS.get(client.path))):
            return client.respond(200, b"{}")
        self.calls.append(began)
        request = dialect.request(json.loads(body))
        answer = rendered(self.model.reply(request.conversation()), dialect, request)
        time.sleep(max(0, began + self.seconds - time.monotonic()))
        return client.respond(answer.status, b"".join(answer.pieces), answer.headers)


@contextmanager
def _provider(program: Program, commands: int, seconds: float) -> Iterator[_Provider]:
    model = ScriptThroughAgent(ScriptedModel("script", partial(_reading, commands)), program.script)
    with ExitStack() as stack:
        on_a_port = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=256))
        file = Path(stack.enter_context(tempfile.TemporaryDirectory()), "socket")
        on_a_file = stack.enter_context(socket.create_server(str(file), family=socket.AF_UNIX))
        file.chmod(0o666)  # The agent is another user.
        provider = _Provider(model, seconds, on_a_port.getsockname()[1], file)
        for listener in (on_a_port, on_a_file):
            stack.enter_context(accepting(listener, provider.handle, most=1024))
        yield provider


def _reading(commands: int, conversation: Conversation) -> Play:
    for _ in range(commands):
        text = yield "shell", {"command": f"git cat-file blob HEAD:{FILE}"}
    return _ANSWER if "LIMIT" in text else {}


def installed(bench: Bench, agent: Path) -> Program:
    """Here, since a measured command has none of this machine's settings for package registries."""
    program = read_program(agent)
    with docker_sandboxes(1, 60) as boxes:
        boxes.image(SandboxSpec(workspace=bench.folder, layers=program.layers))
    return program


def _flags(
    bench: Bench, agent: object, model: str, provider: _Provider, repeats: int
) -> tuple[object, ...]:
    """One task, in two arms without a memory."""
    (bench.folder / "twin.toml").write_text('builtin = "none"')
    url = f"http://127.0.0.1:{provider.port}" + ("" if model.startswith("anthropic/") else "/v1")
    return (
        *(*small_run(bench, 2), "--repeats", repeats, "--arms", "twin.toml,none"),
        *("--agent", agent, "--model", model, "--base-url", url, "--max-tokens", 10**10),
        *("--api-key-env", "DUMMY_KEY"),
    )


def _turns(bench: Bench) -> int:
    """Of all trials, each of which must have run its commands and answered."""
    trials = RunDir(bench.folder / "run").trials()
    if failed := [trial.status for trial in trials if trial.answer != _ANSWER]:
        raise Unavailable(f"a trial ended as {failed[0]}.")
    return sum(trial.turns for trial in trials)
