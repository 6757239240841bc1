"""Where units run. The schedule, the journal and the budget are the same for any site."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol

from outcome_bench.design import Design
from outcome_bench.errors import Stopped
from outcome_bench.files import require_room
from outcome_bench.models.meter import Account, Meter
from outcome_bench.runner.plan import Trial, Unit
from outcome_bench.runner.prefetch import Prefetcher
from outcome_bench.runner.rig import sandboxes, started_model
from outcome_bench.runner.trial import Result, Rig, run_trial
from outcome_bench.seals import stamp

log = logging.getLogger(__name__)

Keep = Callable[[Result], None]


class Site(Protocol):
    jobs: int
    """How many units run at once."""
    versions: dict[str, str]
    """Of the model and the image."""
    halt: threading.Event
    """Once it is set, no further call to the model starts."""

    def meter(self, trial: Trial, account: Account) -> Meter:
        """The run's model, for calls that this process makes itself."""

    def expect(self, units: Iterable[Unit]) -> None:
        """These are next."""

    def run(self, unit: Unit, keep: Keep, account: Account) -> None:
        """Hand over each result. Every call to the model is paid for from `account`."""


class Here:
    """This process."""

    def __init__(self, rig: Rig, jobs: int, versions: dict[str, str]) -> None:
        self.jobs, self.versions, self.halt = jobs, versions, rig.halt
        self.prefetcher = Prefetcher()
        self._rig = replace(rig, memory=self.prefetcher.memory)

    def meter(self, trial: Trial, account: Account) -> Meter:
        return self._rig.meter(trial, account)

    def expect(self, units: Iterable[Unit]) -> None:
        for trial in (trial for unit in units for trial in unit.trials):
            if trial.design.model.provider != "local":  # It crawls unless it has every core.
                self.prefetcher.expect(trial)

    def run(self, unit: Unit, keep: Keep, account: Account) -> None:
        try:
            for trial in unit.trials:
                with _undisturbed(trial):
                    result = run_trial(trial, self._rig, account)
                if result.record.memory and result.record.memory.errors:
                    require_room()  # A memory that fails for a full disk has not failed by itself.
                keep(result)
        finally:
            for trial in unit.trials:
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
def here(design: Design, jobs: int) -> Iterator[Here]:
    if design.model.provider == "local" and jobs > 1:
        log.info("The local model answers one call at a time, so this run uses one job.")
        jobs = 1
    with sandboxes(design, jobs) as (sandbox, image), started_model(design) as (model, version):
        site = Here(Rig(model, sandbox), jobs, {"model": version, "image": image})
        interrupted = False
        try:
            yield site
        except KeyboardInterrupt:
            interrupted = True
            raise
        finally:
            site.prefetcher.close(wait=not interrupted)
