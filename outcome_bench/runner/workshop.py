"""Runs plugins outside any trial, to fill their state. Their containers hold no repository."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from threading import Event

from outcome_bench.agents.external.agent import ExternalAgent
from outcome_bench.agents.external.launch import URL
from outcome_bench.agents.external.plugged import Plugged
from outcome_bench.agents.external.program import HOME, program_of
from outcome_bench.agents.external.prompt import Reading
from outcome_bench.agents.memory import AttachedMemory
from outcome_bench.agents.plugin_use import use_of
from outcome_bench.base.text import decode
from outcome_bench.errors import Fault, InputError, Stopped
from outcome_bench.memory.arm import Arm
from outcome_bench.memory.plugins.archives import MAX_STATE_BYTES
from outcome_bench.memory.plugins.parts import allowance_of, layers_by_arm
from outcome_bench.memory.plugins.session import Session
from outcome_bench.memory.sources.protocol import TakenIn
from outcome_bench.models.meter import Account, Meter
from outcome_bench.models.protocol import Model
from outcome_bench.records.design import Design
from outcome_bench.records.episodes import Episode
from outcome_bench.records.filling import Spent
from outcome_bench.records.trials import Ending
from outcome_bench.runner.services import sandboxes, started_model
from outcome_bench.sandbox.packages import Packages
from outcome_bench.sandbox.protocol import Container, Sandboxes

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
        design: Design,
        layers: Mapping[str, tuple[Packages, ...]],
        account: Account | None,
        *,
        boxes: Callable[[], AbstractContextManager[Sandboxes]],
        model: Callable[[], AbstractContextManager[Model]],
    ) -> None:
        """Without an `account` it calls no model. Each job opens `boxes` and `model` anew."""
        program = program_of(design)
        assert program
        self._design, self._account, self._boxes, self._model = design, account, boxes, model
        self._agent, self._layers = ExternalAgent(program, design.model), layers
        self.postponed: dict[str, tuple[int, int]] = {}
        """By arm, the characters that a model has still to read, and in about how many sessions."""

    @property
    def may_spend(self) -> bool:
        return self._account is not None

    def postpone(self, arm: Arm, characters: int, sessions: int) -> None:
        before = self.postponed.get(arm.name, (0, 0))
        self.postponed[arm.name] = before[0] + characters, before[1] + sessions

    def ingest(self, arm: Arm, episodes: Sequence[Episode], state: Path, into: Path) -> TakenIn:
        session, taken = Session(arm, state), TakenIn(Spent(0))
        lines = (json.dumps(e.model_dump(mode="json") | {"text": e.text}) + "\n" for e in episodes)
        with self._container(arm) as box:
            box.put(_FILES["episodes"], "".join(lines).encode())
            if session.plugin.ingest_is_free:
                session.restore(box, _NO_MODEL | _FILES)
                session.run(box, "ingest", session.plugin.ingest)
            else:
                with (
                    self._meter(arm) as meter,
                    Plugged(session, box, self._agent.program, meter).serving(**_FILES) as gateway,
                ):
                    session.run(box, "ingest", session.plugin.ingest)
                if gateway.fault:
                    raise Fault(gateway.fault)
                if gateway.refused:
                    raise Stopped(f"{arm.name} could not be filled. {gateway.refused[0]}")
                taken = TakenIn(meter.counted)
            dropped = decode(box.get(_FILES["dropped"], MAX_STATE_BYTES) or b"").splitlines()
            session.final_state(box, into)
        return taken._replace(dropped={line.strip() for line in dropped})

    def read(
        self, arm: Arm, episodes: Sequence[Episode], state: Path, into: Path, system: str = _READ
    ) -> TakenIn:
        design, session = self._design, Session(arm, state, kept=True)
        brief = Reading(
            system=system,
            question="\n\n".join(episode.text for episode in episodes),
            fields=(),
            seed=design.task_set.seed,
            limits=design.limits,
            tools=design.tools,
        )
        with self._container(arm) as box, self._meter(arm) as meter:
            with meter.timing():
                attempt = self._agent.solve(brief, box, meter, AttachedMemory.of_plugin(session))
            if attempt.ending in (Ending.LOST, Ending.CRASHED):
                raise Fault(attempt.fault or attempt.conversation.steps[-1].notice)
            use_of(session, attempt, ())
            session.final_state(box, into)
        return TakenIn(meter.counted)

    def adopt(self, arm: Arm, corpus: str, state: Path, into: Path) -> None:
        session = Session(arm, state)
        with self._container(arm) as box:
            session.restore(box, _NO_MODEL | {"corpus": corpus})
            session.run(box, "adopt", session.plugin.adopt)
            session.final_state(box, into)

    @contextmanager
    def _container(self, arm: Arm) -> Iterator[Container]:
        """On the image of the arm's trials, so that nothing is installed twice."""
        place = self._agent.workplace(None).replace(for_plugin=allowance_of(arm, self._design))
        try:
            with (
                self._boxes() as boxes,
                boxes.open(place.replace(layers=place.layers + self._layers[arm.name])) as box,
            ):
                assert isinstance(box, Container)
                yield box
        except Fault as fault:
            raise Stopped(f"Filling {arm.name} was cut short: {fault}") from None

    @contextmanager
    def _meter(self, arm: Arm) -> Iterator[Meter]:
        assert self._account
        spec, limits = self._design.model, self._design.limits
        with self._model() as model:
            yield Meter(model, spec, limits, Event(), self._account, f"filling {arm.name}")


def on_this_machine(
    design: Design, arms: Sequence[Arm], account: Account | None
) -> ContainerWorkshop:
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
        with started_model(design) as (started, _):
            yield started

    return ContainerWorkshop(design, layers_by_arm(arms), account, boxes=boxes, model=model)
