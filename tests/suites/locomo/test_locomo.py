import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from outcome_bench import api
from outcome_bench.errors import BenchError, InputError, Stopped
from outcome_bench.suites.locomo import data
from outcome_bench.suites.locomo.suite import token_f1
from outcome_bench.suites.scoring.judging import PROMPTS, paraphrase
from tests.support.command import lines, run
from tests.support.conversations import SAMPLES
from tests.support.provider import chat, question_of

GOLD = {
    q["question"]: str(q.get("answer", "not mentioned")).partition(";")[0]
    for s in SAMPLES
    for q in s["qa"]
}


@pytest.fixture
def file():
    Path("talk.json").write_text(json.dumps(SAMPLES))
    return Path("talk.json")


def ask(provider, file, **more):
    usual = {
        "suite": "locomo",
        "data": file,
        "model": "openai-compatible/m",
        "base_url": provider.url,
    }
    return api.run(api.Options(**usual | {"max_tokens": 10**9, "out": "run"} | more)).report


def agent(request):
    """With memory it knows, though it words a date its own way. Without, it abstains."""
    gold = GOLD[question_of(request)]
    known = "recall" in str(request["tools"])
    return chat(
        "answer",
        {"answer": (paraphrase(gold) if "May" in gold else gold) if known else "not mentioned"},
    )


def fair_judge(request):
    if request["model"] == "m":
        return agent(request)
    reference, given = (line.partition(": ")[2] for line in question_of(request).split("\n")[1:3])
    right = given in (reference.partition(";")[0], paraphrase(reference))
    return chat("answer", {"verdict": "correct" if right else "wrong"})


def judged(provider):
    return {"judge": "openai-compatible/judge", "judge_base_url": provider.url}


def test_the_loader_takes_the_quirks_of_the_real_file(file):
    found = data.load(file)
    assert data.counts(found).startswith(
        "2 conversations, 4 sessions, 8 turns, 10 questions: 2 multi-hop, 2 temporal"
    )
    assert list(found[0].sessions) == [2, 10]
    assert (
        found[0].sessions[2].message
        == "At 9:05 am on 1 April, 2023\nA: My pet is a tortoise.\nB: Look! [shares a photo: a kite]"
    )
    assert [question.sessions for question in found[0].questions] == [[2], [10], [2, 10], [], [2]]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"category": 4', '"category": 9', "conversation 1: qa.0.category"),
        ('"answer": "tortoise", ', "", "question 1 has no answer"),
        ("9:05 am on 1 April", "April", "session_2 needs a date"),
        ('"second"', '"first"', "one sample_id twice"),
        ("[{", "[[", "is not JSON"),
    ],
)
def test_a_bad_file_is_refused_with_the_place(file, old, new, said):
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(InputError, match=said):
        data.load(file)


def test_a_download_is_checked_against_its_hash_and_shows_the_licence(
    file, monkeypatch, caplog, tmp_path
):
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(data, "URL", f"http://127.0.0.1:{server.server_port}/talk.json")
        with pytest.raises(BenchError, match="not the file that was expected"):
            data.downloaded()
        monkeypatch.setattr(data, "SHA256", hashlib.sha256(file.read_bytes()).hexdigest())
        with caplog.at_level("INFO", "outcome_bench"):
            assert data.downloaded().read_bytes() == file.read_bytes()
        server.shutdown()
    assert "CC BY-NC 4.0" in caplog.text


@pytest.mark.parametrize(
    ("answer", "gold", "category", "expected"),
    [
        ("The running, and a swim!", "runs swimming", "single-hop", 1),
        ("April 1st", "April 1, 2024", "temporal", 0.4),
        ("pottery, long hikes", "hiking, pottery, chess", "multi-hop", (2 / 3 + 1 + 0) / 3),
        ("likely", "Likely; she keeps one", "open-domain", 1),
        ("", "anything", "single-hop", 0),
    ],
)
def test_f1_follows_the_authors_rules(answer, gold, category, expected):
    assert token_f1(answer, gold, category) == pytest.approx(expected)


def test_each_conversation_has_its_own_store_and_adversarial_questions_stand_apart(provider, file):
    provider.script = agent
    report = ask(provider, file)
    pushed = {
        question_of(r): r["messages"][1]["content"]
        for r in provider.requests
        if "recall" in str(r["tools"])
    }
    assert (
        "tortoise" in pushed["What pet does first keep?"],
        "parrot" in pushed["What pet does first keep?"],
    ) == (True, False)
    assert (report.comparisons[0].tasks, report.comparisons[0].clusters) == (8, 8)
    assert [arm.accuracy for arm in report.arms] == [0.75, 0]
    assert {s.tasks for s in report.slices if s.dimension == "corpus"} == {4}
    assert {s.tasks for s in report.slices if s.label == "adversarial"} == {2}
    api.export("run", "trials.csv")
    assert api.report("trials.csv").comparisons == report.comparisons
    rows = {(c.family, c.arm): c for c in report.categories}
    assert (rows["temporal", "recall"].f1, rows["temporal", "recall"].tasks) == (
        pytest.approx(0.4),
        2,
    )
    assert (rows["adversarial", "none"].abstained, rows["adversarial", "none"].f1) == (1, None)
    assert (
        rows["temporal", "recall"].search_seconds[1] < rows["temporal", "recall"].answer_seconds[1]
    )
    assert any("covers only the 2 conversations" in note for note in report.notes)


