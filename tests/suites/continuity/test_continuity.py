import json
import re
import shutil
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from outcome_bench import api
from outcome_bench.base.catalog import shipped
from outcome_bench.errors import InputError
from outcome_bench.records.tasks import Subject
from outcome_bench.store.packs import FIELDS
from outcome_bench.store.run_dir import RunDir
from outcome_bench.suites.continuity.questions import Questions
from outcome_bench.suites.scoring.typed_fields import perfect_answer
from tests.support.command import lines, options, run, write_lines
from tests.support.histories import DAY, History, kitchen
from tests.support.provider import chat, question_of, turn_of

PACK = dict.fromkeys(FIELDS, "nothing")


@pytest.fixture(scope="module")
def work(tmp_path_factory, scrubbed_environment):
    return kitchen(tmp_path_factory.mktemp("work") / "works", with_hall=True, more=["sink"])


def takeover(work, provider=None, **more):
    return run(work, provider, **{"suite": "continuity", "repeats": 1} | more).report


def keys(work, **more):
    planned = RunDir(api.plan_run(options(work, suite="continuity", out="plan", **more)))
    return {task.question: task for task in planned.tasks()}


def scores(report, arm="recall"):
    return {m.metric: m.arm_mean for m in report.measures if m.arm == arm}


def writes_pack(request):
    return "stale_check" in str(request["tools"][-1])


def test_half_the_tasks_are_stale_and_one_later_commit_follows_in_each(work):
    tasks = keys(work).values()
    assert Counter(task.key["stale"] for task in tasks) == {"yes": 5, "no": 5}
    assert all(work.git("rev-parse", f"{t.checkpoint}^") == t.remembered_at for t in tasks)
    verified = api.verify("plan")
    assert (verified.checked, verified.problems) == (10, ())


def test_a_small_sample_takes_each_task_from_another_slice(work):
    assert len({task.cluster for task in keys(work, limit=4).values()}) == 4


def test_the_checkout_and_its_log_do_not_have_the_work(work):
    found = scores(takeover(work, model="script/guess"), "recall")
    assert (found["field:state"], found["field:evidence"], found["field:stale"]) == (0, 0, 0.5)
    assert max(found["field:goal"], found["field:next_action"]) <= 0.625


def test_a_careful_agent_catches_every_stale_pack_with_no_false_alarm(work):
    report = takeover(work)
    found = scores(report)
    assert (found["stale_detection_rate"], found["false_alarm_rate"]) == (1, 0)
    assert (
        found["restart_clarity_score"]
        == found["second_operator_success_rate"]
        == found["evidence_traceability_score"]
        == 1
    )
    assert found["replay_cost_minutes"] > 0
    assert (
        report.memories[0].ingestion_tokens
        == sum(pack["tokens"] for pack in lines("run/packs.jsonl"))
        > 0
    )
    packet = Path("run/packets/recall.md").read_text()
    assert all(
        part in packet
        for part in ("# recall: fail", "Boundary ", "the pack is stale", "stale_check", "Interval")
    )
    assert api.verify(api.publish("run"), api.Options(repo=work.path)).problems == ()


def test_a_careless_agent_misses_a_stale_pack_and_takes_a_wrong_state_from_it(work, provider):
    takeover(work, out="careful")
    Path("packs").mkdir()
    tasks = keys(work)
    for stored in lines("careful/packs.jsonl"):
        (task,) = (task for task in tasks.values() if task.id == stored["task"])
        Path(f"packs/{task.remembered_at[:7]}.json").write_text(json.dumps(stored["pack"]))

    def careless(request):
        answer = perfect_answer(tasks[question_of(request)])
        name = re.search(r"or sets `(\w+)`", question_of(request))[1]
        if stated := re.search(rf"def {name}\(.*?\)", request["messages"][1]["content"]):
            answer |= {"state": stated[0], "stale": "no"}
        return chat("answer", answer, (10 if stated else 100, 0))

    provider.script = careless
    report = takeover(work, provider, packs="packs")
    assert scores(report)["stale_detection_rate"] == 0
    ours = [trial for trial in lines("run/trials.jsonl") if trial["arm"] == "recall"]
    assert all(bool(trial["stale"]) == (trial["variant"] == "stale") for trial in ours)
    assert (report.grades[0].grade, report.grades[0].because) == (
        "fail",
        ("wrong_states_caused > 0",),
    )


def test_nothing_after_the_boundary_reaches_whoever_writes_a_pack(work, provider):
    tasks = keys(work)
    reads = [chat("read_trace", {"entry": n}) for n in range(5)] + [
        chat("recall", {"query": "afterwards"})
    ]

    def script(request):
        if not writes_pack(request):
            return chat("answer", perfect_answer(tasks[question_of(request)]))
        return reads[turn_of(request)] if turn_of(request) < len(reads) else chat("answer", PACK)

    provider.script = script
    takeover(work, provider)
    last_requests = [r for r in provider.requests if writes_pack(r) and turn_of(r) == len(reads)]
    assert len(last_requests) == 10
    for request in last_requests:
        assert [tool["function"]["name"] for tool in request["tools"]] == [
            "read_trace",
            "recall",
            "answer",
        ]
        boundary, seen = (
            re.search(r"ends at commit (\w+)", question_of(request))[1],
            json.dumps(request),
        )
        later = work.git("rev-list", "--abbrev-commit", f"{boundary}..main").split()
        assert later
        assert not any(commit in seen for commit in later)
        name = re.search(r"def start_(\w+)", request["messages"][5]["content"])[1]
        assert f"prepare_first_of_{name}" in seen
        assert f"prepare_final_of_{name}" not in seen
        assert "not landed" not in seen


