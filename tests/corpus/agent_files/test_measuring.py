"""An instruction file is an arm, through the real command."""

import json
from pathlib import Path

import pytest

from outcome_bench import api
from tests.support.command import bench, flags, lines, options, run
from tests.support.conversations import SAMPLES
from tests.support.histories import function

SMALL = {"families": "introduced", "repeats": 1, "checkpoints": 1}


def systems(provider):
    return {request["messages"][0]["content"] for request in provider.requests}


def test_a_task_whose_answer_a_file_holds_is_left_out_of_the_verdict(history):
    names = [f"polish_{letter}_handle" for letter in "abcdefghijkl"]
    added = {name: history.append("Add", "shop.py", function(name)) for name in names}
    checkpoint, later = history.commit("Rest"), history.commit("Go on")
    text = "".join(f"- `{name}` came in {added[name][:8]}.\n" for name in names[:7])
    Path("new.md").write_text(text + f"See {later[:7]}, {names[7]}, and not deadbeef.\n")
    Path("old.md").write_text("Be brief.\n")
    given = SMALL | {"model": "script/reader", "history": "none", "rev": checkpoint, "limit": 12}
    given["arms"] = "new.md,old.md"

    checked, report = api.preflight(options(history, **given)), run(history, **given).report

    trials = lines("run/trials.jsonl")
    assert [t["apart"] for t in trials if t["correct"]] == [True] * 7
    assert sum(t["apart"] for t in trials) == 2 * 7
    accuracy = report.comparison("new.md", "correct")
    assert (accuracy.control, accuracy.delta, accuracy.verdict) == ("old.md", 0, "inconclusive")
    for said in (" ".join(checked.warnings), " ".join(report.notes)):
        assert "verdict: 7 of 12 tasks, because new.md already holds the answer" in said
        assert "and names 1 commit from outside" in said
    assert report.memories == ()
    use = {each.arm: each.mean for each in report.uses}
    assert use == {name: len(Path(name).read_text()) for name in ("new.md", "old.md")}
    assert checked.problems == api.verify("run").problems == ()


@pytest.mark.parametrize(("tasks", "held", "is_refused"), [(6, 2, True), (4, 2, False)])
def test_a_run_is_refused_if_what_a_file_holds_costs_it_its_verdict(
    history, tasks, held, is_refused
):
    names = [f"polish_{letter}_handle" for letter in "abcdef"[:tasks]]
    added = {name: history.append("Add", "shop.py", function(name)) for name in names}
    history.commit("Rest")
    Path("new.md").write_text("".join(f"`{n}` came in {added[n][:8]}.\n" for n in names[:held]))
    checked = api.preflight(options(history, arms="new.md,none", limit=tasks, **SMALL))
    said = "is left with 4, because new.md already holds the answer"
    assert [said in problem for problem in checked.problems] == [True] * is_refused
    assert "Detects    nothing" in "".join(checked.lines())


def test_a_file_that_the_checkpoint_had_may_hold_answers_and_helps(history):
    names = [f"polish_{letter}_handle" for letter in "abcdefghijkl"]
    added = {name: history.append("Add", "shop.py", function(name)) for name in names}
    text = "".join(f"- `{name}` came in {commit[:8]}.\n" for name, commit in added.items())
    history.commit("Remember", {"CLAUDE.md": text})
    given = SMALL | {"model": "script/reader", "history": "none", "limit": 12}
    report = run(history, arms=f"{history.path}/CLAUDE.md,none", **given).report
    accuracy = report.comparison("CLAUDE.md", "correct")
    assert (accuracy.delta, accuracy.verdict) == (1, "helps")


def test_the_text_is_whole_and_is_all_that_differs_between_the_requests(sample, provider):
    Path("CLAUDE.md").write_text(text := "".join(f"Rule {n}.\n" for n in range(3000)))
    run(sample, provider, arms="CLAUDE.md,none", limit=1, **SMALL)
    short, long = sorted(provider.requests, key=lambda request: len(str(request)))
    before, after = (request["messages"].pop(0)["content"] for request in (short, long))
    assert short == long
    assert [t["memory"]["delivered"] for t in lines("run/trials.jsonl") if t["memory"]] == [True]
    assert after == f"{before}\n\nThe instructions of this project:\n\n{text}"


