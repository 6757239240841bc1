"""What every memory must do, checked against its real backend.

OUTCOME_BENCH_TEST_ARMS names the arms to check, in place of those that are quick to install.
"""

import os
import re
import shutil

import pytest

from outcome_bench import api
from outcome_bench.base.files import tree_sha256
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.experiment.prepare import prepare
from outcome_bench.experiment.resolve import resolved
from outcome_bench.memory.session import open_memory
from outcome_bench.setup.loading import load_arm
from tests.support.arms import processes_using
from tests.support.histories import function
from tests.support.plugins import observation
from tests.support.provider import says

USUAL = "recall,git-log,oracle,mcp-memory,mem0,cognitive-memory"
EARLY, LATE = "polish_brass_lantern", "ferment_plum_vinegar"


def observe(request):
    """Stands in for the model that claude-mem's pipeline asks to write an observation."""
    asked = str(request["messages"][-1])
    names = " ".join(dict.fromkeys(re.findall(f"{EARLY}|{LATE}", asked))) or "other work"
    return says(observation(f"Added {names}") if "git show" in asked else "Ready.")


def answer(trial, name):
    with open_memory(trial.memory, trial.opening) as memory:
        return memory.call(memory.tools()[0].name, {"query": name})


@pytest.mark.timeout(3600)
@pytest.mark.usefixtures("downloads")
@pytest.mark.parametrize("name", os.environ.get("OUTCOME_BENCH_TEST_ARMS", USUAL).split(","))
def test_a_memory_keeps_its_past_and_only_that(name, history, provider, scratch_cache, monkeypatch):
    install = load_arm(name).memory.settings.install
    if install and install.npm and not shutil.which("npm") and not os.environ.get("CI"):
        pytest.skip("npm is not installed")
    provider.script = observe
    for setting, value in {
        "BASE_URL": provider.url,
        "MODEL": "scripted",
        "API_KEY": "dummy",
    }.items():
        monkeypatch.setenv(f"CLAUDE_MEM_OPENROUTER_{setting}", value)
    for setting, value in os.environ.copy().items():
        if setting.startswith("OUTCOME_BENCH_TEST_PG"):
            monkeypatch.setenv(setting.removeprefix("OUTCOME_BENCH_TEST_"), value)
    first = history.commit(f"Add {EARLY}", {"a.py": function(EARLY)})
    history.commit("Tidy the notes", {"README": "Tidy.\n"})
    second = history.commit(f"Add {LATE}", {"b.py": function(LATE)})
    options = api.Options(repo=history.path, arms=f"{name},none", checkpoints=2, sandbox="host")
    with resolved(options) as experiment:
        units = prepare(experiment, Chosen(experiment), experiment.run_dir, "conformance").groups
    trials = {
        (t.task.checkpoint, t.task.subject.name): t for u in units for t in u.trials if t.snapshot
    }
    early, late = trials[first, EARLY], trials[second, LATE]
    before = tree_sha256(early.snapshot.state)

    def shows(said, commit, subject):
        return commit[:7] in said if early.memory.settings.shows_ids else f"Added {subject}" in said

    # What was ingested is found after a restart, and nothing from after the checkpoint is.
    assert shows(said := answer(early, EARLY), first, EARLY)
    assert shows(answer(late, LATE), second, LATE)
    assert not shows(answer(early, LATE), second, LATE)
    # Two restored copies answer alike, though reading may have changed the first. Scores that
    # decay by the wall clock differ in their last digits.
    assert re.sub(r"\d+\.\d+(e-\d+)?", "", answer(early, EARLY)) == re.sub(
        r"\d+\.\d+(e-\d+)?", "", said
    )
    assert tree_sha256(early.snapshot.state) == before
    assert not processes_using(scratch_cache)