@pytest.mark.parametrize(
    ("tokens", "spoilt", "grade"),
    [
        (40, ("goal", "state", "evidence"), "pass"),
        (80, ("goal", "state", "evidence"), "partial"),
        (40, ("goal",), "partial"),
        (100, (), "fail"),
    ],
)
def test_each_grade_can_occur(work, provider, tokens, spoilt, grade):
    tasks = keys(work)

    def script(request):
        if writes_pack(request):
            return chat("answer", PACK)
        answer = perfect_answer(tasks[question_of(request)])
        if "last_verified_at" in request["messages"][1]["content"]:
            return chat("answer", answer, (tokens, 0))
        return chat("answer", answer | dict.fromkeys(spoilt, "wrong"), (100, 0))

    provider.script = script
    assert takeover(work, provider).grades[0].grade == grade
    if grade == "partial":  # The rule is the task set's, not the code's.
        lenient = (
            (shipped("tasks") / "continuity.toml")
            .read_text()
            .replace("<= 0.5", "<= 0.9")
            .replace(">= 3", ">= 1")
        )
        Path("lenient.toml").write_text(lenient)
        assert (
            takeover(work, provider, tasks="lenient.toml", out="lenient").grades[0].grade == "pass"
        )


def test_leaving_each_field_out_finds_the_one_that_helps(work, provider):
    tasks = keys(work)

    def script(request):
        if writes_pack(request):
            return chat("answer", PACK)
        answer = perfect_answer(tasks[question_of(request)])
        return chat(
            "answer",
            answer if "problem:" in request["messages"][1]["content"] else answer | {"goal": "?"},
        )

    provider.script = script
    (grade,) = takeover(work, provider, ablate=True, limit=2).grades
    assert grade.field_effects == pytest.approx(dict.fromkeys(FIELDS, 0) | {"problem": 0.2})
    assert (grade.grade, "a verdict needs 5" in grade.because[0]) == (None, True)
    assert Path("run/packets/recall.md").read_text().startswith("# recall: no grade")
    assert sum(map(writes_pack, provider.requests)) == 2


def test_a_memory_may_export_its_own_pack_which_is_validated(work):
    source = (Path(__file__).parents[3] / "examples/notes.py").read_text()
    Path("own.py").write_text(
        f"{source}\n    def handoff(self, trace):\n        return {PACK} | "
        f"{{'next_actions': [e.message for e in trace]}}\n"
    )
    takeover(work, arms="own:Notes,none", limit=2)
    packs = {(p["source"], p["pack"]["next_actions"]) for p in lines("run/packs.jsonl")}
    assert packs == {("memory", "Begin"), ("memory", "Begin; Go on")}
    Path("own.py").write_text(
        f"{source}\n    def handoff(self, trace):\n        return {{'problem': 'x'}}\n"
    )
    with pytest.raises(InputError, match="current_state: Field required"):
        takeover(work, arms="own:Notes,none", limit=2, out="other")


def test_a_users_pack_that_names_a_later_commit_is_refused(work):
    Path("packs").mkdir()
    for task in keys(work).values():
        tip = task.subject.origin.rpartition("..")[2]
        Path(f"packs/{task.remembered_at}.json").write_text(
            json.dumps(PACK | {"next_actions": f"Land {tip[:9]}."})
        )
    with pytest.raises(InputError, match="from after its boundary"):
        takeover(work, packs="packs")


def test_a_model_that_writes_no_valid_pack_is_reported(work, provider):
    tasks = keys(work)
    provider.script = lambda r: chat(
        "answer", {} if writes_pack(r) else perfect_answer(tasks[question_of(r)])
    )
    assert (
        "The model wrote no valid pack from recall for 2 tasks."
        in takeover(work, provider, limit=2).notes
    )


def test_on_a_rebased_slice_sessions_stop_when_the_boundary_was_written(work, tmp_path):
    rebased = History(shutil.copytree(work.path, tmp_path / "rebased"))
    rebased.clock = work.clock + 1000 * DAY
    rebased.git("rebase", "--force-rebase", "--root")
    Path("logs").mkdir()
    after_all = datetime.fromtimestamp(work.clock + DAY, UTC).isoformat()
    said = {
        "type": "user",
        "cwd": str(rebased.path),
        "timestamp": after_all,
        "message": {"content": "Begin it later"},
    }
    write_lines("logs/a.jsonl", [said])
    takeover(rebased, transcripts="logs", limit=2)
    offered = [(each["checkpoint"], each["offered"]) for each in lines("run/ingestion.jsonl")]
    assert all(size == int(rebased.git("rev-list", "--count", commit)) for commit, size in offered)
    assert not any(
        "Begin it later" in path.read_text() for path in Path("run/transcripts").iterdir()
    )


def test_the_place_of_an_option_does_not_give_it_away():
    """Wrong options are the first of many in a seeded order, which must not be the order shown."""
    places = Counter()
    for number in range(300):
        questions = Questions(
            SimpleNamespace(repository=None),
            Subject(name="slice", origin="..".join([str(number)] * 4)),
        )
        wrong = questions._shuffled(f"old_{n}" for n in range(40))[:2]
        places[questions._displayed(["new", *wrong]).index("new")] += 1
    assert min(places[place] for place in range(3)) > 75