def test_the_text_is_kept_with_the_run_and_a_change_to_it_refuses_to_resume(sample):
    Path("CLAUDE.md").write_text("Be brief. @more.md")
    Path("more.md").write_text("Be kind.")
    command = flags(sample, arms="CLAUDE.md,none", limit=1, **SMALL)
    bench(*command, "--plan")
    Path("more.md").write_text("Be quick.")
    assert "a change to the text of CLAUDE.md" in bench(*command, status=2).stderr

    Path("more.md").write_text("Be kind.")
    bench(*command)
    kept = Path("run/instructions/CLAUDE.md")
    assert kept.read_text() == "Be brief. more.md\n\nThe file more.md:\n\nBe kind."
    assert api.verify("run").problems == ()
    kept.write_text("Be quick.")
    assert api.verify("run").problems == ("instructions/CLAUDE.md has changed since the run began",)


def test_the_repositorys_own_file_is_given_as_it_stood_at_each_checkpoint(guided, provider):
    Path("tasks.toml").write_text(
        "".join(
            f'[[task]]\nquestion = "What first?"\nkey.food = "hay"\ncheckpoint = "{at}"\n{more}\n'
            for at, more in (
                (guided.marks["before"], ""),
                (guided.marks["print_label"], 'recorded_in = "docs/style.md"'),
                (guided.head, ""),
            )
        )
    )
    report = run(guided, provider, arms="instructions,none", tasks="tasks.toml", repeats=1).report

    first, last = sorted((s for s in systems(provider) if "quokka" in s), key=len)
    assert ("of the merge" in first, "of the merge" in last) == (False, True)
    assert last.endswith("Name no quokka twice.\n\n\nThe file setup.cfg:\n\n[shop]\n")
    assert last.endswith(Path(f"run/instructions/instructions@{guided.head}").read_text())
    assert sum(trial["memory"] is not None for trial in lines("run/trials.jsonl")) == 2
    assert (report.comparisons[0].tasks, report.apart) == (2, 1)
    for said in ("because instructions has no file", "lacked 6 files", "evidence of 1 of 3"):
        assert said in " ".join(report.notes)


def test_a_file_that_is_the_checkpoints_own_cannot_know_the_future(guided):
    def warnings(**more):
        given = options(guided, arms=f"{guided.path}/CLAUDE.md,none", limit=2, **SMALL | more)
        return " ".join(api.preflight(given).warnings)

    assert "CLAUDE.md is exactly what the repository had" in warnings()
    assert "after the checkpoint of 2 of 2 tasks" in warnings(rev=guided.marks["print_label"])


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"arms": "instructions,none"}, "no CLAUDE.md or AGENTS.md at any checkpoint"),
        ({"arms": "a.md,b/a.md"}, "would both be the arm a.md"),
        ({"arms": "a.md,none", "trial_tokens": 20_000}, r"a.md needs --trial-tokens \d+"),
        ({"arms": "a.md,none", "context_tokens": 9000}, "does not fit the 9,000 tokens"),
        ({"arms": "a.md,none", "store": "a.md=b"}, "has no store of its own"),
    ],
)
def test_what_cannot_work_is_refused_before_any_call(sample, provider, given, said):
    Path("b").mkdir()
    for name in ("a.md", "b/a.md"):
        Path(name).write_text("Be brief.\n" * 1500)
    with pytest.raises(api.InputError, match=said):
        run(sample, provider, **given)
    assert (provider.requests, Path("run").exists()) == ([], False)


def test_a_suite_without_a_repository_takes_a_file_but_has_none_of_its_own(provider):
    Path("data.json").write_text(json.dumps(SAMPLES))
    Path("pets.md").write_text("It is a tortoise. @gone.md")
    given = {"suite": "locomo", "data": "data.json", "model": "openai-compatible/m", "repeats": 1}
    given |= {"base_url": provider.url, "max_tokens": 10**9, "families": "single-hop"}
    notes = " ".join(api.run(api.Options(arms="pets.md,none", **given)).report.notes)
    assert sum("tortoise" in system for system in systems(provider)) == 1
    assert "because pets.md already holds the answer" in notes
    assert "pets.md names 1 file with @ and does not import it" in notes
    with pytest.raises(api.InputError, match="locomo suite has no repository"):
        api.run(api.Options(arms="instructions,none", **given))
