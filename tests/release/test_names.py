"""Every name that a release defined still imports from the module that defined it."""

import ast
import importlib
import inspect
import json
import subprocess
import sys
import typing
from contextlib import ExitStack

import pytest

from outcome_bench import api
from tests.support.command import flags, options

GONE = {
    "outcome_bench.analysis.cells": (
        {"loosely", "number", "ordinal", "truth"},
        "A table's cells are read in SQL, and none reaches Python.",
    ),
    "outcome_bench.cli.flags": (
        {"Checkpoints", "Corpus", "Families", "Limit", "Repo", "Rev", "Seed", "Since"},
        "They declared flags a second time. Flags are made from the fields of Options.",
    ),
    "outcome_bench.memory.python": (
        {"MAX_REPLY_BYTES"},
        "It bounded a `readline` in a reader that is gone.",
    ),
}

GONE_MEMBERS = {
    "agent.loop.Agent": {"limits", "meter", "seconds", "solve", "started"},
    "analysis.estimators.Clusters": {"of"},
    "analysis.study.Study": {"family_size", "rule"},
    "cluster.worker.Done": {"spend"},
    "cluster.worker.Job": {"ticket"},
    "cluster.worker.Missing": {"parcels"},
    "history.archive.Archive": {"close"},
    "memory.version.Version": {"known"},
    "models.meter.Meter": {"affords", "spend"},
    "runner.budget.Budget": {"require"},
    "runner.trial.Rig": {"meter", "sandbox"},
    "sandbox.engine.Engine": {"answers"},
    "suites.protocol.Suite": {"workspace"},
}
"""What inner classes no longer declare. None was in the documented interface."""


def definitions(release):
    """Each module, public name and statement that defines it."""
    for path in sorted((release / "outcome_bench").rglob("*.py")):
        if path.parent.name in ("inside", "programs") or path.name == "grade.py":
            continue  # These run in a container, and nothing imports them.
        module = ".".join(path.relative_to(release).with_suffix("").parts).removesuffix(".__init__")
        for node in ast.parse(path.read_text()).body:
            yield from ((module, name, node) for name in bound_by(node) if name[0] != "_")


def bound_by(node):
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return [node.name]
    targets = [node.target] if isinstance(node, ast.AnnAssign) else getattr(node, "targets", [])
    return [name.id for target in targets for name in ast.walk(target) if hasattr(name, "id")]


def imports(module, name):
    try:
        exec(f"from {module} import {name}", {})
    except ImportError:
        return False
    return True


def test_every_name_imports_but_those_that_went_with_the_code_that_they_served(each_release):
    defined = {(module, name) for module, name, _ in definitions(each_release)}
    assert len(defined) > 500
    gone = {(module, name) for module, (names, _) in GONE.items() for name in names}
    assert {each for each in defined if not imports(*each)} == gone & defined


def test_every_class_keeps_its_fields_and_methods_but_for_these(each_release):
    gone, expected = {}, {}
    for module, name, node in definitions(each_release):
        if isinstance(node, ast.ClassDef):
            now = getattr(importlib.import_module(module), name)
            fields = (field for base in now.__mro__ for field in inspect.get_annotations(base))
            then = {each for part in node.body for each in bound_by(part) if each[0] != "_"}
            place = f"{module.removeprefix('outcome_bench.')}.{name}"
            gone[place] = then - {*dir(now), *fields}
            expected[place] = then & GONE_MEMBERS.get(place, set())
    assert gone == expected


def takes_the_arguments_of(node, function):
    """Whether a call that suited `node` suits `function`, by position or by keyword."""
    then, now = node.args, inspect.signature(function)
    positional = [each.arg for each in then.args if each.arg != "cls"]
    needed = positional[: len(positional) - len(then.defaults)]
    needed += [each.arg for each, d in zip(then.kwonlyargs, then.kw_defaults, strict=True) if not d]
    try:
        now.bind(*positional, **{each.arg: None for each in then.kwonlyargs})
        now.bind(**dict.fromkeys(needed))
    except TypeError:
        return False
    return list(now.parameters)[: len(positional)] == positional


def test_every_function_under_api_keeps_its_arguments(release):
    changed = []
    for module, name, node in definitions(release):
        if not module.startswith("outcome_bench.api."):
            continue
        now = getattr(importlib.import_module(module), name)
        if isinstance(node, ast.FunctionDef) and not takes_the_arguments_of(node, now):
            changed.append(f"{module}.{name}")
    assert changed == []


def test_importing_the_old_modules_of_api_hides_none_of_its_functions(release):
    before = {name: getattr(api, name) for name in dir(api)}
    for path in (release / "outcome_bench/api").glob("[a-z]*.py"):
        assert getattr(api, path.stem) is importlib.import_module(f"outcome_bench.api.{path.stem}")
    assert {name: getattr(api, name) for name in before} == before
    assert api.checking.preflight is api.preflight
    assert api.options.Options is api.Options


def test_an_old_module_gives_its_names_to_a_star_and_refuses_others():
    names = {}
    exec("from outcome_bench.runner.site import *", names)
    assert {"Keep", "Site", "Vanished"} <= names.keys()
    assert not imports("outcome_bench.runner.site", "Nothing")
    assert not imports("outcome_bench.runner.trial", "Nothing")
    assert not imports("outcome_bench.agent", "nothing")


def test_a_suite_opens_as_it_did(sample):
    from outcome_bench.api.suites import open_suite

    with ExitStack() as stack:
        suite, design, stores, repositories = open_suite(options(sample, limit=2), [], stack)
        assert len(suite.tasks()) == design["task_set"].count == 2
        assert (stores, repositories) == ({}, {"shop": str(sample.path)})
        with pytest.raises(api.InputError, match="--ablate is not for the git suite"):
            open_suite(options(sample, ablate=True), [], stack)


def released_benchmark(release, name, *arguments):
    script = release / "benchmarks/children" / name
    done = subprocess.run([sys.executable, script, *arguments], capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_the_releases_own_program_that_adds_a_script_runs(release, history):
    history.commit("Add a limit", {"limits.py": "LIMIT = 1\n\n\ndef check_limit():\n    pass\n"})
    command = flags(history, model="script/three", families="introduced", limit=1)
    assert released_benchmark(release, "instant.py", "limits.py", *command) > 0


def test_the_releases_own_program_that_prepares_trials_runs(release, sample, tmp_path):
    (tmp_path / "corpora").mkdir()
    corpus = f'url = "{sample.path}"\ncommit = "{sample.git("rev-parse", "HEAD").strip()}"\n'
    (tmp_path / "corpora/shop.toml").write_text(corpus)
    assert released_benchmark(release, "prepare.py", f"shop={sample.path}")["seconds"] > 0


def test_api_has_the_type_of_all_that_its_functions_return():
    functions = [f for name in dir(api) if inspect.isfunction(f := getattr(api, name))]
    returned = [typing.get_type_hints(function)["return"] for function in functions]
    kinds = {kind for each in returned for kind in (each, *typing.get_args(each))}
    ours = {kind for kind in kinds if kind.__module__.startswith("outcome_bench")}
    assert len(ours) > 6
    assert all(getattr(api, kind.__name__) is kind for kind in ours)
