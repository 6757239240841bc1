"""What Dask runs on a worker. The model, its key and the sandbox are the worker's own."""

import asyncio
import functools
import threading
from collections import defaultdict
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from typing import NamedTuple

from distributed import get_worker

import outcome_bench
from outcome_bench.base import seals
from outcome_bench.base.files import file_sha256, remove_abandoned_scratch, scratch
from outcome_bench.base.record import Record, digest
from outcome_bench.errors import BenchError, InputError
from outcome_bench.memory.install import install
from outcome_bench.records import Design, Slot
from outcome_bench.runner.executors.dask import transfer
from outcome_bench.runner.executors.dask.account import RemoteAccount
from outcome_bench.runner.executors.local import LocalExecutor, local_executor
from outcome_bench.runner.executors.protocol import Keep
from outcome_bench.runner.plan import Trial, TrialGroup
from outcome_bench.runner.result import Result
from outcome_bench.setup.setup import Setup, need_whole_machine


class Order(Record):
    """What every task of one start of a run is told."""

    start: str
    design: Design
    setups: tuple[Setup, ...]
    code: str
    versions: dict[str, str] | None = None
    """What the first worker had, and so what every worker must have."""


class Job(Record):
    order: Order
    account: str
    """The topic on which the controller takes requests for its account."""
    name: str
    trials: tuple[Trial, ...]
    """Their paths are the names of archives."""


class Done(NamedTuple):
    results: list[Result]
    failure: BenchError | None
    states: dict[Slot, bytes] = {}
    """What each step of a life has left."""


class Missing(NamedTuple):
    """Nothing was run, because this worker lacks these archives."""

    worker: str
    archives: set[str]


class _Start:
    """What a worker keeps open from its first task of a start to the end of that start."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.turn = threading.Lock()
        self.stack = ExitStack()
        self.executor: LocalExecutor | None = None
        self.stamps: dict[Path, str] = {}
        self.installed: set[str] = set()

    def has_whole(self, archive: str) -> bool:
        """An archive from an earlier start is checked once. A damaged one is removed."""
        folder = transfer.place(archive)
        with self.lock, seals.lock(folder):
            if folder not in self.stamps and seals.holds(folder):
                self.stamps[folder] = seals.stamp(folder)
            return folder in self.stamps

    def forget(self, folder: Path) -> None:
        with self.lock:
            del self.stamps[folder]
        for path in folder.parent.glob(f"{folder.name}*"):  # With its seal and its locks.
            seals.discard(path)

    @functools.cached_property
    def inbox(self) -> Path:
        return self.stack.enter_context(scratch("inbox"))

    def opened(self, order: Order) -> LocalExecutor:
        address = get_worker().address
        if order.code != code_sha256():
            raise InputError(
                f"The worker {address} has another outcome-bench. Install this one on every worker."
            )
        with self.lock:
            if not self.executor:
                list(remove_abandoned_scratch())
                try:
                    threads = get_worker().state.nthreads
                    self.executor = self.stack.enter_context(
                        local_executor(order.design, order.setups, threads)
                    )
                except InputError as error:
                    raise InputError(f"On the worker {address}: {error}") from None
        if order.versions and _of_models(order.versions) != _of_models(self.executor.versions):
            raise InputError(f"The worker {address} has another model file. Give all the same one.")
        return self.executor


def _of_models(versions: dict[str, str]) -> dict[str, str]:
    return {part: version for part, version in versions.items() if part.startswith("model")}


_starts: defaultdict[str, _Start] = defaultdict(_Start)


@functools.cache
def code_sha256() -> str:
    """Tells one outcome-bench from another, however each was installed."""
    package = Path(outcome_bench.__file__).parent
    files = (p for p in package.rglob("*.py") if not p.is_relative_to(package / "shipped"))
    return digest(*sorted(map(file_sha256, files)))


def sandbox(required: bool) -> tuple[str, str]:
    from outcome_bench.sandbox.engine import choose_sandbox

    try:
        return choose_sandbox(required=required)
    except InputError as error:
        raise InputError(f"On the worker {get_worker().address}: {error}") from None


def versions(order: Order) -> dict[str, str]:
    found = _starts[order.start].opened(order).versions
    if order.design.sandbox == "host":
        return found
    from outcome_bench.sandbox.engine import image_tag

    return found | {"image": image_tag()}  # Each machine builds its own, from this recipe.


def run(job: Job) -> Done | Missing:
    """If its worker dies, Dask runs this again. Each call is then paid for again, too."""
    named = {path.name for trial in job.trials for path in trial.folders}
    start = _starts[job.order.start]
    if lacking := {name for name in named if not start.has_whole(name)}:
        return Missing(get_worker().address, lacking)
    results: list[Result] = []
    failure = None
    with scratch("states") as folder:
        trials = [_here(trial, start, folder / str(n)) for n, trial in enumerate(job.trials)]
        try:
            _perform(job, TrialGroup(job.name, tuple(trials)), start, results.append)
        except BenchError as error:
            failure = error
        scored = {result.record.slot for result in results if result.record.correct is not None}
        states = {t.slot: transfer.packed(t.into) for t in trials if t.into and t.slot in scored}
    for state in (trial.snapshot.state for trial in trials if trial.into and trial.snapshot):
        start.forget(state)
    return Done(results, failure, states)


def _here(trial: Trial, start: _Start, into: Path) -> Trial:
    trial = trial.moved(lambda path: transfer.place(path.name)).stamped(start.stamps.__getitem__)
    return trial.replace(step=trial.step.replace(into=into)) if trial.step and trial.into else trial


def _perform(job: Job, group: TrialGroup, start: _Start, keep: Keep) -> None:
    executor = start.opened(job.order)
    for arm in (trial.arm for trial in group.trials if trial.arm.name not in start.installed):
        if arm.memory:
            install(arm.memory)
        start.installed.add(arm.name)
    alone = need_whole_machine(job.order.setups)
    turn: AbstractContextManager[object] = start.turn if alone else nullcontext()
    with turn:
        executor.run(group, keep, RemoteAccount(job.account))


# These run in the worker's event loop, beside its tasks, so the slow parts go to a thread.


def holds(name: str) -> bool:
    return transfer.place(name).exists()


async def receive(start: str, name: str, offset: int, chunk: bytes) -> None:
    """An empty chunk ends the archive."""
    path = _starts[start].inbox / name

    def write() -> None:
        with path.open("ab") as file:
            file.truncate(offset)
            file.write(chunk)
        if not chunk:
            transfer.unpack(path, name)

    await asyncio.to_thread(write)


async def end(start: str) -> None:
    if ended := _starts.pop(start, None):
        if ended.executor:
            ended.executor.halt.set()
        await asyncio.to_thread(ended.stack.close)
