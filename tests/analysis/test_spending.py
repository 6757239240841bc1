"""Tokens and dollars in every headline include all that a memory spent."""

import json
import shutil
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.report.contents import detail_sections, main_sections
from outcome_bench.report.headlines import headlines
from outcome_bench.report.markdown import as_summary
from outcome_bench.store.run_dir import RunDir
from tests.support.command import bench, lines, write_lines
from tests.support.release import STORED_LIFE

TASKS, REPEATS = 14, 3


def life(name, intake=(0, 0), filling=(0, 0), repeats=REPEATS):
    """A run in which each trial takes 1,000 tokens and a dollar, or 850 and $0.85 with a memory."""
    Path(name).mkdir()
    shutil.copy(STORED_LIFE / "tasks.jsonl", name)
    manifest = json.loads((STORED_LIFE / "manifest.json").read_text())
    manifest["design"]["task_set"]["repeats"] = repeats
    Path(name, "manifest.json").write_text(json.dumps(manifest))
    once = [trial for trial in lines(STORED_LIFE / "trials.jsonl") if trial["repeat"] == 0]
    for trial in once:
        trial["tokens"] = 1000 if trial["arm"] == "none" else 850
        trial["cost"] = trial["tokens"] / 1000
        if trial["arm"] != "none":
            trial["life"]["intake"] |= dict(zip(("tokens", "cost"), intake, strict=True))
    write_lines(f"{name}/trials.jsonl", [t | {"repeat": r} for r in range(repeats) for t in once])
    ingestion = {"arm": "recall", "corpus": once[0]["corpus"], "checkpoint": "c"}
    write_lines(
        f"{name}/ingestion.jsonl",
        [
            ingestion | {"offered": 1, "tokens": 1},  # The next one includes it.
            ingestion | {"offered": 2, "tokens": filling[0], "cost": filling[1]},
        ],
    )
    return Path(name)


def said_of_recall(report):
    return next(each.cost for each in headlines(report) if each.arm == "recall")


def test_what_a_memory_took_in_is_in_every_headline():
    run = life("run", intake=(120, 0.12), filling=(50 * TASKS * REPEATS, 0.05 * TASKS * REPEATS))
    RunDir(run).save_manifest(RunDir(run).manifest().replace(compares_cost=True))
    report = api.report(run)
    assert report.comparison("recall", "tokens").ratio == pytest.approx(1.02)
    arm = report.arm("recall")
    assert (arm.tokens, arm.intake_tokens) == pytest.approx((1020, 170))
    assert arm.cost == pytest.approx(1.02 * TASKS * REPEATS)
    assert "A task cost $1.02, against $1.00 (1.02 times the dollars" in said_of_recall(report)
    index = api.publish(run, "ledger").parent / "README.md"
    for text in (as_summary(report), index.read_text(), api.page(run).read_text()):
        assert "1.02 times the tokens" in text

    api.export(run, "trials.csv")
    table = api.report("trials.csv")
    for metric in ("correct", "tokens", "cost"):
        assert table.comparison("recall", metric) == report.comparison("recall", metric)


@pytest.mark.parametrize(
    ("intake", "words"),
    [((120, None), "cost over $0.85"), ((None, None), "so it may have used more tokens")],
)
def test_what_is_not_known_of_it_is_not_given_as_nothing(intake, words):
    assert words in said_of_recall(api.report(life("run", intake)))


def test_an_incomplete_sum_counts_and_every_headline_says_at_least():
    trials = lines(life("run", intake=(120, 0.12)) / "trials.jsonl")
    next(t for t in trials if t["arm"] == "recall")["life"]["intake"]["incomplete"] = True
    write_lines("run/trials.jsonl", trials)
    report, entry = api.report("run"), api.publish("run", "ledger")
    index = (entry.parent / "README.md").read_text()
    for text in (report.summary, as_summary(report), index, api.page("run").read_text()):
        assert "used at least 0.97 times the tokens" in text
        assert "used 0.97 times the tokens" in text  # The other memory declared all.
    assert "cost at least $0.97, against $1.00" in said_of_recall(report)
    assert not api.verify(entry).problems
    api.export("run", "baseline.json")
    assert "at most 1.00 times" in api.compare("baseline.json", "run", "recall", "cortex").summary


def test_a_trial_that_ran_out_of_time_in_a_call_counts_with_its_other_calls():
    trials = lines(life("run") / "trials.jsonl")
    for trial in trials:
        if (trial["arm"], trial["repeat"]) == ("recall", 0):
            trial |= {"tokens": None, "cost": None, "least_tokens": 4300, "least_cost": 4.3}
    write_lines("run/trials.jsonl", trials)
    said = said_of_recall(api.report("run"))
    assert "at least 2.00 times the tokens" in said
    assert "cost at least $2.00, against $1.00" in said
    api.export("run", "baseline.json")
    assert api.compare("baseline.json", "run", "recall", "recall").arms[1].tokens == 2000


