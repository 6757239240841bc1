"""`run`: the main job, from options to a report. Repeating it resumes."""

import logging
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from outcome_bench.analysis.results import Report
from outcome_bench.base.files import remove_abandoned_scratch
from outcome_bench.base.text import count
from outcome_bench.commands.looks import take_looks
from outcome_bench.commands.trimming import trim
from outcome_bench.errors import BenchError, InputError, Stopped, again_after_damage
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.experiment.continuing import found
from outcome_bench.experiment.experiment import Experiment, ThisStart
from outcome_bench.experiment.identity import require_unchanged, with_identity
from outcome_bench.experiment.living import lacking_for_a_verdict, store_flags
from outcome_bench.experiment.manifest import open_run
from outcome_bench.experiment.options import Options
from outcome_bench.experiment.prepare import Prepared, caveats, prepare
from outcome_bench.models.prices import require_price
from outcome_bench.models.providers import api_key
from outcome_bench.preflight.correction import Correction
from outcome_bench.preflight.pilot import pilot_for
from outcome_bench.preflight.preflight import examine
from outcome_bench.preflight.projection import Outlook
from outcome_bench.results.pages import write_reports
from outcome_bench.runner.budget import NO_CAP, Budget
from outcome_bench.runner.executors.local import local_executor
from outcome_bench.runner.executors.protocol import Executor
from outcome_bench.runner.handoff import with_packs
from outcome_bench.runner.judge import judge, unjudged
from outcome_bench.runner.mending import mend_lives
from outcome_bench.runner.plan import TrialGroup
from outcome_bench.runner.schedule import ALL_AT_ONCE, Round, remaining, run_groups
from outcome_bench.store.manifest import Manifest, Start
from outcome_bench.store.run_dir import RunDir

log = logging.getLogger(__name__)

Confirm = Callable[[str], bool]


@dataclass(frozen=True)
class Run:
    path: Path
    report: Report


class StoppedAfterALook(Stopped):
    """The run is unfinished, but has the verdict of its last whole look."""

    def __init__(self, message: str, run: Run) -> None:
        super().__init__(message)
        self.run = run


@again_after_damage
def run(options: Options, confirm: Confirm | None = None) -> Run:
    """Run, or resume. `confirm` is asked before a paid run that has no cap."""
    list(remove_abandoned_scratch())
    with found(options, _check_start) as (experiment, anew), ExitStack() as stack:
        chosen = open_run(experiment, anew, stack)
        require_unchanged(experiment)
        run_dir, tasks = experiment.run_dir, chosen.as_stored
        if experiment.design.life:
            mend_lives(run_dir, experiment.design, tasks)
        budget = stack.enter_context(
            closing(Budget(run_dir, options.max_cost, options.max_tokens, experiment.setups))
        )
        try:
            _finish(experiment, chosen, budget, confirm)
            for arm, flag in store_flags(experiment.design, experiment.suite, tasks, run_dir):
                log.info("To start another run from a life of %s: --store %s", arm, flag)
            return Run(run_dir.path, _conclude(experiment, options))
        except Stopped as stop:
            message = f"{stop}\nTo continue: {experiment.resume_command}"
            if so_far := _at_its_last_whole_look(run_dir):
                raise StoppedAfterALook(message, so_far) from None
            raise Stopped(message) from None


def _finish(
    experiment: Experiment, chosen: Chosen, budget: Budget, confirm: Confirm | None
) -> None:
    """Run what is left of the trials, and then of the judging."""
    run_dir, design, manifest = experiment.run_dir, experiment.design, experiment.run_dir.manifest()
    paid = any(model.hosted for model in design.models)
    if not run_dir.is_finished():
        _warn_of_too_few_lives(experiment, chosen)
        prepared = prepare(experiment, chosen, run_dir, identity=str(manifest.created))
        outlook = Outlook(experiment, chosen, prepared, pilot_for(experiment)) if paid else None
        if outlook:
            _clear_to_pay(outlook, budget, confirm)
        if prepared.unfilled or (design.life and any(arm.plugin for arm in experiment.arms)):
            prepared = prepare(experiment, chosen, run_dir, str(manifest.created), budget)
        if outlook:
            correction = Correction(replace(outlook, prepared=prepared), budget)
            prepared = replace(prepared, keeping=correction.keeping)
        _execute(experiment, chosen, prepared, budget)
    elif paid and design.judge and unjudged(run_dir, design.judge):
        _require_cap(experiment.start, confirm)
    if design.judge:
        judge(run_dir, design.judge, budget, experiment.jobs)


@again_after_damage
def plan_run(options: Options) -> Path:
    """Freeze a run's design and tasks without running it, so that it can be registered first."""
    with found(options) as (experiment, anew), ExitStack() as stack:
        _warn_of_too_few_lives(experiment, open_run(experiment, anew, stack))
        experiment.run_dir.save_manifest(experiment.run_dir.manifest().replace(frozen=True))
        log.info("To run it: %s", experiment.resume_command)
        return experiment.run_dir.path


