"""A Dask cluster as an executor. Dask decides which worker runs what; the journal stays here."""

import json
import logging
import pickle
import threading
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from outcome_bench.base.files import scratch
from outcome_bench.base.text import count, shorten
from outcome_bench.errors import BenchError, Fault, InputError, Stopped
from outcome_bench.memory.version import own_files
from outcome_bench.models.meter import Account, Meter
from outcome_bench.records import Design
from outcome_bench.runner.executors.dask.transfer import Packer, unpack_state
from outcome_bench.runner.executors.protocol import Keep
from outcome_bench.runner.plan import Trial, TrialGroup
from outcome_bench.runner.services import Models
from outcome_bench.setup.setup import Setup, need_whole_machine

try:
    import distributed
    from distributed.utils import silence_logging_cmgr

    from outcome_bench.runner.executors.dask import worker
    from outcome_bench.runner.executors.dask.account import Teller
except ImportError:
    raise InputError('--scheduler needs Dask. In a clone, run: pip install ".[cluster]"') from None

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 10
_FAILED_DELIVERIES = 3


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of the scheduler at `address`, or in that scheduler file."""
    try:
        file = Path(address)
        where = json.loads(file.read_bytes())["address"] if file.is_file() else address
        if ":" not in where:
            raise ValueError("it is neither an address nor a file")
        client: Any = distributed.Client(where, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({shorten(str(error), 100)}). "
            "Give --scheduler its tcp:// or tls:// address, or its scheduler file."
        ) from None
    # A client that has lost its scheduler logs tracebacks as it closes. `Calls` says what failed.
    with silence_logging_cmgr(logging.CRITICAL, "distributed.client"), client:
        yield client


def sandbox_of_workers(address: str, required: bool) -> tuple[str, str]:
    with connected(address) as client:
        sandbox, notice = Calls(client).task(worker.sandbox, required)
    return sandbox, notice


def check(address: str) -> None:
    """Find a wrong address before the slow work of preparing a run."""
    with connected(address):
        pass


class WorkerLost(Stopped):
    """Dask gave up on a group of trials, because its workers kept dying."""


def _ended(future: Any) -> bool:
    """Wait a while. `result` would not do: a task's own TimeoutError looks like one of the wait."""
    with suppress(TimeoutError):
        future.exception(_PATIENCE_SECONDS)
    return bool(future.done())


def _opener() -> Callable[[bytes], object]:
    """A task that needs no import, as a local function travels by value.

    A worker that cannot unpickle its task dies. Dask then gives the task to the next, until none
    is left and the run waits for ever.
    """

    def outcome_bench(call: bytes) -> object:
        try:
            function, arguments = pickle.loads(call)
        except Exception as error:
            raise ImportError(f"{type(error).__name__}: {error}") from None
        return function(*arguments)

    return outcome_bench


