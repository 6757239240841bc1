"""Everything that a run needs before its first trial: workspaces, snapshots and the plan."""

import functools
import json
import logging
import platform
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from importlib.metadata import distribution
from pathlib import Path

import outcome_bench
from outcome_bench.agents.external import fit
from outcome_bench.agents.external.program import program_of
from outcome_bench.base.seals import stamp
from outcome_bench.corpus.history.locate import uncommitted_state
from outcome_bench.errors import InputError
from outcome_bench.experiment import plugins
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.experiment.furnishing import Furnisher
from outcome_bench.experiment.living import courses_of
from outcome_bench.experiment.resolve import Experiment
from outcome_bench.memory.arm import Arm
from outcome_bench.memory.sources.protocol import Filling
from outcome_bench.memory.sources.registry import CONTAINED, SOURCES
from outcome_bench.models.context_window import check_fit
from outcome_bench.models.meter import Account
from outcome_bench.records.episodes import Stage
from outcome_bench.records.filling import Ingestion
from outcome_bench.runner.lives import Lives
from outcome_bench.runner.plan import Trial, TrialGroup, plan
from outcome_bench.runner.schedule import Keeping
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.registry import tutor_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prepared:
    groups: list[TrialGroup]
    ingestions: list[Ingestion]
    versions: dict[str, str]
    with_snapshot: Callable[[Trial], Trial]
    """For a trial that had to wait for others. The rest have theirs."""
    unfilled: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """Arms that are empty until a model is paid: the characters to read, and the sessions."""
    keeping: Keeping = lambda record: nullcontext()


def prepare(
    experiment: Experiment,
    chosen: Chosen,
    run: RunDir,
    identity: str,
    account: Account | None = None,
) -> Prepared:
    """`identity` keeps this run's snapshots from others', where a memory's version is unknown.

    Without an `account`, no model is called.
    """
    tasks, removals = chosen.tasks, chosen.removals
    timelines = list(experiment.suite.timelines(tasks))
    courses = courses_of(experiment.design, experiment.suite, tasks)
    arms = [arm for arm in experiment.arms if arm.has_memory and not arm.omits]
    for arm in arms:
        _check_possible(experiment, arm, timelines)
    labels = {arm.name: arm.label for arm in experiment.design.arms if arm.label}
    versions = {"outcome-bench": package_version(), "python": platform.python_version()}
    sources, ingestions = {}, list[Ingestion]()
    shop = plugins.workshop(experiment, account)
    for arm in arms:
        version, stores = experiment.versions[arm.name], experiment.stores.get(arm.name, {})
        versions[f"memory {arm.name}"] = version.text
        key = version.snapshot_key(identity)
        filling = Filling(arm, key, tasks, timelines, stores, experiment.design, run, shop, courses)
        kinds = CONTAINED if arm.settings.plugin else SOURCES
        sources[arm.name] = source = kinds[labels[arm.name]](filling)
        with version.at_work(briefly=True):
            ingestions += source.prepare()
    for ingestion in ingestions:
        _warn_if_forgetful(ingestion)
    stamp_of, furnisher = functools.cache(stamp), Furnisher(experiment)

    def with_snapshot(trial: Trial) -> Trial:
        trial = furnisher.furnished(trial)
        if not (source := sources.get(trial.arm.base)):
            return trial.stamped(stamp_of)
        trial = trial.replace(memory=source.snapshot(trial.task, trial.repeat))
        return trial.stamped(stamp_of, experiment.versions[trial.arm.base].files)

    def completed(trial: Trial) -> Trial:
        if trial.sandbox and (removal := removals.get(trial.task.id)):
            trial = trial.replace(sandbox=trial.sandbox.with_last(removal))
        return trial if trial.after and not trial.step else with_snapshot(trial)

    planned = plan(experiment.design, experiment.suite, tasks, experiment.arms, sources)
    groups = [group.each(completed) for group in planned]
    prepared = Prepared(groups, ingestions, versions, with_snapshot, shop.postponed if shop else {})
    if not courses:
        return prepared
    lives = Lives(experiment.design, courses, sources, tutor_of(experiment.design), run)

    def in_its_turn(trial: Trial) -> Trial:
        trial = lives.ready(trial)
        state = {trial.memory.state: stamp(trial.memory.state)} if trial.memory else {}
        return trial.replace(stamps=trial.stamps | state)

    return replace(prepared, with_snapshot=in_its_turn, keeping=lives.keeping)


def _warn_if_forgetful(ingestion: Ingestion) -> None:
    """Poor retrieval is a result, but a wrong setup looks the same, and is cheaper to mend now."""
    if ingestion.found is not None and 2 * ingestion.found < ingestion.probed:
        log.warning(
            "Asked for %d episodes by their subject lines, %s gave back %d at %s. If it should do "
            "better, stop and check its arm file.",
            *(ingestion.probed, ingestion.arm, ingestion.found, ingestion.checkpoint[:7]),
        )


def _check_possible(experiment: Experiment, arm: Arm, timelines: Sequence[Sequence[Stage]]) -> None:
    life = experiment.design.life
    if life and not arm.isolated:
        raise InputError(
            f"{arm.name} has one store for all its trials, so its lives would share what they "
            "learn. Give its arm file a [store] table."
        )
    if not arm.isolated and sum(map(len, timelines)) > 1:
        raise InputError(
            f"{arm.name} cannot be put back to an earlier checkpoint, so it would know the future. "
            "Use one checkpoint, or give its arm file a [store] table."
        )
    if arm.traits.shows_everything and (not life or life.with_history):
        for timeline in timelines:
            texts = (stage.episode(name).text for stage in timeline for name in stage.ids)
            check_fit(
                experiment.design, experiment.options.context_tokens, texts, timeline[-1].corpus
            )


def caveats(experiment: Experiment) -> Iterator[str]:
    yield from experiment.suite.caveats()
    if program := program_of(experiment.design):
        yield from fit.caveats(experiment.design.agent_name, program)
    yield from plugins.caveats(experiment)
    for arm in experiment.arms if experiment.design.life else ():
        if not arm.traits.can_live:
            yield f"{arm.name} has no life: it is filled from history, as in any run."
    for arm in (arm for arm in experiment.arms if not arm.omits):
        if arm.settings.reduced:
            yield f"{arm.name} ran reduced, and does not speak for the product: {arm.settings.reduced}."
        if arm.settings.wall_clock:
            yield f"{arm.name} goes by the wall clock, so its results may drift with the date of the run."
        if not arm.isolated:
            yield f"The trials of {arm.name} are not isolated: its arm file cannot restore its store."
        if arm.settings.pass_env and not arm.settings.store:
            given = ", ".join(arm.settings.pass_env)
            yield f"{arm.name} was given {given}. What it spent with that is unmetered."


@functools.cache
def package_version() -> str:
    installed = distribution("outcome-bench")
    if state := uncommitted_state(Path(outcome_bench.__file__).parent):
        return f"{installed.version} at {state[0][:12]}" + (
            " (uncommitted changes)" if state[1] else ""
        )
    commit = (
        json.loads(installed.read_text("direct_url.json") or "{}")
        .get("vcs_info", {})
        .get("commit_id")
    )
    return f"{installed.version} at {commit[:12]}" if commit else installed.version
