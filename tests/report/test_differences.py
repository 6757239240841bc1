"""A report opens with what differs between its arms, and compares only what they count alike."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from outcome_bench import api
from outcome_bench.errors import InputError
from outcome_bench.records.trials import MemoryUse
from outcome_bench.report.contents import main_sections
from outcome_bench.report.headlines import headlines
from outcome_bench.report.markdown import as_summary
from tests.conftest import CHECKOUT
from tests.support.command import lines, write_lines
from tests.support.tables import HEADER, ROWS, csv, plain_report, report

STORED = CHECKOUT / "analysis/results/20261225-141803-42182fca0968"
BIG, SMALL = "anthropic/big", "anthropic/small"
FILE, MEMORY, SKILLS = (
    {"kind": kind, "name": name, "sha256": name, "description": words}
    for kind, name, words in (
        ("instructions", "CLAUDE.md", "an instruction file"),
        ("memory", "recall", "a memory"),
        ("skills", "skills", "2 skills"),
    )
)
NOTHING = json.loads((STORED / "manifest.json").read_text())["design"]["arms"][-1]


def arm(name, *attachments, **own):
    label = "replayed" if any(each["kind"] == "memory" for each in attachments) else None
    return NOTHING | {"name": name, "attachments": attachments, "label": label, **own}


def made_up(*arms, out="run", primary="correct", trial=lambda arm, n: {}):
    """The first arm is right on three tasks in four, and takes half the tokens and dollars."""
    Path(out).mkdir()
    shutil.copy(STORED / "tasks.jsonl", out)
    manifest = json.loads((STORED / "manifest.json").read_text())
    design = manifest["design"]
    design |= {"arms": arms, "model": {"name": BIG}, "registration": {"primary": primary}}
    design["task_set"]["repeats"] = 1
    manifest["starts"][0]["versions"] = {f"memory {a['name']}": "1" for a in arms if a["label"]}
    Path(out, "manifest.json").write_text(json.dumps(manifest))
    once = [t for t in lines(STORED / "trials.jsonl") if (t["arm"], t["repeat"]) == ("none", 0)]

    def of(each, n):
        model, is_first = each.get("model", design["model"])["name"], each is arms[0]
        tokens = (500 if is_first else 1000) + n * (1 + is_first)
        return {
            "arm": each["name"],
            "model": model,
            "model_ids": [model],
            "tokens": tokens,
            "correct": is_first and n % 4 > 0,
            "cost": 0.5 if is_first else 1,
            **trial(each["name"], n),
        }

    write_lines(f"{out}/trials.jsonl", [t | of(a, n) for n, t in enumerate(once) for a in arms])
    return out


def two_models(**given):
    return made_up(arm("cheap", model={"name": SMALL, "effort": "low"}), arm("none"), **given)


def metrics(found):
    return {each.metric for each in (*found.comparisons, *found.slices)}


def test_what_is_added_to_a_control_gets_the_credit():
    found = api.report(made_up(arm("CLAUDE.md+recall", FILE, MEMORY), arm("CLAUDE.md", FILE)))
    assert found.differences == (
        "CLAUDE.md+recall: recall (a memory).",
        "CLAUDE.md (the control): nothing added.",
        f"Both have: CLAUDE.md (an instruction file); agent builtin, model {BIG}.",
    )
    assert headlines(found)[0].sentence == (
        "Adding recall to CLAUDE.md helped: the agent got 74.5% of tasks right with it, "
        "and 0.0% without it."
    )
    assert as_summary(found).index("What differs") < as_summary(found).index("Adding recall")


def test_a_run_of_an_earlier_release_opens_with_its_arms():
    assert api.report(STORED).differences[:2] == (
        "recall: a memory.",
        "none (the control): nothing added.",
    )


def test_arms_are_the_same_only_if_their_memories_have_the_same_code():
    run = made_up(arm("a", MEMORY), arm("b", MEMORY))
    assert api.report(run).differences[0] == "a and b (the control): the same set-up."
    manifest = Path(run, "manifest.json")
    manifest.write_text(manifest.read_text().replace('"memory a": "1"', '"memory a": "2"'))
    ours, theirs, _ = (line.partition(": ")[2] for line in api.report(run).differences)
    assert ours.startswith("recall (a memory, hash ")
    assert ours != theirs


def test_the_tokens_of_two_models_are_shown_and_never_compared():
    found = api.report(run := two_models())
    assert found.differences[:2] == (
        f"cheap: model {SMALL}, effort low.",
        f"none (the control): model {BIG}.",
    )
    (said,) = headlines(found)
    assert said.sentence.endswith("with it, and 0.0% with the arm none.")
    assert (
        "not compared: a task took 550 in cheap, and 1,025 in none. A task cost $0.50" in said.cost
    )
    assert found.summary.endswith("with another model (a task cost $0.50, against $1.00).")
    assert not any("changed" in note for note in found.notes)
    api.export(run, "trials.csv")
    for each in (found, api.report("trials.csv"), api.compare(run, run, "none", "cheap")):
        assert metrics(each) - {"cost"} == {"correct", "turns"}
    assert api.report("trials.csv").comparison("cheap", "cost").ratio == 0.5
    assert "tokens" in metrics(api.compare(run, run))
    shown = api.show(run, lines("run/tasks.jsonl")[0]["id"]).attempts
    assert [each.summary.split(" · ")[0] for each in shown] == [SMALL, BIG]


def test_the_turns_of_two_agents_are_not_compared():
    found = api.report(made_up(arm("codex", agent="codex", program={"version": "1"}), arm("none")))
    assert found.differences[0] == "codex: agent codex, agent version 1."
    assert metrics(found) == {"correct", "tokens"}


def test_no_gate_is_on_the_tokens_of_two_models():
    arms = [arm(name, model={"name": SMALL}) for name in "ab"]
    old, new = made_up(*arms, out="old"), made_up(arm("a"), arm("b"), primary="tokens")
    with pytest.raises(InputError, match="--primary tokens needs one model"):
        api.compare(old, new)


@pytest.mark.parametrize(
    ("models", "is_compared"),
    [
        (lambda task, arm: "GPT" if arm == "none" else " gpt", True),
        (lambda task, arm: "", True),
        (lambda task, arm: "ab"[task < "té4"], True),
        (lambda task, arm: "ab"[(task < "té4") == (arm == "none")], False),
        (lambda task, arm: "a" * (arm == "none"), False),
        (lambda task, arm: arm, False),
    ],
)
def test_a_table_may_name_its_models(models, is_compared):
    table = csv([[*row, models(*row[:2])] for row in ROWS], [*HEADER, "model"])
    found = report(table)
    assert ("tokens" in metrics(found)) == is_compared
    assert "same" not in " ".join(found.differences)
    assert report(table, columns="model=").comparisons == plain_report().comparisons


def test_arms_that_a_table_names_by_model_have_those_models():
    table = csv(header=["task", "model", *HEADER[2:]])
    assert metrics(report(table, columns="arm=model")) == {"correct", "turns"}


def with_skills():
    def trial(name, n):
        uses = {"skills": {"skill deploy": 0, "skill review": 2 * (n < 3)}}
        return {"uses": uses, "memory": {"characters": 9}} if name == "mine" else {}

    return made_up(arm("mine", FILE, SKILLS, model={"name": SMALL}), arm("none"), trial=trial)


def test_a_skill_that_was_never_loaded_is_named_beside_the_verdict():
    found = api.report(with_skills())
    assert headlines(found)[0].unused == "In mine, the agent never used skill deploy."
    tables = {section.title: section.rows for section in main_sections(found)}
    assert [row[2:4] for row in tables["Use of attachments"]] == [
        ["skill deploy", "0 of 51"],
        ["skill review", "3 of 51"],
    ]
    assert (found.memories, api.sql("run", "FROM diagnosis").rows) == ((), [])


def test_on_a_phone_the_first_screen_has_the_differences_and_the_verdict(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(api.page(with_skills()).as_uri())
    for part in ("#differences", ".card h3", ".card .wrong"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(
    ("partial", "verdict"), [("mine", None), ("none", "helps")], ids=["the arm", "the control"]
)
@pytest.mark.parametrize(
    "gap",
    [{"tokens": None, "least_tokens": 700}, {"memory": MemoryUse(incomplete=True).model_dump()}],
)
def test_no_verdict_rests_on_tokens_that_were_not_counted(partial, verdict, gap):
    def trial(name, n):
        return gap if (name, n) == (partial, 0) else {}

    run = made_up(arm("mine", MEMORY), arm("none"), trial=trial)
    api.export(run, "trials.csv")
    for source in (run, "trials.csv"):
        assert api.report(source).comparison("mine", "tokens").verdict == verdict
    reversed_ = api.report(run, "mine").comparison("none", "tokens")
    assert reversed_.verdict == (verdict and "hurts")


def test_a_memory_that_declares_nothing_keeps_its_verdict():
    run = made_up(arm("mine", MEMORY), arm("none"))
    write_lines("run/ingestion.jsonl", [{"arm": "mine", "corpus": "c", "checkpoint": "c"}])
    api.export(run, "trials.csv")
    for found in map(api.report, (run, "trials.csv")):
        assert not found.arm("mine").is_metered
        assert found.comparison("mine", "tokens").verdict == "helps"


def test_the_typical_mistakes_are_those_that_the_suite_names():
    def trial(name, n):
        decision = "GO" if name == "mine" or n % 4 == 1 else "stop"
        variant = ("go", "stop")[n % 2]
        return {"family": "proposal", "variant": variant, "answer": {"decision": decision}}

    arms = api.report(made_up(arm("mine", MEMORY), arm("none"), trial=trial)).arms
    rates = [(each.repeated_failure_rate, each.false_stop_rate) for each in arms]
    assert rates == [(1, 0), (13 / 25, 1)]
