"""A run buys its trials look by look, and nothing that happens on the way changes its decisions."""

import json
import re
import shutil
import threading
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import InputError, Stopped
from outcome_bench.report.markdown import as_summary
from outcome_bench.store.filling import fillings
from outcome_bench.store.packs import StoredPack
from outcome_bench.store.run_dir import RunDir
from tests.support.command import bench, flags, lines, options, run
from tests.support.forks import started
from tests.support.looks import TASKS, TOKENS, boxes, number_of, with_notes
from tests.support.provider import Provider, Raw

STOP = 2
"""The look at which the notes are known to help, if they help with every other box."""


def half(request):
    return with_notes(request, helps=lambda box: box % 2)


def looks_of(folder="run"):
    return RunDir(Path(folder)).manifest().looks


def asked(provider):
    return {f"box-{number_of(request)}" for request in provider.requests}


def counted():
    return sum({entry["number"]: entry["tokens"] for entry in lines("run/spend.jsonl")}.values())


@pytest.fixture(scope="module")
def undisturbed(sample, tmp_path_factory):
    """A paid run with no --looks, and the tasks that its provider was asked."""
    folder = tmp_path_factory.mktemp("looks")
    with pytest.MonkeyPatch.context() as patch, Provider() as provider:
        patch.chdir(folder)
        patch.setenv("OUTCOME_BENCH_CACHE", str(folder / "cache"))
        provider.script = half
        done = run(sample, provider, out=folder / "run", **boxes())
    return done, [f"box-{number_of(request)}" for request in provider.requests]


def assert_as_undisturbed(report, undisturbed):
    expected = undisturbed[0].report
    assert (report.finished, report.looks, report.comparisons) == (
        True,
        expected.looks,
        expected.comparisons,
    )


def assert_its_table_says_the_same(folder="run", table="trials.csv"):
    api.export(folder, table)
    of_run, of_table = api.report(folder), api.report(table)
    for name in ("comparisons", "looks", "finished", "trials", "planned"):
        assert getattr(of_table, name) == getattr(of_run, name)


def test_a_paid_run_stops_at_the_first_look_that_has_the_answer(undisturbed):
    done, order = undisturbed
    looks, planned = done.report.looks, looks_of(done.path)
    verdicts = [look.comparisons[0].verdict for look in looks.history]
    assert verdicts == ["inconclusive"] * (STOP - 1) + ["helps"]
    assert (looks.planned, looks.reached, done.report.finished) == (5, STOP, True)
    assert done.report.comparisons[0] == looks.history[-1].comparisons[0]
    look_of = {task: number for number, added in enumerate(planned.tasks, 1) for task in added}
    assert [look_of[task] for task in order] == sorted(
        2 * [look_of[t] for t in planned.up_to(STOP)]
    )
    unbought = 2 * TASKS - len(order)
    assert (looks.saved.trials, looks.saved.tokens) == (unbought, unbought * TOKENS)
    assert looks.saved.cost == pytest.approx(unbought * TOKENS / 1000)


def test_every_form_of_the_report_says_where_it_stopped_and_what_that_means(undisturbed):
    done, _ = undisturbed
    forms = [(done.path / f"report.{form}").read_text() for form in ("md", "html", "json")]
    for text in (*forms, as_summary(done.report), bench("report", done.path).stdout):
        assert f"stopped early, at look {STOP} of 5" in text
        assert f"That saved {done.report.looks.saved.trials} trials" in text
        assert "overstates the effect somewhat" in text
        assert "unfinished" not in text
    assert f"stopped early at look {STOP} of 5" in done.report.summary


def test_a_replay_of_all_the_trials_decides_as_the_run_did(sample, provider, undisturbed):
    provider.script = half
    whole = run(sample, provider, looks=1, **boxes())
    assert (whole.report.looks, len(provider.requests)) == (None, 2 * TASKS)
    assert (
        "looks" not in json.loads(Path("run/manifest.json").read_text())["design"]["registration"]
    )
    replay, real = api.report("run", looks=5), undisturbed[0].report
    assert (replay.comparisons, replay.looks.history) == (real.comparisons, real.looks.history)

    compared = api.compare(undisturbed[0].path, "run")
    assert (compared.comparisons[0].tasks, api.is_worse(compared)) == (real.looks.tasks, False)
    assert any(f"stopped early, at look {STOP} of 5" in note for note in compared.notes)


def test_a_kill_in_the_middle_of_a_look_changes_no_decision(sample, provider, undisturbed):
    bought, held = undisturbed[1], threading.Event()
    cut = len(bought) - 5

    def script(request):
        if len(provider.requests) > cut:
            held.set()
            threading.Event().wait(60)
        return half(request)

    provider.script = script
    with started(*flags(sample, provider, **boxes())) as process:
        assert held.wait(120)
        process.kill()
    so_far = api.report("run")
    assert (so_far.finished, so_far.looks.reached) == (False, STOP - 1)
    assert so_far.looks.history == undisturbed[0].report.looks.history[:-1]
    assert (so_far.trials + so_far.looks.waiting, so_far.looks.saved) == (cut, None)

    provider.script = half
    assert_as_undisturbed(run(sample, provider, jobs=4, **boxes()).report, undisturbed)
    assert (asked(provider), len(provider.requests)) == (set(bought), len(bought) + 1)
    run(sample, provider, **boxes())
    assert len(provider.requests) == len(bought) + 1


