"""--ablate, from its flags to the test of its trimmed copy."""

import json
import shlex
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest

from outcome_bench import api
from outcome_bench.experiment.ablating import subject_of
from outcome_bench.experiment.chosen import Chosen
from outcome_bench.experiment.trials import Trials
from outcome_bench.preflight.cheaper import questions
from outcome_bench.publishing import auditing
from outcome_bench.publishing.verify import _keys_of_entry
from outcome_bench.report.markdown import as_summary
from outcome_bench.setup.loading import load_arm
from outcome_bench.store.run_dir import RunDir
from tests.support.ablations import FILES, TASKS, ablated, knows_if_told
from tests.support.attachments import files_of, planned, skill, write
from tests.support.command import bench, lines, options, write_lines
from tests.support.provider import Provider, question_of

TEXTS = ("Be brief.", "The till opens to the left.", "Shut it.")
TILL = "Till &|"


@pytest.fixture(scope="module")
def finished(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ablation")
    with pytest.MonkeyPatch.context() as patch, Provider() as provider:
        patch.chdir(folder)
        patch.setenv("OUTCOME_BENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        provider.script = knows_if_told
        ablated(sample, provider)
        yield folder, provider


@pytest.fixture
def done(finished, tmp_path):
    """A copy of that run, and its provider."""
    shutil.copytree(finished[0], tmp_path, dirs_exist_ok=True)
    return finished[1]


def test_the_model_is_sent_the_sections_of_its_trial_and_no_others(done):
    stored = RunDir(Path("run"))
    given = {(t.task, t.arm): t.sections_given for t in stored.trials()}
    for task in stored.tasks():
        prompts = [
            r["messages"][0]["content"]
            for r in done.requests
            if question_of(r).startswith(task.question)
        ]
        sent = [tuple(n for n, text in enumerate(TEXTS, 1) if text in each) for each in prompts]
        assert sorted(sent) == sorted([given[task.id, "some"], given[task.id, "rest"]])
        assert sorted(sum(sent, ())) == [1, 2, 3]
        assert all("# Shop" in each for each in prompts)


def test_every_report_is_about_the_sections_and_none_about_the_arms(done):
    report = api.report("run")
    assert [(s.name, s.advice, s.tokens) for s in report.ablation.sections] == [
        ("Tone", "not shown to matter", 5),
        (TILL, "keep", 24),
        ("Door", "not shown to matter", 5),
    ]
    till = report.ablation.sections[1].effects[0]
    assert (till.delta, till.tasks, till.level) == pytest.approx((1, TASKS, 1 - 0.05 / 3))
    assert report.comparisons == report.slices == report.flips == report.noise == ()
    assert (
        json.loads(Path("run/report.json").read_text())["ablation"]["sections"][1]["advice"]
        == "keep"
    )
    pages = [Path(f"run/report.{kind}").read_text() for kind in ("md", "html")]
    for text in (bench("report", "run").stdout, as_summary(report), *pages):
        assert "1 helped" in text
        assert "--fresh-from run" in text
        assert not any(
            words in text for words in ("Paired deltas", "with it, and", "(the control)")
        )
    assert "Till \\&\\|" in pages[0]
    assert "Till &amp;|" in pages[1]
    findings = [dict(each.findings) for each in api.show("run", "t1").attempts]
    assert sum(TILL in each["The sections that it got"] for each in findings) == 1
    assert api.export("run", "picture.svg") == 1


def test_no_other_command_compares_its_arms(done):
    api.export("run", "trials.csv")
    for refused in (
        lambda: api.report("run", control="some"),
        lambda: api.report("run/trials.jsonl"),
        lambda: api.report("trials.csv"),
        lambda: api.compare("run", "run"),
        lambda: api.export("run", "baseline.json"),
    ):
        with pytest.raises(api.InputError, match="an ablation"):
            refused()


def test_the_printed_command_tests_the_trimmed_copy_with_its_import_on_fresh_tasks(
    finished, monkeypatch
):
    monkeypatch.chdir(finished[0])
    trimmed = api.report("run").ablation.trimmed
    assert Path(trimmed.path).read_text() == "# Shop\n\n## Till <b>&|\nSee @docs/till.md first.\n\n"
    assert Path("project/CLAUDE.md").read_text() == FILES["project/CLAUDE.md"]
    bench(*shlex.split(trimmed.command)[1:])
    (after,) = map(RunDir, Path("runs").iterdir())
    assert [task.id for task in after.tasks()] == [f"t{n}" for n in range(TASKS, 2 * TASKS)]
    assert [(arm.arm, arm.accuracy) for arm in api.report(after.path).arms] == [
        ("trimmed", 1),
        ("CLAUDE.md", 1),
    ]
    shutil.rmtree("runs")


def test_a_published_entry_quotes_no_heading_and_shows_any_edit(done):
    entry = RunDir(api.publish("run", "ledger"))
    published = "".join(p.read_text() for p in Path("ledger").rglob("*") if p.is_file())
    assert '1 helped ("section 2")' in published
    assert not any(private in published for private in ("Tone", "Door", "trimmed/"))
    assert api.verify(entry.path).problems == api.verify("run").problems == ()

    stated = entry.report_path("json")
    stated.write_text(
        stated.read_text().replace('"advice": "not shown to matter"', '"advice": "hurts"')
    )
    swapped = {"some": "rest", "rest": "some"}
    write_lines(
        entry.journal_path, [t | {"arm": swapped[t["arm"]]} for t in lines(entry.journal_path)]
    )
    with patch.object(auditing, "report", wraps=auditing.report) as analysing:
        problems = " ".join(auditing.audit(entry).problems)
    assert analysing.call_count == 1
    assert "sections that the seed gives it" in problems
    assert "verdicts on the sections" in problems


def test_lost_trials_are_bounded_and_then_run_again_with_the_same_sections(sample, done):
    before, trimmed = lines("run/trials.jsonl"), Path("run/trimmed/CLAUDE.md")
    gone = {"status": "lost", "correct": None}
    write_lines(
        "run/trials.jsonl",
        [t | gone if t["correct"] and n < 16 else t for n, t in enumerate(before)],
    )
    report = api.report("run")
    till = report.ablation.sections[1]
    assert (till.effects[0].tasks, till.advice) == (TASKS - 8, "keep")
    assert till.bounds == pytest.approx((1 - 8 / TASKS, 1))
    assert any("lost 8 trials" in note for note in report.notes)

    trimmed.write_text("Edited.")
    assert ablated(sample, done).report.ablation.sections[1].effects[0].tasks == TASKS
    again = {(t["task"], t["arm"], *t["sections_given"]) for t in lines("run/trials.jsonl")}
    assert len(again) == len(before)
    assert trimmed.read_text() == "Edited."


def test_an_unfinished_run_has_no_verdict_and_a_changed_file_does_not_finish_it(sample, done):
    write_lines("run/trials.jsonl", lines("run/trials.jsonl")[:-3])
    found = api.report("run")
    assert found.summary.startswith("There is no verdict yet on the 3 sections of CLAUDE.md")
    assert not found.ablation.trimmed
    write({"project/CLAUDE.md": "# A\n# B\n"})
    with pytest.raises(api.InputError, match="a change to the text"):
        ablated(sample, done)


def test_preflight_shares_the_error_rate_among_the_sections(sample, done):
    given = {"tasks": "tasks.jsonl", "limit": 6, "arms": "project/CLAUDE.md,none", "out": None}
    whole, by_section, piloted = (
        api.preflight(options(sample, done, **given, **more)).projection
        for more in ({}, {"ablate": True}, {"ablate": True, "pilot": "run"})
    )
    assert by_section.trials == whole.trials
    assert by_section.detectable > 1.1 * whole.detectable
    assert piloted.likely_tokens == 110 * piloted.trials
    _, cheaper = next(questions(api.Options(arms="CLAUDE.md", ablate=True)))
    assert (cheaper.arms, cheaper.ablate) == (("CLAUDE.md", "none"), False)


def test_each_skill_is_in_one_workspace_and_one_that_is_never_listed_is_in_both(sample):
    hidden = skill("by-hand", "disable-model-invocation: true\n")
    write(
        {f"mine/{n}/SKILL.md": skill(n) for n in ("pdf", "pdf-forms")}
        | {"mine/by-hand/SKILL.md": hidden}
    )
    write({"mine/pdf/font": b"\xff\0"})
    with planned(sample, "mine", ablate=True) as experiment:
        tasks, setup = Chosen(experiment).tasks, experiment.setups[0]
        assert [each.name for each in experiment.design.ablation.sections] == ["pdf", "pdf-forms"]
        pair = list(Trials(experiment, tasks).of(tasks[0]))
    there = [{p.split("/")[2] for p in files_of(t) if p.startswith(".claude/")} for t in pair]
    assert there[0] & there[1] == {"by-hand"}
    assert there[0] | there[1] == {"by-hand", "pdf", "pdf-forms"}
    assert [{part.name for part in trial.placed[0].parts} for trial in pair] == there

    trimmed = subject_of(setup.arm).only((1,), setup.agent)
    trimmed.save(Path("out"))
    assert load_arm(str(trimmed.arm_under(Path("out")))).sha256 == trimmed.sha256
    assert Path("out/mine/pdf/font").read_bytes() == b"\xff\0"


def test_however_a_file_is_saved_it_has_the_same_sections(sample):
    text = "---\na: b\n---\nOne\n===\ntext\n\nTwo\n===\n"
    saved = [text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16")]
    designs = []
    for data in saved:
        write({"CLAUDE.md": data})
        with planned(sample, "CLAUDE.md,none", ablate=True) as experiment:
            designs.append(experiment.design)
    assert [each.name for each in designs[0].ablation.sections] == ["One", "Two"]
    assert designs[0] == designs[1] == designs[2]


@pytest.mark.parametrize(
    ("arms", "more", "cause"),
    [
        ("recall,none", {}, "recall is neither"),
        ("instructions", {}, "instructions is neither"),
        ("none", {}, "Give just that one"),
        ("two.md,one.md", {}, "Give just that one"),
        ("one.md", {}, "all one section.*ablate two.md"),
        ("skills", {}, "only one skill"),
        ("long.md", {"agent": "codex"}, "loads only the first"),
        ("two.md+recall", {"memory_from": "experience"}, "In a life"),
        ("two.md", {"predict": "0..0.1"}, "compares none"),
    ],
)
def test_what_cannot_be_ablated_is_refused_with_the_cause(sample, arms, more, cause):
    write({"two.md": "# A\n# B\n", "one.md": "@two.md\n", "long.md": f"# A\n{'a' * 40000}\n# B\n"})
    write({"skills/pdf/SKILL.md": skill("pdf")})
    with pytest.raises(api.InputError, match=cause), planned(sample, arms, ablate=True, **more):
        pass


def test_fresh_tasks_are_mined_beyond_those_of_the_earlier_run(longer):
    given = {"arms": "recall,none", "families": "introduced", "repeats": 1}
    first = RunDir(api.plan_run(options(longer, **given, limit=2)))
    second = RunDir(api.plan_run(options(longer, **given, fresh_from="run", out="next", seed=1)))
    assert len(second.tasks()) == 2
    assert not {t.subject.name for t in first.tasks()} & {t.subject.name for t in second.tasks()}
    with pytest.raises(api.InputError, match="Found no task but those of run"):
        api.plan_run(options(longer, tasks="run/tasks.jsonl", fresh_from="run", out="none"))


def test_verify_mines_the_fresh_tasks_again_and_misses_one_that_was_taken_out(longer):
    given = {"arms": "recall,none", "families": "introduced", "repeats": 1, "model": "script/guess"}
    api.plan_run(options(longer, **given, limit=1))
    api.run(options(longer, **given, limit=2, fresh_from="run", out="next"))
    entry, where = RunDir(api.publish("next", "ledger")), api.Options(repo=str(longer.path))
    assert api.verify(entry.path, where).problems == ()
    kept, gone = lines(entry.tasks_path)
    write_lines(entry.tasks_path, [kept])
    assert _keys_of_entry(entry, where).problems == (f"{gone['id']} is missing",)