def test_no_table_gives_a_lower_bound_as_the_cost():
    report = api.report(life("run", (120, None)))
    tables = [s for s in main_sections(report) + detail_sections(report) if "Cost" in s.headers]
    costs = [{row[0]: row[s.headers.index("Cost")] for row in s.rows} for s in tables]
    assert [each["recall"] for each in costs] == ["over $35.70", "over $11.90", "over $35.70"]
    assert costs[0]["none"] == "$42.00"


def test_what_an_arm_gains_on_tasks_that_are_set_apart_is_in_no_table():
    """On the first five steps it is right, and spends nothing. Later it is wrong, and dearer."""
    trials = lines(life("run", intake=(200, 0.2)) / "trials.jsonl")
    for trial in trials:
        apart, has_memory = trial["step"] < 5, trial["arm"] != "none"
        won = apart and has_memory
        trial |= {"apart": apart, "correct": won, "scores": {"some_rate": float(won)}}
        trial["tokens"] *= not won
        trial["life"] = (trial["life"] or {}) | {"misled": apart}
    write_lines("run/trials.jsonl", trials)

    report, counted = api.report("run"), TASKS - 5
    assert {s.delta for s in report.slices if s.metric == "correct"} == {0}
    assert {(m.tasks, m.delta) for m in report.measures if m.metric == "some_rate"} == {
        (counted, 0)
    }
    curve = next(each for each in report.life.curves if each.arm == "recall")
    assert (curve.pays_back, curve.tokens[-1]) == (None, (1050 * counted, 1000 * counted))
    assert curve.accuracy == (None,) * 5 + (0,) * counted
    assert {(a.misled.hits, a.misled.cases) for a in report.life.arms} == {(0, counted * REPEATS)}
    assert {memory.funnel.correct for memory in report.memories} == {0}
    assert api.page("run").read_text().count(', set apart"') == 5


def test_compare_sets_no_billed_dollars_against_cold_ones():
    old, new = life("old"), life("new")
    manifest = new / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"0.2.0 at', '"0.3.0 at'))
    write_lines("new/trials.jsonl", [t | {"cold_cost": 2} for t in lines("new/trials.jsonl")])
    for run in (old, new):
        api.export(run, f"{run}.json")
    for pair in ((old, new), ("old.json", new), ("new.json", old)):
        found = api.compare(*pair)
        assert [arm.cost for arm in found.arms] == [None, None]
        assert any("Dollars are left out" in note for note in found.notes)
    for run, dollars in ((old, 0.85), (new, 2)):
        arms = api.compare(f"{run}.json", run, "recall", "recall").arms
        assert [arm.cost / arm.trials for arm in arms] == pytest.approx([dollars, dollars])


def test_compare_counts_it_and_all_repeats_of_both_runs():
    old, new = life("old", (100, 0), (7000, 0), repeats=5), life("new", (300, 0), (7000, 0), 7)
    api.export(old, "baseline.json")
    for before in (old, "baseline.json"):
        found = api.compare(before, new, "recall", "recall")
        assert [arm.trials for arm in found.arms] == [7 * TASKS, 5 * TASKS]
        tokens = found.comparison("new recall", "tokens")
        assert (tokens.delta, tokens.verdict) == (pytest.approx(200), "hurts")

    baseline = json.loads(Path("baseline.json").read_text())
    del baseline["fillings"]
    for trial in (trial for result in baseline["results"] for trial in result["trials"]):
        trial.pop("life", None)
    Path("earlier.json").write_text(json.dumps(baseline))
    found = api.compare("earlier.json", new, "recall", "recall")
    assert found.comparison("new recall", "tokens").delta == 0
    assert any("left out of both" in note for note in found.notes)


def test_a_gate_with_too_few_lives_does_not_pass():
    said = bench("compare", life("old"), life("new", repeats=5), "--fail-if-worse", status=2)
    assert "needs 5 lives, and old cortex has 3" in said.stderr


def test_an_entry_with_hashed_questions_is_compared_with_a_run_of_its_command():
    entry = api.publish(same := life("run"), "ledger")
    assert api.compare(entry, same).comparisons[0].tasks == TASKS
    write_lines("run/tasks.jsonl", [t | {"question": "?"} for t in lines("run/tasks.jsonl")])
    with pytest.raises(InputError, match=r"no task\. The entry was made by: outcome-bench run"):
        api.compare(entry, same)
