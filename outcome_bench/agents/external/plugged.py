"""What comes before and after a program's work, where its memory runs in the same container."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from outcome_bench.agents.external import launch
from outcome_bench.agents.external.launch import Launch
from outcome_bench.agents.external.program import HOME, Program
from outcome_bench.errors import Stopped
from outcome_bench.gateway.server import Gateway, serving
from outcome_bench.memory.plugins.session import Session
from outcome_bench.models.meter import Meter
from outcome_bench.sandbox.protocol import Container, Output


class Plugged:
    def __init__(self, session: Session, box: Container, program: Program, meter: Meter) -> None:
        self.session, self.box, self._program, self._meter = session, box, program, meter
        session.shells = program.script.plain if program.script else []
        session.tool_separator = program.tool_separator
        self._lock, self._is_storing, self._was_killed = threading.Lock(), False, False

    @contextmanager
    def serving(self, **values: str) -> Iterator[Gateway]:
        """The gateway, with the state restored. `values` are placeholders beyond the usual."""
        listener, failure = self.box.listener(launch.GATEWAY_PORT), None

        def on_end() -> None:
            with self._lock:
                if not (self._is_storing and gateway.ending and not gateway.fault):
                    self._was_killed = True
                    self.box.interrupt()

        with serving(
            listener, self._meter, stop_status=self._program.stop_status, on_end=on_end
        ) as gateway:
            values |= {"url": launch.URL, "model": gateway.model, "home": HOME}
            values["memory_token"] = gateway.memory_token
            with self._meter.watch.stopped():
                self.session.restore(self.box, values)
            try:
                yield gateway
            except Stopped as stop:  # A cap or a provider's fault may be why, and then goes first.
                failure = stop
        if failure and not gateway.fault:
            raise failure

    def run(self, started: Launch, gateway: Gateway, seconds: float) -> Output:
        """Only the program's own work is on the trial's clock."""
        with self._meter.watch.stopped():
            self.session.start(self.box)
        started = self._with_features(started).replace(shares_container=True)
        output = started.run(self.box, seconds)
        with self._lock:
            self._is_storing = True
        if self._meter.replies and not gateway.fault:
            with self._meter.watch.stopped():
                self.session.finish(self.box, killed=output.overflowed or self._was_killed)
        return output

    def _with_features(self, started: Launch) -> Launch:
        plugin, wiring = self.session.plugin, self.session.wiring
        values = started.values | {"plugin_folder": wiring.folder, "hooks": wiring.hooks}
        uses = [(name, values) for name in plugin.features if name != "server"]
        for name, program in wiring.servers.items():
            uses.append(("server", values | {"server_name": name, "server_program": program}))
        for name, given in uses:
            started = started.plus(self._program.features[name].filled(given))
        return started
