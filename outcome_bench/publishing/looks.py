"""Checks that a run took the looks that it was registered with."""

from collections.abc import Iterator

from outcome_bench.store.looks import place
from outcome_bench.store.run_dir import RunDir


def look_problems(run: RunDir) -> Iterator[str]:
    """The order of its clusters must follow from its seed, and an early stop from its trials."""
    manifest = run.manifest()
    looks, registered = manifest.looks, manifest.design.registration.looks
    if (looks and looks.planned) != registered:
        yield "manifest.json does not have the looks that the run was registered with"
    if not looks:
        return
    places = {task.id: place(manifest.design.task_set.seed, task.cluster) for task in run.tasks()}
    if looks.up_to(looks.planned) != places.keys():
        yield "the looks in manifest.json are not of the run's tasks"
        return
    of_each = ({places[task] for task in added} for added in looks.tasks)
    if [each for own in of_each for each in sorted(own)] != sorted(set(places.values())):
        yield "the looks in manifest.json do not take whole clusters in the order of the seed"
    if not looks.stopped:
        return
    from outcome_bench.results.reporting import look_at  # Other runs are checked without analysis.

    if manifest.spared & {trial.task for trial in run.trials()}:
        yield f"the run has trials from after look {looks.taken}, at which it is said to have stopped"
    if not look_at(run, looks, looks.taken).is_settled:
        yield f"the run stopped at look {looks.taken}, where its trials leave the answer open"
