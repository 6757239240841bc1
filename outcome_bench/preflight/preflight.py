"""`preflight`: what can be known about a run before paying for it."""

import logging
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate

from outcome_bench.analysis.sufficiency import FEW_TASKS
from outcome_bench.base.progress import track
from outcome_bench.base.record import Record
from outcome_bench.base.text import count
from outcome_bench.errors import again_after_damage
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.experiment.experiment import Experiment
from outcome_bench.experiment.living import lacking_for_a_verdict
from outcome_bench.experiment.looking import planned_looks
from outcome_bench.experiment.options import Options
from outcome_bench.experiment.prepare import caveats
from outcome_bench.models.prices import Spend
from outcome_bench.preflight import checks, forecast
from outcome_bench.preflight.checks import Survival
from outcome_bench.preflight.conventions import Proof, proofs
from outcome_bench.preflight.opening import opened
from outcome_bench.preflight.plan import Plan
from outcome_bench.preflight.planning import has_open_size, planned
from outcome_bench.preflight.projection import Outlook, Projection
from outcome_bench.preflight.rehearsal import Rehearsal, rehearse
from outcome_bench.preflight.work import Size
from outcome_bench.report.wording import percent
from outcome_bench.runner.plan import Trial
from outcome_bench.runner.services import sandboxes
from outcome_bench.suites.repositories.suite import OnRepositories

log = logging.getLogger(__name__)

FEW_IN_A_FAMILY = 5
POOR_RETRIEVAL = 0.5
_JOBS = 4
_ARRIVED = {
    True: "the agent ran, and the memory reached its model",
    False: "the agent ran, and the memory had nothing to give for the first tasks",
    None: "the agent ran",
}


class Preflight(Record):
    ceiling: float | None
    """The score of the keys themselves. None on a resumption, which does not test it again."""
    floor: float | None
    """The score of empty answers."""
    leaks: int | None
    survival: tuple[Survival, ...]
    projection: Projection
    reservation: str
    """The least that a call reserves. It must fit under a cap for the call to start."""
    warnings: tuple[str, ...]
    problems: tuple[str, ...]
    """Any of these refuses a paid run."""
    conventions: tuple[Proof, ...] = ()
    rehearsals: tuple[Rehearsal, ...] = ()
    """Of each arm, where the agent is a program of its own."""
    looks: tuple[int, ...] = ()
    """The tasks up to each planned look, if there are several."""
    plan: Plan | None = None
    """Where a budget was given and no size. If it has a command, all else is about that run."""
    cap: str | None = None
    """The flag that is suggested, where the model costs money."""

    def lines(self) -> Iterator[str]:
        def share(value: float | None) -> str:
            return "unknown" if value is None else percent(value)

        if self.ceiling is not None:
            yield f"Ceiling    the keys score {share(self.ceiling)}, and empty answers {share(self.floor)}"
            yield f"Leaks      {self.leaks or 'none'} in questions, workspaces and sessions"
        yield from (f"Convention {proof}" for proof in self.conventions)
        for each in self.survival:
            yield (
                f"Survival   {each.arm}: evidence stored {share(each.stored)}, "
                f"retrieved {share(each.retrieved)}, of {count(each.tasks, 'task')}"
            )
        for tried in self.rehearsals:
            yield f"Delivery   {tried.arm}: {'failed' if tried.problem else _ARRIVED[tried.delivered]}"
        yield from forecast.lines(self.projection)
        if self.looks:
            yield (
                f"Looks      after {', '.join(map(str, self.looks))} tasks. It stops at the first "
                "that shows the answer, so it may take less than all this"
            )
        if self.cap:
            yield f"Cap        {self.cap} leaves room for half as much again"
        yield f"Reserved   {self.reservation} and its prompt, for each call while it runs"
        yield from (f"Assuming   {assumption}" for assumption in self.projection.assumptions)
        yield from (f"Warning    {warning}" for warning in self.warnings)
        yield from self.plan.lines() if self.plan else ()


@again_after_damage
def preflight(options: Options) -> Preflight:
    """Check a run without calling a model or writing a run directory.

    Given `max_cost` and no size, that is the run which finds the most for the money.
    """
    identity = str(time.time())
    plan, options = planned(options, identity) if has_open_size(options) else (None, options)
    with opened(options, identity) as outlook:
        experiment = outlook.experiment
        found = examine(outlook, outlook.size, thorough=True)
        lacking = lacking_for_a_verdict(experiment.design, outlook.chosen.tasks)
        return found.replace(
            plan=plan,
            cap=None if plan else found.cap,
            warnings=(*lacking, *found.warnings, *caveats(experiment)),
        )