def test_a_cap_in_the_middle_of_a_look_leaves_the_verdict_of_the_one_before(
    sample, provider, undisturbed
):
    provider.script, cap = half, (len(undisturbed[1]) - 2) * TOKENS
    done = bench(*flags(sample, provider, max_tokens=cap, jobs=3, **boxes()), status=3)
    assert provider.billed == counted() <= cap
    assert "The cap is reached" in done.stderr
    assert f"its last whole look: look {STOP - 1} of 5" in done.stdout
    so_far = api.report("run")
    assert so_far.looks.waiting > 0
    assert so_far.comparisons[0] == undisturbed[0].report.looks.history[-2].comparisons[0]
    assert json.loads(Path("run/report.json").read_text())["summary"] == so_far.summary
    assert_its_table_says_the_same()
    with pytest.raises(InputError, match="unfinished"):
        api.publish("run", "ledger")

    assert_as_undisturbed(run(sample, provider, **boxes()).report, undisturbed)
    assert len(provider.requests) == len(undisturbed[1])


def test_a_cap_leaves_one_memory_its_verdict_while_another_is_still_open(sample, provider):
    provider.script = lambda request: with_notes(request, helps=lambda box: True)
    Path("other.md").write_text("Guess.\n")
    given = boxes(24) | {"arms": "notes.md,other.md,none", "looks": 2, "max_tokens": None}
    with pytest.raises(api.StoppedAfterALook) as stop:
        run(sample, provider, max_cost=(cap := 60 * TOKENS / 1000), **given)
    report = stop.value.run.report
    assert [each.verdict for each in report.looks.history[-1].comparisons] == [
        "helps",
        "inconclusive",
    ]
    assert (report.looks.reached, report.finished, report.looks.waiting > 0) == (1, False, True)
    assert provider.billed / 1000 <= cap


def test_before_the_first_look_there_is_no_verdict(sample, provider):
    provider.script = half
    with pytest.raises(Stopped) as stop:
        run(sample, provider, max_tokens=8 * TOKENS, **boxes())
    assert not isinstance(stop.value, api.StoppedAfterALook)
    report = api.report("run")
    assert (report.looks.reached, {each.verdict for each in report.comparisons}) == (0, {None})
    assert_its_table_says_the_same()


def test_the_table_of_an_unfinished_run_without_looks_has_no_verdict(sample, provider):
    provider.script = half
    with pytest.raises(Stopped):
        run(sample, provider, max_tokens=20 * TOKENS, looks=1, primary="tokens", **boxes())
    assert_its_table_says_the_same()
    assert {each.reason for each in api.report("trials.csv").comparisons} == {
        "the run is unfinished"
    }


def test_a_lost_trial_is_run_again_before_its_look(sample, provider, undisturbed):
    lost = {undisturbed[1][0], undisturbed[1][-1]}

    def script(request):
        if (task := f"box-{number_of(request)}") in lost and len(
            failed := faults.setdefault(task, [])
        ) < 7:
            failed.append(request)
            return Raw({}, 500, {"Retry-After": "0.001"})
        return half(request)

    provider.script, faults = script, {}
    assert_as_undisturbed(run(sample, provider, **boxes()).report, undisturbed)
    assert sum(trial["correct"] is None for trial in lines("run/trials.jsonl")) == 2


def test_trials_that_stay_lost_do_not_keep_a_run_from_ending(sample, provider, undisturbed):
    broken = undisturbed[1][0], undisturbed[1][6]

    def script(request):
        if f"box-{number_of(request)}" in broken:
            return Raw({}, 500, {"Retry-After": "0.001"})
        return with_notes(request, helps=lambda box: True)

    provider.script = script
    report = run(sample, provider, **boxes()).report
    (losses,) = report.losses
    assert (losses.lost_trials, losses.verdict_survives, report.finished) == (4, True, True)
    calls = len(provider.requests)
    assert report.looks.saved
    assert run(sample, provider, **boxes()).report.looks == report.looks
    assert len(provider.requests) == calls


def test_a_damaged_line_of_a_stopped_run_is_made_again_and_no_more(sample, provider, undisturbed):
    provider.script = half
    run(sample, provider, **boxes())
    journal = Path("run/trials.jsonl")
    journal.write_text("#" + journal.read_text())
    assert_as_undisturbed(run(sample, provider, **boxes()).report, undisturbed)
    assert len(provider.requests) == len(undisturbed[1]) + 1


