"""`list`: the arms, corpora, task sets, families, suites, agents and runs that can be named."""

from typing import Any, cast

from outcome_bench.base import catalog
from outcome_bench.base.fields import as_list
from outcome_bench.base.parsing import read_toml
from outcome_bench.base.registry import Registry
from outcome_bench.errors import InputError, unknown
from outcome_bench.store.run_dir import RUNS, RunDir

SHELVES = ("arms", "corpora", "tasks", "families", "suites", "agents", "runs")


def available(shelf: str) -> dict[str, str]:
    """The names on a shelf, each with a line about it."""
    match shelf:
        case "arms" | "corpora" | "tasks":
            return _described(shelf)
        case "families" | "suites" | "agents":
            from outcome_bench.agents.registry import AGENTS
            from outcome_bench.suites.questions.families import FAMILIES
            from outcome_bench.suites.registry import SUITES

            registries = {"families": FAMILIES, "suites": SUITES, "agents": AGENTS}
            classes = cast(Registry[object], registries[shelf]).described()
            return classes | _described(shelf) if shelf == "agents" else classes
        case "runs":
            runs = (RunDir(path) for path in sorted(RUNS.glob("*")))
            return {str(run.path): _state(run) for run in runs if run.exists()}
    raise unknown("list", shelf, SHELVES)


def _described(shelf: catalog.Shelf) -> dict[str, str]:
    return {name: _line(read_toml(path)) for name, path in catalog.entries(shelf).items()}


def _line(settings: dict[str, Any]) -> str:
    """A file's description, and what it joins, if it is an arm's."""
    joined = as_list(settings.get("with"))
    joins = f"With {' + '.join(map(str, joined))}." if isinstance(joined, list) and joined else ""
    return f"{settings.get('description', '')} {joins}".strip()


def _state(run: RunDir) -> str:
    try:
        manifest, done = run.manifest(), sum(trial.correct is not None for trial in run.trials())
    except InputError as error:
        return str(error)
    arms = ",".join(arm.name for arm in manifest.design.arms)
    model = manifest.design.model_names
    state = f"{manifest.created:%Y-%m-%d}, {arms} with {model}, {done} of {manifest.trials} trials"
    looks = manifest.looks
    return f"{state}, stopped early at look {looks.taken}" if looks and looks.stopped else state