def examine(
    outlook: Outlook, size: Size, *, thorough: bool, spent: Spend | None = None
) -> Preflight:
    experiment, chosen, prepared = outlook.experiment, outlook.chosen, outlook.prepared
    design, start, spent = experiment.design, experiment.start, spent or Spend()
    first = [trial for group in prepared.groups for trial in group.trials if trial.repeat == 0]
    by_arm = {
        arm.name: [trial for trial in first if trial.arm.name == arm.name]
        for arm in experiment.arms
    }
    one_each, tasks = by_arm[experiment.arms[0].name], chosen.tasks
    survival = [
        checks.survival(by_arm[arm.name], retrieve=thorough)
        for arm in experiment.arms
        if arm.memory and not arm.omits and not (design.life and arm.traits.can_live)
    ]
    problems = [
        f"{each.arm} stored the evidence of {each.stored:.0%} of the tasks, under the "
        f"{start.min_survival:.0%} required. Mend its ingestion, or lower --min-survival."
        for each in survival
        if each.stored is not None and each.stored < start.min_survival
    ]
    failures = [
        f"{each.arm} failed on {each.failed} of {count(len(tasks), 'question')}. Mend it, or give "
        f"--min-survival 0 to measure it as it is. The first failure: {each.first_error}"
        for each in survival
        if each.failed
    ]
    if start.min_survival:
        problems, failures = [*problems, *failures], []
    if thorough:  # A run that has begun may be finished.
        problems += chosen.too_little_left()
    ceiling = floor = leaks = None
    conventions: list[Proof] = []
    if thorough and (
        not experiment.suite.needs.runs_project_code or _has_engine(experiment, "scoring")
    ):
        ceiling, floor, wrong = _scoring(experiment, one_each)
        leaked = list(checks.leaks(tasks, experiment.suite))
        conventions = proofs(one_each, design)
        wrong += filter(None, (each.problem for each in conventions))
        leaks, problems = len(leaked), [*wrong, *leaked, *problems]
    rehearsals = _rehearsals(experiment, list(by_arm.values())) if thorough else []
    problems += dict.fromkeys(each.problem for each in rehearsals if each.problem)
    looks = planned_looks(design, tasks)
    return Preflight(
        looks=tuple(accumulate(map(len, looks.tasks))) if looks else (),
        conventions=tuple(conventions),
        rehearsals=tuple(rehearsals),
        ceiling=ceiling,
        floor=floor,
        leaks=leaks,
        survival=tuple(survival),
        projection=outlook.projection(size),
        reservation=str(outlook.dearest_call()),
        cap=forecast.suggested_cap(outlook, size, spent) if design.has_paid_trials else None,
        warnings=(
            *failures,
            *forecast.cap_warnings(outlook, size, spent),
            *outlook.pilot.warnings,
            *_warnings(experiment, chosen, survival),
            *chosen.caveats(),
            *(
                f"{name} is still empty. Before any trial, the model is paid to read "
                f"{characters:,} characters for it, in {count(sessions, 'session')}."
                for name, (characters, sessions) in prepared.unfilled.items()
            ),
        ),
        problems=tuple(problems),
    )


def _scoring(experiment: Experiment, trials: Sequence[Trial]) -> tuple[float, float, list[str]]:
    suite, design = experiment.suite, experiment.design
    checked_out = (
        suite.repositories.chronology.checked_out if isinstance(suite, OnRepositories) else None
    )
    if experiment.start.scheduler and not suite.needs.runs_project_code:
        # The workers' engines are out of reach, and this machine may have none.
        design = design.replace(sandbox="host")
        trials = [trial.replace(setup=trial.setup.replace(tools="guided")) for trial in trials]
    with sandboxes(design, _JOBS) as boxes:
        keys, blanks = (
            checks.solved_by(trials, boxes, suite.scorer, _JOBS, knowing=k, checked_out=checked_out)
            for k in (True, False)
        )
    problems = []
    for trial, key, blank in zip(trials, keys, blanks, strict=True):
        if not key:
            problems.append(
                f"The key of {trial.task.id} does not score. Check the task, and `outcome-bench doctor`."
            )
        if blank:
            problems.append(
                f"An empty answer to {trial.task.id} scores. Give it a key that is not null."
            )
    return sum(keys) / len(keys), sum(blanks) / len(blanks), problems


def _has_engine(experiment: Experiment, checked: str) -> bool:
    """The machine that starts a run on a cluster may have none."""
    from outcome_bench.sandbox.engine import choose_sandbox

    if (
        experiment.start.scheduler
        and choose_sandbox(required=False)[0] != experiment.design.sandbox
    ):
        log.warning("This machine has no Docker engine, so preflight cannot check %s.", checked)
        return False
    return True


def _rehearsals(experiment: Experiment, by_arm: Sequence[Sequence[Trial]]) -> list[Rehearsal]:
    programs = [(own, program) for own in by_arm if (program := own[0].setup.agent.program)]
    if not (programs and _has_engine(experiment, "delivery")):
        return []
    with sandboxes(experiment.design, 1) as boxes, track("Rehearsing", len(programs)) as advance:
        rehearsals = []
        for trials, program in programs:
            rehearsals.append(rehearse(trials, program, boxes, experiment.suite.scorer))
            advance()
        return rehearsals


def _warnings(
    experiment: Experiment, chosen: Chosen, survival: Sequence[Survival]
) -> Iterator[str]:
    if (counted := sum(not task.apart for task in chosen.tasks)) < FEW_TASKS:
        yield f"Fewer than {FEW_TASKS} tasks can show only a huge effect, and there are {counted}."
    sizes = Counter(task.family for task in chosen.tasks if task.id not in chosen.why_apart)
    if few := [
        f"{name} ({sizes[name]})"
        for name in experiment.design.task_set.families
        if sizes[name] < FEW_IN_A_FAMILY
    ]:
        yield f"Fewer than {FEW_IN_A_FAMILY} tasks in a family say nothing about it: {', '.join(few)}."
    decoys = {arm.name for arm in experiment.arms if arm.traits.avoids_evidence}
    for each in survival:
        if each.arm in experiment.stores:
            yield f"{each.arm} is a genuine store, so what it holds is unknown. That is part of the result."
        if (
            each.retrieved is not None
            and each.retrieved < POOR_RETRIEVAL
            and each.arm not in decoys
        ):
            yield f"{each.arm} seldom gives the evidence back for the question. That is a result to measure."
