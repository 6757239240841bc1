"""Keeps every name of an earlier release importable from the module that defined it then.

Nothing is imported until an old name is asked for. A move or a renaming adds a line to a table.
"""

import importlib
import logging
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

_ROOT = "outcome_bench."

_PACKAGES = ("agent", "baselines", "cluster")
"""They are gone, and held nothing but modules."""

_MODULES = {
    **{f"agent.{name}": f"agents.{name}" for name in ("answer", "recall", "toolbox")},
    **{f"agent.{name}": f"agents.builtin.{name}" for name in ("guided", "loop", "shell", "trace")},
    "analysis.grading": "suites.continuity.grading",
    **{
        f"api.{name}": f"experiment.{name}"
        for name in (
            *("auditing", "comparing", "exploring", "mining", "options", "prepare"),
            *("publishing", "reporting", "resolve", "running", "verifying"),
        )
    },
    "api.checking": "experiment.preflight",
    "api.corpora": "suites.git.corpora",
    "api.machine": "experiment.doctor",
    "api.opening": "experiment.manifest",
    "api.shelves": "experiment.listing",
    "api.stores": "suites.git.stores",
    "api.suites": "released",
    "api.upkeep": "experiment.clean",
    **{f"baselines.{name}": f"suites.git.scripts.{name}" for name in ("git", "guess", "reading")},
    "baselines.script": "models.scripted",
    "baselines.scripts": "models.scripted",
    "baselines.takeover": "suites.continuity.scripts",
    "cluster.controller": "runner.executors.dask.controller",
    "cluster.parcels": "runner.executors.dask.transfer",
    "cluster.worker": "runner.executors.dask.worker",
    "history.notes": "history.cache",
    "memory.genuine": "memory.sources.genuine",
    "memory.snapshots": "memory.sources.replay",
    "models.context": "models.context_window",
    "report.context": "report.provenance",
    "report.packet": "suites.continuity.packet",
    "report.section": "section",
    "runner.prefetch": "runner.executors.prefetch",
    "runner.rig": "runner.services",
    "runner.site": "runner.executors.protocol",
}
"""Each module that is gone, and the one that has its names, but for those in the next table."""

_NAMES: dict[str, dict[str, str]] = {
    "api.exploring": dict.fromkeys(("FORMATS", "export"), "experiment.exporting"),
    "agent.loop": {"Agent": "agents.builtin.loop:Loop"},
    "analysis.table": {
        "MAX_BYTES": "analysis.unpacking",
        "OPTIONAL": "released",
        "REQUIRED": "analysis.table_file",
    },
    "api.corpora": dict.fromkeys(("chosen_task_set", "task_source"), "suites.task_sets"),
    "api.options": dict.fromkeys(("Names", "Prices", "Text", "Variable"), "options"),
    "api.stores": {"Stores": "suites.protocol"},
    "baselines.scripts": dict.fromkeys(("SCRIPTS", "script_named"), "released"),
    "cli.app": {"INTERRUPTED": "cli.main"},
    "cluster.controller": {
        "Cluster": "runner.executors.dask.controller:DaskExecutor",
        "cluster": "runner.executors.dask.controller:dask_executor",
        "workers_have_an_engine": "released",
    },
    "cluster.worker": {"has_engine": "released"},
    "history.notes": {"Notes": "history.cache:ObjectCache"},
    "memory.snapshots": {"Snapshot": "memory.sources.checkpoints"},
    "memory.version": {"version_of": "memory.version:Version"},
    "models.endpoint": dict.fromkeys(("SdkModel", "given"), "models.sdk"),
    "models.providers": {"Provider": "providers"},
    "report.suite_sections": {
        "best_field": "suites.continuity.packet",
        "grades": "suites.continuity.packet:grades_section",
    },
    "runner.plan": {
        "Remembered": "memory.sources.protocol:SnapshotRef",
        "Unit": "runner.plan:TrialGroup",
    },
    "runner.rig": {"sandboxes": "released"},
    "runner.schedule": {"run_units": "runner.schedule:run_groups"},
    "runner.site": {
        "Here": "runner.executors.local:LocalExecutor",
        "Settle": "released",
        "Site": "runner.executors.protocol:Executor",
        "Vanished": "runner.executors.dask.controller:WorkerLost",
        "here": "runner.executors.local:local_executor",
    },
    "suites.prose": dict.fromkeys(("quotes", "same_reference"), "suites.first_matching"),
    "runner.trial": {
        "Primed": "agents.memory:AttachedMemory",
        "Rig": "runner.trial:TrialServices",
        "opening": "released",
        "primed": "runner.trial:attached",
    },
    "suites.locomo.f1": dict.fromkeys(("ABSTENTIONS", "abstains"), "suites.free_text"),
    "suites.sessions": {"Said": "suites.sessions.episodes"},
}
"""By old module and name, where that is now: MODULE, or MODULE:NAME if it was renamed."""


def install() -> None:
    sys.meta_path.insert(0, _Finder())


def is_moved(module: str) -> bool:
    return module.removeprefix(_ROOT) in _MODULES


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith(_ROOT):
            return None
        old = name.removeprefix(_ROOT)
        if old in _MODULES or old in _PACKAGES:
            return ModuleSpec(name, _Gone(name, ""), is_package=old in _PACKAGES)
        if old in _NAMES and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _StillThere(name, spec.origin)
            return spec
        return None


class _StillThere(SourceFileLoader):
    """Loads a module as usual, and lets it answer for the names that have left it."""

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = ModuleType(spec.name)
        vars(module)["__getattr__"] = lambda name: _found(spec.name, name)
        return module


class _Gone(_StillThere):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__dir__"] = lambda: _names_in(module.__name__)
        vars(module)["log"] = logging.getLogger(module.__name__)


def _found(module: str, name: str) -> Any:
    old = module.removeprefix(_ROOT)
    if name == "__all__" and old in _MODULES:
        return _names_in(module)
    place = _NAMES.get(old, {}).get(name) or _MODULES.get(old)
    if place and not name.startswith("__"):
        home, _, renamed = place.partition(":")
        found = importlib.import_module(_ROOT + home)
        if hasattr(found, renamed or name):
            return getattr(found, renamed or name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


def _names_in(module: str) -> list[str]:
    old = module.removeprefix(_ROOT)
    kept = vars(importlib.import_module(_ROOT + _MODULES[old])) if old in _MODULES else {}
    return [name for name in (*kept, *_NAMES.get(old, ())) if not name.startswith("_")]
