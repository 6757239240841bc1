"""An earlier run as a guide to a planned one, as far as it is fit for that."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from outcome_bench.base.text import count
from outcome_bench.errors import InputError
from outcome_bench.experiment.experiment import Experiment
from outcome_bench.preflight.power import Spread, counted_alike, spread_of
from outcome_bench.preflight.takes import Sample
from outcome_bench.records import Design, Metric
from outcome_bench.records.ablation import ARMS
from outcome_bench.results.reporting import report
from outcome_bench.store.run_dir import RunDir

FEW_FOR_A_PILOT = 20


class Pilot(NamedTuple):
    """What can be taken from it, and warnings about the rest."""

    samples: Mapping[str, Sample] = {}
    """By arm of the planned run: the trials that are most like its own."""
    spreads: Mapping[Metric, Spread] = {}
    """Of the metrics in which it varied."""
    warnings: Sequence[str] = ()


def pilot_for(experiment: Experiment) -> Pilot:
    design, path = experiment.design, experiment.start.pilot
    if not path:
        return Pilot()
    run = RunDir.existing(path)
    trials = [trial for trial in run.trials() if trial.correct is not None and trial.tokens]
    if not trials:
        raise InputError(
            f"The pilot {path} has no finished trial with a token count. Run it first."
        )
    theirs = run.manifest().design
    untried = {m.name for m in design.arm_models if not m.traits.is_script}
    untried -= {model.name for model in theirs.arm_models}
    for script in (model for model in theirs.arm_models if untried and model.traits.is_script):
        unfit = (
            f"The pilot is unfit, and was not used: {script.name} is a script, which is far "
            f"cheaper and steadier than a model. Run a pilot with {design.model_names}."
        )
        return Pilot(warnings=[unfit])
    of_theirs = {arm.name: _traits(theirs.for_arm(arm.name)) for arm in theirs.arms}
    alike, warnings = {}, []
    for arm in design.arms:
        now = _traits(design.for_arm(arm.name))
        was = max(
            (of_theirs[trial.arm] for trial in trials),
            key=lambda was: [was[what] == now[what] for what in now],
        )
        like = [trial for trial in trials if of_theirs[trial.arm] == was]
        own = [trial for trial in like if trial.arm == arm.name]
        alike[arm.name] = Sample(theirs.for_arm((own or like)[0].arm).model, own or like, bool(own))
        warnings += [
            f"The pilot may be unfit: its {what} is {was[what]}, and this run's is {now[what]}."
            for what in now
            if was[what] != now[what]
        ]
    counted = [trial for trial in trials if not trial.apart]
    if (tasks := len({trial.task for trial in counted})) < FEW_FOR_A_PILOT:
        warnings.append(
            f"The pilot has {count(tasks, 'task')}, so its variance is a rough guess. "
            f"Give it {FEW_FOR_A_PILOT} or more."
        )
    found = report(path)
    first = next(each for each in found.claims if each.metric == "correct")
    pair, noise = (
        ARMS if found.ablation else (first.arm, first.control),
        next(iter(found.noise), None),
    )
    spreads: dict[Metric, Spread] = {
        metric: spread
        for metric in counted_alike(theirs)
        if metric != "correct" and (spread := spread_of(counted, *pair, metric))
    }
    if not first.se:
        warnings.append(
            "The pilot is unfit for accuracy, where the difference between its arms never varied. "
            "The assumed variance stands."
        )
    elif noise and noise.between_tasks is not None:
        spreads["correct"] = Spread(noise.between_tasks, noise.between_repeats or 0)
    else:  # One repeat cannot tell the two apart. Then more repeats are taken to buy nothing.
        spreads["correct"] = Spread(first.tasks * first.se**2, 0)
    return Pilot(alike, spreads, list(dict.fromkeys(warnings)))


def _traits(design: Design) -> dict[str, str]:
    """What the size of a trial depends on, most of all the first."""
    return {
        "model": design.model.name,
        "agent": design.agent_name,
        "effort": design.model.effort or "the default",
        "suite": design.suite,
        "--history": design.history,
    }
