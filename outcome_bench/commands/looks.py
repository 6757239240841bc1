"""Leads a run from look to look, until its answer is known."""

import logging
from collections.abc import Callable, Sequence

from outcome_bench.report.looks import progress
from outcome_bench.results.reporting import look_at
from outcome_bench.runner.plan import TrialGroup
from outcome_bench.runner.schedule import Round, remaining
from outcome_bench.store.looks import Looks
from outcome_bench.store.run_dir import RunDir

log = logging.getLogger(__name__)


def take_looks(
    run: RunDir,
    looks: Looks,
    groups: Sequence[TrialGroup],
    perform: Callable[[Sequence[TrialGroup], Round], None],
) -> None:
    """No trial of a look starts before the decision at the one before is on disk.

    A run that had stopped is only here because a line of its journal was damaged. It looks again.
    """
    for number in range(looks.taken + (not looks.stopped), looks.planned + 1):
        tasks = looks.up_to(number)
        own = [group for group in groups if group.trials[0].task.id in tasks]
        if untried := remaining(own, run, with_lost=False):
            perform(untried, Round(f"Trials before look {number} of {looks.planned}"))
        # Some may be lost for good, and must not keep the run from its next look.
        if lost := remaining(own, run):
            perform(lost, Round("Lost trials, again", stops_at_losses=False))
        if number == looks.planned:
            return
        found = look_at(run, looks, number)
        looks = looks.replace(taken=number, stopped=found.is_settled)
        run.save_manifest(run.manifest().replace(looks=looks))
        log.info("%s", progress(found, looks.planned))
        if looks.stopped:
            return