def test_full_context_gives_everything_or_is_refused(provider, file):
    provider.script = agent
    settings = {"arms": "full-context,none", "limit": 1, "recall_characters": 20}
    with pytest.raises(InputError, match="Give --context-tokens"):
        ask(provider, file, **settings)
    with pytest.raises(InputError, match="does not fit the 6,100 tokens"):
        ask(provider, file, context_tokens=6100, **settings)
    ask(provider, file, context_tokens=7000, **settings)
    sent = provider.requests[0]["messages"][1]["content"]
    assert sent.index("My pet is") < sent.index("Then I moved house.")


def test_the_judge_is_blind_repeated_measured_and_paid_for(provider, file):
    provider.script = fair_judge
    report = ask(provider, file, **judged(provider))
    asked = [request for request in provider.requests if request["model"] == "judge"]
    assert not any(word in json.dumps(asked) for word in ("recall", '"none"', "What car"))
    assert {request["messages"][0]["content"] for request in asked} == set(PROMPTS)
    judge = report.judge
    assert [(arm.mean, arm.spread, arm.rounds) for arm in judge.arms] == [(1, 0, 3), (0, 0, 3)]
    assert (judge.kappa, judge.agreement.cases) == (1, 16)
    assert (
        judge.wrong_accepted.hits,
        judge.wrong_accepted.cases,
        judge.paraphrases_accepted.hits,
    ) == (0, 8, 8)
    assert {(d.task, d.f1, d.judge) for d in judge.disagreements} == {
        ("first-2", 0.4, 1),
        ("second-2", 0.4, 1),
    }
    assert (
        sum(entry["tokens"] for entry in lines("run/spend.jsonl") if entry["event"] == "settle")
        == provider.billed
    )
    entry = api.publish("run")
    assert api.report(entry).judge == judge
    assert api.verify(entry).problems == ()
    assert not any("tortoise" in path.read_text() for path in entry.iterdir())


def test_a_lenient_second_judge_shows_in_kappa(provider, file):
    provider.script = lambda r: (
        chat("answer", {"verdict": "correct"}) if r["model"] == "soft" else fair_judge(r)
    )
    judge = ask(
        provider,
        file,
        **judged(provider) | {"judge": "openai-compatible/judge,openai-compatible/soft"},
    ).judge
    assert (judge.kappa, judge.agreement.hits) == (0, 8)


def test_a_judges_failure_is_no_score_and_is_asked_again(provider, file):
    provider.script = lambda r: (
        chat("answer", {"verdict": "maybe"}) if "Reference: parrot" in str(r) else fair_judge(r)
    )
    report = ask(provider, file, **judged(provider))
    (measure,) = (m for m in report.measures if m.metric == "judge_score")
    assert (measure.tasks, measure.arm_mean, report.judge.failures) == (7, 1, 10)
    provider.script = fair_judge
    assert ask(provider, file, **judged(provider)).judge.failures == 0


def test_the_judge_stops_at_the_cap(provider, file):
    provider.script = lambda r: (
        agent(r) if r["model"] == "m" else chat("answer", {"verdict": "wrong"}, (2000, 10))
    )
    with pytest.raises(Stopped, match="The cap is reached"):
        ask(provider, file, max_tokens=50_000, trial_tokens=10_000, **judged(provider))
    assert len(lines("run/trials.jsonl")) == 20
    assert any("judge has not finished" in note for note in api.report("run").notes)
    with pytest.raises(InputError, match="unfinished"):
        api.publish("run")
    assert 30_000 < provider.billed <= 50_000


def test_on_the_git_suite_the_judge_grades_reasons_beside_the_exact_score(sample, provider):
    def script(request):
        if request["model"] == "judge":
            return chat("answer", {"verdict": "correct"})
        return chat(
            "answer", {"status": "removed", "commit": "0000000", "reason": "In my own words."}
        )

    provider.script = script
    report = run(sample, provider, families="attempt", repeats=1, **judged(provider)).report
    means = {measure.metric: measure.arm_mean for measure in report.measures}
    assert (means["field:reason"], means["judge_score"]) == (0, 1)


def test_paraphrases_keep_the_meaning():
    assert [
        paraphrase(text) for text in ("April 1, 2024", "The week before 22 June 2023", "3 times")
    ] == [
        "April 1st",
        "The week before June 22nd",
        "three times",
    ]
