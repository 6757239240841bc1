"""The studies that ship with the project run as they are written."""

import os

import pytest

from outcome_bench import api
from outcome_bench.base.parsing import read_toml
from tests.conftest import CHECKOUT
from tests.support.command import bench, lines, write_lines
from tests.support.hosted import KEY, Hosted
from tests.support.plugins import Model, is_task, observation, saying
from tests.support.programs import script_for

HOSTED = CHECKOUT / "studies/hosted.toml"


@pytest.fixture
def study(mined):
    """The hosted study's command, cut down to one task and a second try at it."""
    tasks = write_lines("tasks.jsonl", [mined.tasks["texts"], mined.tasks["floor"]])
    return (
        *("run", "--config", HOSTED, "--out", "run", "--jobs", 1, "--predict=-0.05..0.1"),
        *("--repo", mined.path, "--tasks", tasks, "--repeats", 1, "--revisit", 0.5),
    )


def scripted_provider():
    """Works on a task by script, and tells claude-mem's observer what to remember."""
    script, seen = script_for("claude-code", "changes"), saying(observation("Looked at the till"))
    return Hosted(Model(lambda sent: script.reply(sent) if is_task(sent) else seen))


def test_the_hosted_study_is_registered_without_a_key(study):
    bench(*study, "--plan")
    bench("publish", "run", "--register")
    (registered,) = lines("analysis/results/ledger.jsonl")
    assert registered["arms"] == ["claude-mem-plugin", "claude-code-memory", "placebo", "none"]
    assert registered["registration"]["predict"] == [-0.05, 0.1]


@pytest.mark.skipif(
    not os.environ.get("OUTCOME_BENCH_TEST_STUDY"),
    reason="it builds several images. Set OUTCOME_BENCH_TEST_STUDY=1",
)
@pytest.mark.timeout(1800)
def test_the_hosted_study_goes_from_its_registration_to_an_entry_that_verifies(study, monkeypatch):
    monkeypatch.setenv("DUMMY_KEY", KEY)
    with scripted_provider() as hosted:
        study = (*study, "--base-url", hosted.address, "--api-key-env", "DUMMY_KEY")
        bench(*study, "--plan")
        bench("publish", "run", "--register")
        bench(*study)
    trials = lines("run/trials.jsonl")
    assert {(t["arm"], t["encounter"], t["status"]) for t in trials} == {
        (arm, encounter, "answered")
        for arm in read_toml(HOSTED)["arms"]
        for encounter in ("first", "again")
    }
    again = next(t for t in trials if t["step"] and t["arm"] == "claude-mem-plugin")
    assert "Looked at the till" in bench("show", "run", again["task"]).stdout
    assert again["memory"]["tokens"] > 0
    assert api.verify(api.publish("run")).problems == ()
