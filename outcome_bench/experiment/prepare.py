"""Everything that a run needs before its first trial: workspaces, snapshots and the plan."""

import functools
import json
import logging
import platform
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import outcome_bench
from outcome_bench.base.record import digest
from outcome_bench.base.seals import stamp
from outcome_bench.corpus.history.locate import uncommitted_state
from outcome_bench.errors import InputError
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.experiment.experiment import Experiment
from outcome_bench.experiment.living import courses_of
from outcome_bench.experiment.trials import Trials
from outcome_bench.memory.sources.protocol import Course, Filling, MemorySource
from outcome_bench.memory.sources.registry import CONTAINED, SOURCES
from outcome_bench.memory.sources.replay import Replay
from outcome_bench.memory.system import MemorySystem
from outcome_bench.models.context_window import check_fit
from outcome_bench.models.meter import Account
from outcome_bench.models.scripted import HasCaveat, script_named
from outcome_bench.records import Ingestion, Stage, Task
from outcome_bench.runner.lives import Lives
from outcome_bench.runner.plan import Trial, TrialGroup, plan
from outcome_bench.runner.schedule import Keeping
from outcome_bench.setup.setup import Setup
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.parts import HandsOver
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
    courses = courses_of(experiment.design, experiment.suite, tasks)
    sources, ingestions, unfilled = _filled(experiment, tasks, courses, run, identity, account)
    versions = {"outcome-bench": package_version(), "python": platform.python_version()}
    versions |= {f"memory {arm}": version.text for arm, version in experiment.versions.items()}
    stamp_of = functools.cache(stamp)

    def with_snapshot(trial: Trial) -> Trial:
        if not (source := sources.get(trial.arm.base)):
            return trial.stamped(stamp_of)
        trial = trial.replace(snapshot=source.snapshot(trial.task, trial.repeat))
        return trial.stamped(stamp_of, experiment.versions[trial.arm.base].files)

    def completed(trial: Trial) -> Trial:
        if trial.sandbox and (removal := removals.get(trial.task.id)):
            trial = trial.replace(sandbox=trial.sandbox.with_last(removal))
        return trial if trial.after and not trial.step else with_snapshot(trial)

    planned = plan(experiment.design, tasks, Trials(experiment, tasks).of, sources)
    groups = [group.each(completed) for group in planned]
    prepared = Prepared(groups, ingestions, versions, with_snapshot, unfilled)
    if not courses:
        return prepared
    lives = Lives(experiment.design, courses, sources, tutor_of(experiment.design), run)

    def in_its_turn(trial: Trial) -> Trial:
        trial = lives.ready(trial)
        state = {trial.snapshot.state: stamp(trial.snapshot.state)} if trial.snapshot else {}
        return trial.replace(stamps=trial.stamps | state)

    return replace(prepared, with_snapshot=in_its_turn, keeping=lives.keeping)


class _Filled(NamedTuple):
    sources: dict[str, MemorySource]
    """By arm."""
    ingestions: list[Ingestion]
    unfilled: dict[str, tuple[int, int]]


def _filled(
    experiment: Experiment,
    tasks: Sequence[Task],
    courses: Sequence[Course],
    run: RunDir,
    identity: str,
    account: Account | None,
) -> _Filled:
    """Arms that replay history into the same memory share one filling, and each is charged it."""
    design, timelines = experiment.design, list(experiment.suite.timelines(tasks))
    memories = [(s, s.arm.memory) for s in experiment.setups if s.arm.memory and not s.arm.omits]
    for setup, memory in memories:
        _check_possible(experiment, setup, memory, timelines)
    labels = {arm.name: arm.label for arm in design.arms if arm.label}
    filled, done = _Filled({}, [], {}), dict[str, tuple[MemorySource, Sequence[Ingestion]]]()
    for setup, memory in memories:
        arm, shop = setup.arm.name, None
        if memory.settings.plugin:
            from outcome_bench.runner.workshop import on_this_machine  # It loads the gateway.

            shop = on_this_machine(design, setup, account)
        version, stores = experiment.versions[arm], experiment.stores.get(arm, {})
        key, own = version.snapshot_key(identity), None if labels[arm] == Replay.label else arm
        if (alike := digest(key, memory.sha256, own, *(shop.identity if shop else ()))) not in done:
            filling = Filling(
                arm, memory, key, tasks, timelines, stores, design, run, shop, courses
            )
            source = (CONTAINED if shop else SOURCES)[labels[arm]](filling)
            with version.at_work(briefly=True):
                done[alike] = source, source.prepare()
            for ingestion in done[alike][1]:
                _warn_if_forgetful(ingestion)
        filled.sources[arm], ingestions = done[alike]
        filled.ingestions.extend(each.replace(arm=arm) for each in ingestions)
        if shop and any(shop.postponed):
            filled.unfilled[arm] = shop.postponed
    return filled


def _warn_if_forgetful(ingestion: Ingestion) -> None:
    """Poor retrieval is a result, but a wrong setup looks the same, and is cheaper to mend now."""
    if ingestion.found is not None and 2 * ingestion.found < ingestion.probed:
        log.warning(
            "Asked for %d episodes by their subject lines, %s gave back %d at %s. If it should do "
            "better, stop and check its arm file.",
            *(ingestion.probed, ingestion.arm, ingestion.found, ingestion.checkpoint[:7]),
        )


def _check_possible(
    experiment: Experiment,
    setup: Setup,
    memory: MemorySystem,
    timelines: Sequence[Sequence[Stage]],
) -> None:
    life = experiment.design.life
    if memory.settings.plugin and isinstance(experiment.suite, HandsOver):
        raise InputError(
            f"{memory.name} is a plugin, which cannot be asked for a handoff pack. "
            "Leave it out of --arms, or use another suite."
        )
    if life and not memory.isolated:
        raise InputError(
            f"{memory.name} has one store for all its trials, so its lives would share what they "
            "learn. Give its arm file a [store] table."
        )
    if not memory.isolated and sum(map(len, timelines)) > 1:
        raise InputError(
            f"{memory.name} cannot be put back to an earlier checkpoint, so it would know the "
            "future. Use one checkpoint, or give its arm file a [store] table."
        )
    if memory.traits.shows_everything and (not life or life.with_history):
        for timeline in timelines:
            texts = (stage.episode(name).text for stage in timeline for name in stage.ids)
            with setup.arm.overrides.explaining(setup.arm.name):
                check_fit(
                    setup.model, setup.limits, setup.context_tokens, texts, timeline[-1].corpus
                )


def caveats(experiment: Experiment) -> list[str]:
    said = list(experiment.suite.caveats())
    for setup in experiment.setups:
        said += setup.agent.caveats()
        if setup.model.traits.is_script:
            script = script_named(setup.model.name, experiment.suite.scripts).script
            said += [script.caveat] if isinstance(script, HasCaveat) else []
        if memory := setup.arm.memory:
            has_store = setup.arm.base in experiment.stores
            said += memory.caveats(experiment.design.life, has_store=has_store)
    return list(dict.fromkeys(said))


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
