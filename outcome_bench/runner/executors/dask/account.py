"""The run's account across Dask workers: a worker asks the controller before each call to a model.

A request is one of Dask's events, and its answer a call on the worker. So no task needs a client.
"""

import threading
import uuid
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any

from distributed import get_worker

from outcome_bench.errors import BenchError, Stopped
from outcome_bench.models.meter import Account
from outcome_bench.models.prices import Spend

_awaited: dict[str, Future[int | str]] = {}


class RemoteAccount:
    """A worker's side. It is made in the thread of the task that will use it."""

    def __init__(self, topic: str) -> None:
        self._topic, self._worker = topic, get_worker()
        self._task = self._worker.state.tasks[self._worker.get_current_task()]

    def reserve(self, purpose: str, worst: Spend) -> int:
        request = uuid.uuid4().hex
        answer = _awaited[request] = Future[int | str]()
        try:
            self._say(request=request, purpose=purpose, spend=list(worst))
            while not wait([answer], 1).done:
                if self._task.state == "cancelled":
                    raise Stopped("The controller has gone.")
        finally:
            del _awaited[request]
        if isinstance(granted := answer.result(), str):
            raise Stopped(granted)
        return granted

    def settle(self, number: int, actual: Spend) -> None:
        self._say(number=number, spend=list(actual))

    def _say(self, **message: object) -> None:
        self._worker.log_event(self._topic, message | {"worker": self._worker.address})


def _answer(request: str, granted: int | str) -> None:
    _awaited[request].set_result(granted)


class Teller:
    """The controller's side."""

    def __init__(self, client: Any, account: Account) -> None:
        self.topic = f"outcome-bench-{uuid.uuid4().hex}"
        self._client, self._account = client, account
        self._granted: dict[int, tuple[str, Spend]] = {}
        """The worker and the worst case of each call under way."""
        client.subscribe_topic(self.topic, self._heard)

    def write_off_all_but(self, workers: list[str]) -> None:
        """Nobody knows what the calls of a dead worker cost, so they count at their worst."""
        for number, (worker, worst) in list(self._granted.items()):
            if worker not in workers:
                self._settle(number, worst)

    def _heard(self, event: tuple[float, dict[str, Any]]) -> None:
        message = event[1]
        spend = Spend(*message["spend"])
        if "number" in message:
            self._settle(message["number"], spend)
        else:  # This is the client's event loop, which must not wait for room under a cap.
            threading.Thread(target=self._grant, args=(message, spend), daemon=True).start()

    def _grant(self, message: dict[str, Any], worst: Spend) -> None:
        granted: int | str
        try:
            granted = self._account.reserve(message["purpose"], worst)
            self._granted[granted] = message["worker"], worst
        except (BenchError, OSError, ValueError) as refusal:
            granted = str(refusal)
        with suppress(Exception):  # The worker has died, or the run has ended.
            self._client.run(_answer, message["request"], granted, workers=[message["worker"]])

    def _settle(self, number: int, actual: Spend) -> None:
        if self._granted.pop(number, None):
            self._account.settle(number, actual)