def _execute(experiment: Experiment, chosen: Chosen, prepared: Prepared, budget: Budget) -> None:
    this, run_dir = experiment.start, experiment.run_dir
    groups = remaining(prepared.groups, run_dir)
    run_dir.save_ingestions(prepared.ingestions)
    for caveat in caveats(experiment):
        log.warning("%s", caveat)
    with _executor(experiment) as executor, ExitStack() as stack:
        for version in experiment.versions.values():
            stack.enter_context(version.at_work(briefly=False))
        manifest = with_identity(run_dir.manifest(), experiment)
        start = Start(
            at=datetime.now(UTC),
            versions=prepared.versions | executor.versions,
            max_cost=this.max_cost,
            max_tokens=this.max_tokens,
            min_survival=this.min_survival,
        )
        run_dir.save_manifest(manifest.replace(starts=(*manifest.starts, start)))
        _announce(groups, manifest, run_dir)

        def perform(some: Sequence[TrialGroup], round_: Round) -> None:
            some = with_packs(some, chosen.handoffs, run_dir, executor, budget)
            run_groups(
                some, run_dir, executor, budget, prepared.with_snapshot, prepared.keeping, round_
            )

        if manifest.looks:
            take_looks(run_dir, manifest.looks, groups, perform)
        else:
            perform(groups, ALL_AT_ONCE)


def _clear_to_pay(outlook: Outlook, budget: Budget, confirm: Confirm | None) -> None:
    experiment, run_dir = outlook.experiment, outlook.experiment.run_dir
    left = sum(len(group.trials) for group in remaining(outlook.prepared.groups, run_dir))
    outlook, is_new = outlook.corrected(run_dir.trials()) or outlook, not run_dir.manifest().starts
    checked = examine(outlook, outlook.with_trials_left(left), thorough=is_new, spent=budget.spent)
    for line in checked.lines():
        log.info("%s", line)
    if checked.problems:
        raise BenchError(
            "Preflight failed, and nothing was spent. " + " ".join(checked.problems[:5])
        )
    _require_cap(experiment.start, confirm)


def _require_cap(start: ThisStart, confirm: Confirm | None) -> None:
    is_capped = start.max_cost or start.max_tokens
    if not (is_capped or (confirm and confirm("Run this with no cap on its cost?"))):
        raise InputError(NO_CAP)


def _check_start(experiment: Experiment) -> None:
    _check_payment(experiment)
    if scheduler := experiment.start.scheduler:
        from outcome_bench.runner.executors.dask import controller

        controller.check(scheduler)


def _check_payment(experiment: Experiment) -> None:
    start, judge = experiment.start, experiment.design.judge
    for setup in experiment.setups:
        with setup.arm.overrides.explaining(setup.arm.name):
            if not (start.scheduler or setup.model.traits.is_script):  # Workers have their own.
                api_key(setup.model)
            if start.max_cost:
                require_price(setup.model)
    for model in judge.models if judge else ():
        api_key(model)
        if start.max_cost:
            require_price(model, "--judge-price")


def _executor(experiment: Experiment) -> AbstractContextManager[Executor]:
    start, design, setups = experiment.start, experiment.design, experiment.setups
    if not start.scheduler:
        return local_executor(design, setups, experiment.jobs)
    from outcome_bench.runner.executors.dask.controller import dask_executor

    return dask_executor(start.scheduler, design, setups, start.jobs)


def _announce(groups: Sequence[TrialGroup], manifest: Manifest, run_dir: RunDir) -> None:
    left = sum(len(group.trials) for group in groups)
    what = (
        count(left, "trial")
        if left == manifest.trials
        else f"the last {left} of {manifest.trials} trials"
    )
    models = dict.fromkeys(trial.setup.model.name for group in groups for trial in group.trials)
    log.info("Running %s with %s, into %s.", what, " and ".join(models), run_dir.path)
    if manifest.looks:
        log.info(
            "It looks at its result %d times, and stops once the answer is known.",
            manifest.looks.planned,
        )


def _warn_of_too_few_lives(experiment: Experiment, chosen: Chosen) -> None:
    for lack in lacking_for_a_verdict(experiment.design, chosen.tasks):
        log.warning("%s", lack)


def _at_its_last_whole_look(run_dir: RunDir) -> Run | None:
    """Of a run that was stopped. Whatever stopped it may also keep it from writing a report."""
    looks = run_dir.manifest().looks
    if looks and looks.taken and not run_dir.is_finished():
        with suppress(BenchError, OSError):
            return Run(run_dir.path, write_reports(run_dir.path))
    return None


def _conclude(experiment: Experiment, options: Options) -> Report:
    run_dir = experiment.run_dir
    lost = [trial for trial in run_dir.trials() if trial.correct is None]
    if lost and not run_dir.is_finished():
        log.warning("Lost %s. Repeat the command to run them again.", count(len(lost), "trial"))
    try:
        if experiment.design.ablation:
            trim(experiment, options)
        return write_reports(run_dir.path)
    except InputError as error:
        if lost:
            raise Stopped(f"{error} The last loss: {lost[-1].fault}") from None
        raise