class Calls:
    """Dask's failures, as ours."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self.teller: Teller | None = None
        self._said_waiting = False

    def task(self, function: Any, *arguments: object, **placement: object) -> Any:
        with self.guarded():
            call = distributed.protocol.pickle.dumps((function, arguments))
            future = self.client.submit(_opener(), call, pure=False, **placement)
            while not _ended(future):
                workers = list(self.client.nthreads())
                if self.teller:
                    self.teller.write_off_all_but(workers)
                if not (workers or self._said_waiting):
                    log.warning("The Dask cluster has no worker. Waiting for one.")
                self._said_waiting = not workers
            return future.result()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except BenchError:
            raise
        except ImportError as error:
            raise InputError(
                f"A worker cannot import outcome-bench ({error}). Install this one on every worker."
            ) from None
        except distributed.KilledWorker:
            raise WorkerLost(
                "One worker after another died on the same trials. Check their logs."
            ) from None
        except (Exception, CancelledError) as error:  # Whatever a worker or the network raised.
            said = shorten(" ".join(f"{type(error).__name__}: {error}".split()), 300)
            raise Stopped(
                f"The Dask cluster failed ({said}). Check that it is up, and that every worker has "
                "this outcome-bench."
            ) from None


class DaskExecutor:
    def __init__(
        self,
        client: Any,
        design: Design,
        setups: Sequence[Setup],
        jobs: int | None,
        stack: ExitStack,
    ) -> None:
        self.halt = threading.Event()
        self._calls, self._client, self._models = Calls(client), client, Models(design, stack)
        self._packer = Packer(stack.enter_context(scratch("transfers")))
        self._files: dict[str, list[Path]] = {}
        self._deliveries: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._lock = threading.Lock()
        order = worker.Order(
            start=uuid.uuid4().hex, design=design, setups=tuple(setups), code=worker.code_sha256()
        )
        stack.callback(self._end, order.start)
        self.versions: dict[str, str] = self._calls.task(worker.versions, order)
        self._order = order.replace(versions=self.versions)
        with self._calls.guarded():
            threads = client.nthreads()
        room = len(threads) if need_whole_machine(setups) else sum(threads.values())
        self.jobs = jobs or max(1, room)
        log.info(
            "The Dask cluster has %s. Using %s.",
            count(len(threads), "worker"),
            count(self.jobs, "job"),
        )

    def meter(self, trial: Trial, account: Account) -> Meter:
        return trial.meter(self._models.of(trial.setup)[0], self.halt, account)

    def expect(self, groups: Iterable[TrialGroup]) -> None:
        """Nothing starts early, because Dask has yet to choose a worker."""

    def run(self, group: TrialGroup, keep: Keep, account: Account) -> None:
        trials = tuple(map(self._packed, group.trials))
        with self._lock, self._calls.guarded():
            self._calls.teller = teller = self._calls.teller or Teller(self._client, account)
        job = worker.Job(order=self._order, account=teller.topic, name=group.name, trials=trials)
        outcome, failures = self._calls.task(worker.run, job), 0
        while isinstance(outcome, worker.Missing):
            try:
                self._deliver(outcome)
            except (Fault, Stopped):
                if (failures := failures + 1) == _FAILED_DELIVERIES:
                    raise
            outcome = self._calls.task(
                worker.run, job, workers=[outcome.worker], allow_other_workers=True
            )
        for trial in trials:
            if trial.into and trial.snapshot:
                self._packer.forget(trial.snapshot.state.name)
            if trial.into and trial.slot in outcome.states:
                unpack_state(outcome.states[trial.slot], trial.into)
        for result in outcome.results:
            keep(result)
        if outcome.failure:
            raise outcome.failure

    def _packed(self, trial: Trial) -> Trial:
        def packed(path: Path) -> Path:
            if trial.into and trial.snapshot and path == trial.snapshot.state:
                return Path(self._packer.pack_once(path))
            is_its_own = trial.arm.memory and path == trial.memory.folder
            only = self._own_files(trial) if is_its_own else None
            return Path(self._packer.pack(path, only))

        return trial.moved(packed)

    def _own_files(self, trial: Trial) -> list[Path]:
        with self._lock:
            if trial.arm.name not in self._files:
                self._files[trial.arm.name] = own_files(trial.memory)
            return self._files[trial.arm.name]

    def _deliver(self, missing: worker.Missing) -> None:
        def tell(function: Any, *arguments: object) -> Any:
            return self._client.run(function, *arguments, workers=[missing.worker])[missing.worker]

        with self._deliveries[missing.worker], self._calls.guarded():
            for name in missing.archives:
                if not tell(worker.holds, name):  # Another group may have asked for it first.
                    offset = 0
                    for chunk in self._packer.chunks(name):
                        tell(worker.receive, self._order.start, name, offset, chunk)
                        offset += len(chunk)
                    tell(worker.receive, self._order.start, name, offset, b"")

    def _end(self, start: str) -> None:
        with suppress(Stopped), self._calls.guarded():
            self._client.run(worker.end, start, on_error="ignore")


@contextmanager
def dask_executor(
    address: str, design: Design, setups: Sequence[Setup], jobs: int | None
) -> Iterator[DaskExecutor]:
    """Without `jobs`, as many groups run at once as the workers have threads."""
    with connected(address) as client, ExitStack() as stack:
        yield DaskExecutor(client, design, setups, jobs, stack)
