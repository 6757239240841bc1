"""The studies that ship with the project run as they are written."""

import os
import re

import pytest

from outcome_bench import api
from outcome_bench.base.parsing import read_toml
from outcome_bench.preflight.opening import opened
from outcome_bench.preflight.sizing import Sizing
from outcome_bench.preflight.work import Size
from tests.conftest import CHECKOUT
from tests.support.command import bench, lines, write_lines
from tests.support.decided import BEFORE, NAME, drafted
from tests.support.hosted import KEY, Hosted
from tests.support.plugins import Model, is_task, observation, saying
from tests.support.programs import script_for
from tests.support.till import RECENTLY

HOSTED, FIRST = (CHECKOUT / f"studies/{name}.toml" for name in ("hosted", "first-verdict"))


@pytest.fixture
def shop(history, engine):
    """One of its commits makes a task with a decision."""
    history.clock = RECENTLY
    for commit in (("Begin", BEFORE), NAME):
        history.commit(*commit)
    return history


def scripted_provider():
    """Works on a task by script, and tells claude-mem's observer what to remember."""
    script, seen = script_for("claude-code", "changes"), saying(observation("Looked at the till"))
    return Hosted(Model(lambda sent: script.reply(sent) if is_task(sent) else seen))


@pytest.mark.timeout(900)
@pytest.mark.parametrize(("study", "dollars", "effect"), [(HOSTED, 200, 0.5), (FIRST, 30, 0.5)])
def test_a_study_fits_its_cap_and_takes_what_the_manual_says(shop, study, dollars, effect):
    """The manual's figures are of the real tasks. Here one stands for them, and comes near."""
    settings, task = read_toml(study), drafted(shop).model_dump(mode="json")
    given = {"repo": str(shop.path), "tasks": str(write_lines("tasks.jsonl", [task]))}
    size, corpora = Size(settings["limit"], settings["repeats"]), settings["corpus"]
    with opened(api.Options.gathered(given, study), "a study") as outlook:
        tasks = [
            outlook.chosen.tasks[0].replace(id=str(n), cluster=str(n), corpus=corpus)
            for n, corpus in enumerate(corpora)
        ]
    sizing = Sizing(outlook, tasks, size.repeats)
    assert sizing.cap_for(size) <= settings["max_cost"] <= dollars
    assert sizing.finds(size) <= effect
    costs, effects = (
        [int(each) for each in re.findall(pattern, (CHECKOUT / "docs/study.md").read_text())]
        for pattern in (r"\*\*\$(\d+) \(", r"\| (\d+) points ")
    )
    column = (FIRST, HOSTED).index(study)
    assert outlook.takes(size).likely.cost == pytest.approx(costs[column], rel=0.1)
    assert round(100 * sizing.finds(size)) == effects[column]


@pytest.mark.skipif(
    not os.environ.get("OUTCOME_BENCH_TEST_STUDY"),
    reason="it runs the real agent and plugins. Set OUTCOME_BENCH_TEST_STUDY=1",
)
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("study", [HOSTED, FIRST])
def test_a_study_goes_from_its_registration_to_an_entry_that_verifies(shop, study, monkeypatch):
    monkeypatch.setenv("DUMMY_KEY", KEY)
    with scripted_provider() as hosted:
        command = (
            *("run", "--config", study, "--out", "run", "--jobs", 1, "--predict", "0.2..0.6"),
            *("--repo", shop.path, "--repeats", 1),
            *("--base-url", hosted.address, "--api-key-env", "DUMMY_KEY"),
        )
        bench(*command, "--plan")
        bench("publish", "run", "--register")
        bench(*command)
    trials = {trial["arm"]: trial for trial in lines("run/trials.jsonl")}
    assert {arm: trial["status"] for arm, trial in trials.items()} == dict.fromkeys(
        read_toml(study)["arms"], "answered"
    )
    assert [trials[arm]["heard_decision"]["shown"] for arm in ("oracle", "none")] == [True, False]
    assert trials["claude-mem-plugin"]["memory"]["tokens"] > 0
    assert api.verify(api.publish("run")).problems == ()
