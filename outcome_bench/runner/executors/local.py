"""Runs trials in this process."""

import logging
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from outcome_bench.base.files import require_room
from outcome_bench.base.seals import stamp
from outcome_bench.errors import Stopped
from outcome_bench.models.meter import Account, Meter
from outcome_bench.records import Design
from outcome_bench.runner.executors.prefetch import Prefetcher
from outcome_bench.runner.executors.protocol import Keep
from outcome_bench.runner.learning import run_step
from outcome_bench.runner.plan import Trial, TrialGroup
from outcome_bench.runner.services import started_services
from outcome_bench.runner.trial import TrialServices, run_trial
from outcome_bench.setup.setup import Setup, need_whole_machine

log = logging.getLogger(__name__)


class LocalExecutor:
    def __init__(
        self, services: Mapping[str, TrialServices], jobs: int, versions: dict[str, str]
    ) -> None:
        """`services` are by arm."""
        self.jobs, self.versions, self.halt = jobs, versions, threading.Event()
        self.prefetcher = Prefetcher()
        self._services = {
            arm: replace(own, memory=self.prefetcher.memory, halt=self.halt)
            for arm, own in services.items()
        }

    def meter(self, trial: Trial, account: Account) -> Meter:
        return trial.meter(self._services[trial.arm.name].model, self.halt, account)

    def expect(self, groups: Iterable[TrialGroup]) -> None:
        for trial in (trial for group in groups for trial in group.trials):
            if not trial.setup.model.traits.needs_whole_machine:
                self.prefetcher.expect(trial)

    def run(self, group: TrialGroup, keep: Keep, account: Account) -> None:
        try:
            for trial in group.trials:
                with _undisturbed(trial):
                    perform = run_step if trial.step else run_trial
                    result = perform(trial, self._services[trial.arm.name], account)
                if result.record.memory and result.record.memory.errors:
                    require_room()  # A memory that fails for a full disk has not failed by itself.
                keep(result)
        finally:
            for trial in group.trials:
                self.prefetcher.forget(trial)


@contextmanager
def _undisturbed(trial: Trial) -> Iterator[None]:
    """What a trial gave, or raised, means nothing if its checkout or its memory changed under it."""
    try:
        yield
    finally:
        for path in (path for path, before in trial.stamps.items() if stamp(path) != before):
            raise Stopped(f"{path} changed during a trial, so that trial was not scored.")


@contextmanager
def local_executor(design: Design, setups: Sequence[Setup], jobs: int) -> Iterator[LocalExecutor]:
    if need_whole_machine(setups) and jobs > 1:
        log.info("The local model answers one call at a time, so this run uses one job.")
        jobs = 1
    with started_services(design, setups, jobs) as (services, versions):
        executor = LocalExecutor(services, jobs, versions)
        interrupted = False
        try:
            yield executor
        except KeyboardInterrupt:
            interrupted = True
            raise
        finally:
            executor.prefetcher.close(wait=not interrupted)
