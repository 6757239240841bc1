"""A result belongs to what produced it: a run goes on only with the memories that it began with."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from outcome_bench.agents.registry import AGENTS
from outcome_bench.base.files import file_sha256, scratch, tree_sha256
from outcome_bench.base.registry import Registry
from outcome_bench.base.seals import content_sha256, discard
from outcome_bench.experiment.experiment import Experiment
from outcome_bench.memory.sources.genuine import copy_of
from outcome_bench.models.weights import own_file
from outcome_bench.records import ModelSpec
from outcome_bench.store.manifest import Manifest
from outcome_bench.suites.registry import SUITES

_MOST_NAMED = 5


def require_unchanged(experiment: Experiment) -> None:
    """Refuse to add to stored trials, or to show them, as those of something else."""
    run = experiment.run_dir
    if not (run.trials() or run.packs()):
        return
    manifest, finished = run.manifest(), run.is_finished()
    changes = [
        *_changed_parts(experiment, manifest),
        *_changed_stores(experiment, manifest, finished),
    ]
    if changes:
        more = [f"{len(changes) - _MOST_NAMED} more"] * (len(changes) > _MOST_NAMED)
        named = "; ".join([*changes[:_MOST_NAMED], *more])
        raise experiment.refusal(f"The trials in {run.path} were made before a change: {named}.")
    if finished and (unseen := _unseen(experiment)):
        raise experiment.refusal(
            f"{run.path} is finished, and whether {unseen[0]} has changed since cannot be seen. "
            "A `version` or `source` in its arm file would show that.",
        )


def with_identity(manifest: Manifest, experiment: Experiment) -> Manifest:
    """The manifest of a run that is about to start, or to start again."""
    stores = {
        _store_name(arm, commit): {"its content": content_sha256(copy)}
        for arm, commit, _, copy in _stores(experiment)
        if copy.exists()
    }
    unseen = (
        f"The run was resumed, and a change to {name} in between could not have been seen."
        for name in _unseen(experiment)
        if experiment.run_dir.trials()
    )
    caveats = tuple(dict.fromkeys([*manifest.caveats, *unseen]))
    return manifest.replace(identity=_parts(experiment) | stores, caveats=caveats)


def _unseen(experiment: Experiment) -> list[str]:
    return [name for name, version in experiment.versions.items() if not version.visible]


def _parts(experiment: Experiment) -> dict[str, dict[str, str]]:
    parts = {f"memory {name}": version.parts for name, version in experiment.versions.items()}
    named: list[tuple[Registry[Any], str]] = [(AGENTS, s.agent.name) for s in experiment.setups]
    for registry, name in [*named, (SUITES, experiment.design.suite)]:
        if name in registry.names() and (module := registry.own_file(name)):
            parts[f"{registry.noun} {name}"] = {f"the file {module.name}": file_sha256(module)}
    owners = {f"model of {a.name}" if a.model else "model": a.model for a in experiment.design.arms}
    for owner, model in owners.items():
        if weights := _own_weights(model or experiment.design.model):
            parts[owner] = {"its file": file_sha256(weights)}
    return parts


def _own_weights(model: ModelSpec) -> Path | None:
    return own_file(model.name.partition("/")[2]) if model.traits.runs_weights else None


def _changed_parts(experiment: Experiment, manifest: Manifest) -> Iterator[str]:
    for owner, now in _parts(experiment).items():
        if (before := manifest.identity.get(owner)) is None:
            continue
        for part in sorted(before | now):
            if before.get(part) != now.get(part):
                how = "is new" if part not in before else "changed" if part in now else "is gone"
                yield f"in the {owner}, {part} {how}"
    if not manifest.identity:
        yield from _changed_since_the_first_release(experiment, manifest)


def _changed_since_the_first_release(experiment: Experiment, manifest: Manifest) -> Iterator[str]:
    """It recorded only one hash for a memory's code and packages, and one for a model's file."""
    recorded = manifest.starts[-1].versions if manifest.starts else {}
    for name, version in experiment.versions.items():
        was = re.search(r"\bcode ([0-9a-f]{12})", recorded.get(f"memory {name}", ""))
        if was and was[1] != version.code_sha256:
            yield f"in the memory {name}, its code or a package of its Python changed"
    weights = _own_weights(experiment.setups[0].model)
    if weights and not recorded.get("model", "").endswith(file_sha256(weights)):
        yield "in the model, its file changed"


def _changed_stores(experiment: Experiment, manifest: Manifest, finished: bool) -> Iterator[str]:
    """A store in use keeps changing, so an unfinished run goes on with its own copy, if whole."""
    memories = {arm.name: arm.memory for arm in experiment.arms if arm.memory}
    probed = {(each.arm, each.checkpoint): each.genuine for each in experiment.run_dir.ingestions()}
    for arm, commit, source, copy in _stores(experiment):
        recorded = manifest.identity.get(_store_name(arm, commit), {}).get("its content")
        expected, hashed = (
            (recorded, content_sha256) if recorded else (probed.get((arm, commit)), tree_sha256)
        )
        if not expected or (not finished and copy.exists() and hashed(copy) == expected):
            continue
        with scratch("store") as folder:
            if hashed(copy_of(memories[arm], source, folder / "state")) != expected:
                yield f"the {_store_name(arm, commit)} changed"
            elif not finished:
                discard(copy)  # It is damaged, and the original will give it again.


def _stores(experiment: Experiment) -> Iterator[tuple[str, str, str, Path]]:
    """Each arm, commit and source of --store, with the place of the run's copy."""
    for arm, sources in experiment.stores.items():
        for commit, source in sources.items():
            yield arm, commit, source, experiment.run_dir.store_copy(experiment.design, arm, commit)


def _store_name(arm: str, commit: str) -> str:
    return f"store of {arm} at {commit[:7]}"