def test_a_run_without_an_effect_takes_every_look(sample, provider):
    provider.script = lambda request: with_notes(request, helps=lambda box: False)
    report = run(sample, provider, looks=2, **boxes(12)).report
    assert (report.trials, report.looks.reached, report.looks.saved) == (24, 2, None)
    assert report.comparisons[0].verdict == "inconclusive"
    with pytest.raises(InputError, match="registered with --looks 2"):
        run(sample, provider, looks=3, **boxes(12))
    with pytest.raises(InputError, match="registered with 2 looks"):
        api.report("run", looks=3)


def test_an_interval_within_the_margin_stops_a_run(sample, provider):
    provider.script = lambda request: with_notes(request, helps=lambda box: False)
    report = run(sample, provider, looks=2, margin=0.5, **boxes(24)).report
    assert (report.looks.reached, report.comparisons[0].verdict) == (1, "equivalent")
    assert_its_table_says_the_same()


def test_a_task_is_charged_its_own_pack_whichever_look_the_run_has_reached(undisturbed):
    manifest = RunDir(undisturbed[0].path).manifest()
    made = {"arm": "notes.md", "source": "model", "pack": None, "valid": False, "seconds": 1}
    for number in (1, STOP, 5):
        packs = [StoredPack(task=task, tokens=70, **made) for task in manifest.looks.up_to(number)]
        assert fillings(manifest, [], packs)["notes.md"].tokens == pytest.approx(70)


def test_a_stopped_run_is_published_verified_and_exported(undisturbed):
    done, _ = undisturbed
    entry = api.publish(done.path, "ledger")
    assert api.verify(entry).problems == api.verify(done.path).problems == ()
    assert api.report(entry).looks == done.report.looks
    assert f"stopped early at look {STOP} of 5" in Path("ledger/README.md").read_text()
    bench("export", done.path, "--format", "baseline", "--out", "baseline.json")
    assert api.compare("baseline.json", done.path).comparisons[0].tasks == done.report.looks.tasks


@pytest.mark.parametrize("table", ["trials.csv", "trials.parquet"])
def test_the_table_of_a_stopped_run_has_the_wider_intervals_of_its_look(undisturbed, table):
    assert_its_table_says_the_same(undisturbed[0].path, table)
    ours, plain = (api.report(table, columns=each).comparisons[0] for each in (None, "run_plan="))
    assert (ours.delta, ours.interval[0] < plain.interval[0]) == (plain.delta, True)
    with pytest.raises(InputError, match="registered with 5 looks"):
        api.report(table, looks=1)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text.replace('""planned"":5', '""planned"":4', 1), "rows differ in run_plan"),
        (lambda text: text.replace('""planned"":5', '""planned"":1'), "not as `export` wrote it"),
        (lambda text: text.replace("run_look", "lost"), "does not give each task one"),
    ],
)
def test_a_table_whose_plan_is_damaged_gets_no_plain_intervals(undisturbed, edit, message):
    api.export(undisturbed[0].path, table := Path("trials.csv"))
    table.write_text(edit(table.read_text()))
    with pytest.raises(InputError, match=message):
        api.report(table)


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (lambda looks: looks.replace(taken=STOP - 1), "leave the answer open"),
        (lambda looks: looks.replace(tasks=looks.tasks[::-1]), "in the order of the seed"),
        (lambda looks: None, "looks that the run was registered with"),
    ],
)
def test_verify_finds_looks_that_were_not_as_planned(undisturbed, edit, problem):
    copy = RunDir(shutil.copytree(undisturbed[0].path, Path("run")))
    copy.save_manifest(copy.manifest().replace(looks=edit(looks_of())))
    assert any(problem in each for each in api.verify("run").problems)


@pytest.mark.parametrize(
    ("tasks", "more", "looks"),
    [
        (TASKS, {}, 5),
        (28, {}, None),
        (TASKS, {"model": "script/guess", "base_url": None, "price": None}, None),
        (TASKS, {"memory_from": "experience", "arms": "recall,none"}, None),
        (8, {"looks": 3}, 3),
    ],
)
def test_five_is_the_default_only_for_a_large_paid_run(sample, provider, tasks, more, looks):
    api.plan_run(options(sample, provider, **boxes(tasks) | more))
    assert RunDir(Path("run")).manifest().design.registration.looks == looks


@pytest.mark.parametrize(
    ("more", "message"),
    [({"memory_from": "experience"}, "Lives take no looks"), ({}, "these form 4 clusters")],
)
def test_looks_that_cannot_be_taken_are_refused(sample, provider, more, message):
    with pytest.raises(InputError, match=message):
        run(sample, provider, looks=5, **boxes(5) | more)
    assert (provider.requests, Path("run").exists()) == ([], False)


def test_preflight_names_the_looks_and_allows_for_them(sample, provider):
    five, one = (api.preflight(options(sample, provider, looks=n, **boxes())) for n in (None, 1))
    assert re.search(rf"Looks +after (\d+, ){{4}}{TASKS} tasks", "\n".join(five.lines()))
    assert 1.01 < five.projection.power[0].detectable / one.projection.power[0].detectable < 1.05
