"""How many looks a run takes at its result, and which tasks come before each."""

from collections.abc import Sequence
from dataclasses import replace

from outcome_bench.analysis.sufficiency import FEWEST_CLUSTERS
from outcome_bench.errors import InputError
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.experiment.experiment import Experiment
from outcome_bench.records import Design, Metric, Task
from outcome_bench.store.looks import Looks

USUAL_LOOKS = 5


def with_looks(
    experiment: Experiment, chosen: Chosen, asked: int | None, earlier: Design | None = None
) -> Experiment:
    """Those that were `asked` for, or that the run began with, or else the default.

    That depends on how many clusters turn out to count, so a new paid run finds its tasks here.
    """
    design = experiment.design
    if objection := _why_none(design):
        if asked and asked > 1:
            raise InputError(f"{objection}. Leave out --looks.")
        return experiment
    if asked:
        looks = asked
    elif begun := earlier or _begun_without_the_flag(experiment):
        looks = begun.registration.looks or 1
    elif design.has_paid_trials:  # A free run need not find its tasks yet.
        looks = usual_looks(design, len(_counting(design, chosen.tasks)))
    else:
        looks = 1
    registration = design.registration.replace(looks=looks if looks > 1 else None)
    return replace(experiment, design=design.replace(registration=registration))


def usual_looks(design: Design, clusters: int) -> int:
    """Without --looks: several for a paid run, if the first has the clusters for a verdict."""
    is_large = clusters >= USUAL_LOOKS * FEWEST_CLUSTERS
    return USUAL_LOOKS if is_large and design.has_paid_trials and not _why_none(design) else 1


def planned_looks(design: Design, tasks: Sequence[Task]) -> Looks | None:
    """`tasks` are marked where they are set apart."""
    if not (looks := design.registration.looks):
        return None
    clusters = ((task.id, task.cluster) for task in tasks)
    return Looks.cut(clusters, _counting(design, tasks), looks, design.task_set.seed)


def _why_none(design: Design) -> str | None:
    if design.life:
        return "Lives take no looks, because each step depends on those before it"
    if design.ablation:
        return "An ablation takes no looks, because its sections are balanced over all its tasks"
    if design.task_set.rule:
        return "These tasks take no looks, because a pack's grade needs all of them"
    return None


def _begun_without_the_flag(experiment: Experiment) -> Design | None:
    """A run that is in its folder keeps its looks, however its command is spelled now."""
    run = experiment.run_dir
    if not run.exists():
        return None
    manifest = run.manifest()
    has_begun = manifest.frozen or run.trials()
    return manifest.design if has_begun and "--looks" not in manifest.command else None


def _counting(design: Design, tasks: Sequence[Task]) -> set[str]:
    """The clusters that the primary verdict rests on."""
    return {task.cluster for task in counting_for(design.registration.primary, tasks)}


def counting_for(metric: Metric, tasks: Sequence[Task]) -> list[Task]:
    """Those that its verdict rests on. Beside other tasks, decisions do not count."""
    counted = [task for task in tasks if not task.apart]
    counted = [task for task in counted if not task.decision] or counted
    return [task for task in counted if metric != "conventions" or task.conventions]
