"""What preflight says of cost and power before anything is paid."""

import re
from pathlib import Path

import numpy as np
import pytest

from outcome_bench import api
from outcome_bench.analysis import estimators
from outcome_bench.cli.options import GROUPS
from outcome_bench.preflight.power import ASSUMED
from outcome_bench.suites.options import RunOptions
from tests.support.command import bench, options, run
from tests.support.histories import function
from tests.support.programs import bash_agent


def ahead(sample, provider, **more):
    return api.preflight(options(sample, provider, price="3,15", max_tokens=None, **more))


def test_the_suggested_cap_is_above_the_estimate_and_a_low_one_gets_a_warning(sample, provider):
    found = ahead(sample, provider)
    low, likely, high = (
        found.projection.cost[0],
        found.projection.likely_cost,
        found.projection.cost[1],
    )
    cap = float(found.cap.removeprefix("--max-cost "))
    assert low < likely < 1.5 * likely <= cap < high
    assert f"about ${likely:.2f}" in "\n".join(found.lines())
    for given, said in ((cap, []), (0.9 * likely, ["will probably not"]), (low / 2, ["cannot"])):
        warnings = "\n".join(ahead(sample, provider, max_cost=given, limit=6).warnings)
        assert re.findall(r"--max-cost \S+ (.*) finish the run", warnings) == said


def test_the_sessions_that_fill_a_plugin_are_priced(history, provider, engine):
    for n in range(4):  # No two of these fit into one session.
        history.commit(f"Add step {n}\n\n{'Words. ' * 2300}", {f"s{n}.py": function(f"step_{n}")})
    history.commit("Tidy", {"README": "Tidy.\n"})
    Path("mine.toml").write_text('[plugin]\nexpect = "Task."')
    agent = bash_agent("ask; answer", "prompt_tokens = 20000")
    given = {"agent": agent, "arms": "mine.toml,none", "sandbox": "docker", "max_cost": 0.5}
    found = ahead(history, provider, families="introduced", limit=1, repeats=1, **given)
    said, projection = "\n".join(found.lines()), found.projection
    sessions = int(re.search(r"in (\d+) sessions", said)[1])
    assert sessions >= 4
    assert sessions * 20_000 * 3e-6 < min(projection.filling_cost, projection.cost[0])
    assert projection.filling_cost < projection.likely_cost < float(found.cap.split()[1])
    assert "it pays for about 0 of 2 trials" in said


def test_so_many_tasks_as_it_asks_for_find_the_effect_four_times_in_five(sample, provider):
    _, turns, *_ = ahead(sample, provider, detect=0.15, repeats=2, primary="turns").projection.power
    between, within = ASSUMED["turns"]
    random, ones = np.random.default_rng(0), np.ones(turns.tasks_needed)

    def is_found():
        change = random.normal(-0.15, (between + within / 2) ** 0.5, len(ones))
        return estimators.cost(estimators.Clusters(ones, ones + change, ones)).interval[1] < 0

    assert np.mean([is_found() for _ in range(1000)]) == pytest.approx(0.8, abs=0.05)


def test_a_scripts_pilot_promises_nothing_for_a_model(sample, provider):
    run(sample, out="pilot")
    found = ahead(sample, provider, pilot="pilot")
    assert found.projection == ahead(sample, provider).projection
    assert any("script/git is a script" in warning for warning in found.warnings)
    own = api.preflight(options(sample, pilot="pilot"))
    assert own.projection.detectable == found.projection.detectable
    assert any("never varied" in warning for warning in own.warnings)


def test_the_help_starts_with_three_examples_and_the_few_flags_that_matter():
    examples, _, rest = bench("run", "--help").stdout.partition("Start here:")
    assert examples.count("  outcome-bench run ") == 3
    assert len(re.findall(r"(?m)^  --", rest.partition("\n\n")[0])) == 7
    assert RunOptions.flags().keys() <= set(" ".join(GROUPS.values()).split())
