"""Runs a plugin outside any trial, to fill its state. Its container holds no repository."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from threading import Event

from pydantic import JsonValue

from outcome_bench.agents.external.agent import ExternalAgent
from outcome_bench.agents.external.launch import URL
from outcome_bench.agents.external.plugged import Plugged
from outcome_bench.agents.external.program import HOME
from outcome_bench.agents.external.prompt import Reading
from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.agents.plugin_use import use_of
from outcome_bench.base.text import decode
from outcome_bench.errors import Fault, InputError, Stopped
from outcome_bench.memory.plugins.archives import MAX_STATE_BYTES
from outcome_bench.memory.plugins.session import Session
from outcome_bench.memory.sources.protocol import TakenIn
from outcome_bench.models.meter import Account, Meter
from outcome_bench.models.protocol import Model
from outcome_bench.records import Design, Ending, Episode, Spent
from outcome_bench.runner.services import sandboxes, started_model
from outcome_bench.sandbox.protocol import Container, Sandboxes
from outcome_bench.setup.setup import Setup

_READ = (
    "Below is a part of this project's history, oldest first. You will be asked about it in later "
    "sessions, which will not show it to you. Put what will be of use into your memory, with the "
    "names, dates and ids that go with it. Then reply with a short summary."
)
_FILES = {"episodes": "/tmp/episodes.jsonl", "dropped": "/tmp/dropped"}
_NO_MODEL = {"home": HOME, "url": URL, "model": "none", "memory_token": "none"}


class ContainerWorkshop:
    def __init__(
        self,
        setup: Setup,
        account: Account | None,
        *,
        boxes: Callable[[], AbstractContextManager[Sandboxes]],
        model: Callable[[], AbstractContextManager[Model]],
    ) -> None:
        """Without an `account` it calls no model. Each job opens `boxes` and `model` anew."""
        assert setup.agent.program
        assert setup.arm.memory
        self._setup, self._account, self._boxes, self._model = setup, account, boxes, model
        self._agent = ExternalAgent(setup.agent.program, setup.model)
        self._plugin = setup.arm.memory
        self.postponed = 0, 0
        """The characters that a model has still to read, and in about how many sessions."""

    @property
    def may_spend(self) -> bool:
        return self._account is not None

    @property
    def identity(self) -> list[JsonValue]:
        setup = self._setup
        model = setup.model.model_dump(mode="json", exclude={"price", "api_key_env"})
        return [setup.agent.in_the_design["program"], model, setup.limits.model_dump()]

    def postpone(self, characters: int, sessions: int) -> None:
        self.postponed = self.postponed[0] + characters, self.postponed[1] + sessions

    def ingest(self, episodes: Sequence[Episode], state: Path, into: Path) -> TakenIn:
        session, taken = Session(self._plugin, state), TakenIn(Spent(0))
        lines = (json.dumps(e.model_dump(mode="json") | {"text": e.text}) + "\n" for e in episodes)
        with self._container() as box:
            box.put(_FILES["episodes"], "".join(lines).encode())
            if session.plugin.ingest_is_free:
                session.restore(box, _NO_MODEL | _FILES)
                session.run(box, "ingest", session.plugin.ingest)
            else:
                with (
                    self._meter() as meter,
                    Plugged(session, box, self._agent.program, meter).serving(**_FILES) as gateway,
                ):
                    session.run(box, "ingest", session.plugin.ingest)
                if gateway.fault:
                    raise Fault(gateway.fault)
                if gateway.refused:
                    raise Stopped(f"{self._plugin.name} could not be filled. {gateway.refused[0]}")
                taken = TakenIn(meter.counted)
            dropped = decode(box.get(_FILES["dropped"], MAX_STATE_BYTES) or b"").splitlines()
            session.final_state(box, into)
        return taken._replace(dropped={line.strip() for line in dropped})

    def read(
        self, episodes: Sequence[Episode], state: Path, into: Path, system: str = _READ
    ) -> TakenIn:
        setup, session = self._setup, Session(self._plugin, state, kept=True)
        brief = Reading(
            system=system,
            question="\n\n".join(episode.text for episode in episodes),
            fields=(),
            seed=0,  # A program takes none.
            limits=setup.limits,
            tools=setup.tools,
        )
        with self._container() as box, self._meter() as meter:
            with meter.timing():
                memory = AttachedMemory(setup.arm.name, plugin=session)
                attempt = self._agent.solve(brief, box, meter, memory)
            if attempt.ending in (Ending.LOST, Ending.CRASHED):
                raise Fault(attempt.fault or attempt.conversation.steps[-1].notice)
            use_of(session, attempt, ())
            session.final_state(box, into)
        return TakenIn(meter.counted)

    def adopt(self, corpus: str, state: Path, into: Path) -> None:
        session = Session(self._plugin, state)
        with self._container() as box:
            session.restore(box, _NO_MODEL | {"corpus": corpus})
            session.run(box, "adopt", session.plugin.adopt)
            session.final_state(box, into)

    @contextmanager
    def _container(self) -> Iterator[Container]:
        """On the image of the arm's trials, so that nothing is installed twice."""
        place = self._setup.workplace(None)
        assert place
        try:
            with self._boxes() as boxes, boxes.open(place) as box:
                assert isinstance(box, Container)
                yield box
        except Fault as fault:
            raise Stopped(f"Filling {self._plugin.name} was cut short: {fault}") from None

    @contextmanager
    def _meter(self) -> Iterator[Meter]:
        assert self._account
        spec, limits = self._setup.model, self._setup.limits
        with self._model() as model:
            yield Meter(model, spec, limits, Event(), self._account, f"filling {self._plugin.name}")


def on_this_machine(design: Design, setup: Setup, account: Account | None) -> ContainerWorkshop:
    @contextmanager
    def boxes() -> Iterator[Sandboxes]:
        with ExitStack() as stack:
            try:
                started = stack.enter_context(sandboxes(design, 1))
            except InputError as error:
                raise InputError(
                    f"A plugin is filled on this machine, in a container. {error}"
                ) from None
            yield started

    @contextmanager
    def model() -> Iterator[Model]:
        with started_model(design, setup) as (started, _):
            yield started

    return ContainerWorkshop(setup, account, boxes=boxes, model=model)
