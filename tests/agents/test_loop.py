"""Every way in which a trial can end, through the real loop and a scripted provider."""

from pathlib import Path

import pytest

from outcome_bench.errors import InputError
from tests.support.command import bench, flags, lines, run
from tests.support.provider import Raw, chat, give_up, turn_of

LOOK = chat("search_code", {"text": "till"})
TALK = Raw({"choices": [{"message": {"role": "assistant", "content": "Hello."}}]})


def first_trial(sample, provider, **options):
    run(sample, provider, families="introduced", limit=1, repeats=1, **options)
    return lines("run/trials.jsonl")[0]


@pytest.mark.parametrize(
    ("reply", "options", "status", "turns"),
    [
        (LOOK, {"max_turns": 3}, "turn_limit", 3),
        (TALK, {"max_turns": 2}, "turn_limit", 2),
        (
            chat("search_code", {"text": "x"}, (4000, 10)),
            {"trial_tokens": 12_000, "call_tokens": 100},
            "token_limit",
            2,
        ),
        (Raw({"choices": [{"message": {"refusal": "No."}}]}), {}, "refused", 1),
        (chat("answer", {"commit": ["1234567", "89abcde"]}), {}, "malformed_answer", 1),
        (chat("answer", {}), {}, "malformed_answer", 1),
    ],
)
def test_a_limit_a_refusal_or_a_malformed_answer_is_an_incorrect_outcome(
    sample, provider, reply, options, status, turns
):
    provider.replies(reply)
    trial = first_trial(sample, provider, **options)
    assert (trial["status"], trial["correct"], trial["turns"]) == (status, False, turns)
    assert trial["capped"] == status.endswith("limit")


def test_a_full_context_is_an_outcome_unless_not_even_the_question_fits(sample, provider):
    full = Raw({"error": {"code": "context_length_exceeded"}}, 400)
    provider.replies(full)
    with pytest.raises(InputError, match="too small for a trial's first call"):
        first_trial(sample, provider)
    assert not lines("run/trials.jsonl")
    provider.script = lambda request: full if turn_of(request) else LOOK
    trial = first_trial(sample, provider)
    assert (trial["status"], trial["capped"], trial["tokens"]) == ("context_limit", True, 110)


def test_a_reply_that_the_output_cap_cut_is_a_capped_trial(sample, provider):
    cut = chat("answer", '{"commit": "12')
    cut.body["choices"][0]["finish_reason"] = "length"
    provider.replies(cut)
    trial = first_trial(sample, provider)
    assert (trial["status"], trial["capped"], trial["turns"]) == ("token_limit", True, 1)


@pytest.mark.parametrize(
    ("options", "cap"),
    [({}, 16_000), ({"trial_tokens": 12_000}, 4096), ({"call_tokens": 300}, 300)],
)
def test_a_model_has_room_to_think_unless_the_trial_has_none(sample, provider, options, cap):
    first_trial(sample, provider, **options)
    sent = provider.requests[0]
    assert (sent.get("max_tokens") or sent["max_completion_tokens"]) == cap


def test_a_refused_seed_is_recorded_and_reported(sample, provider):
    refusal = Raw({"error": {"message": 'Unknown name "seed": Cannot find field.'}}, 400)
    provider.script = lambda request: refusal if "seed" in request else give_up(request)
    assert first_trial(sample, provider)["seed"] is None
    assert "The server refused the seed" in Path("run/report.md").read_text()


def test_each_malformed_call_costs_a_turn_and_its_tokens_and_is_explained(sample, provider):
    calls = [
        chat("search_code", "{broken"),
        chat("nothing", {}),
        chat("read_file", {"path": 3}),
        chat("answer", "["),
    ]
    provider.script = lambda r: calls[turn_of(r)] if turn_of(r) < len(calls) else give_up(r)
    trial = first_trial(sample, provider)
    assert (trial["status"], trial["turns"], trial["tokens"]) == ("answered", 5, 550)
    told = [m["content"] for m in provider.requests[4]["messages"] if m["role"] == "tool"]
    assert [text.split()[:3] for text in told] == [
        ["The", "arguments", "must"],
        ["No", "such", "tool."],
        ["Bad", "arguments:", "3"],
        ["The", "arguments", "must"],
    ]


def test_the_last_turn_is_announced(sample, provider):
    provider.replies(LOOK)
    first_trial(sample, provider, max_turns=3)
    assert ["last turn" in str(r["messages"][-1]) for r in provider.requests[:3]] == [
        False,
        False,
        True,
    ]


def test_unreported_tokens_are_null_and_not_zero(sample, provider):
    provider.replies(chat("answer", {"commit": "0000000"}, tokens=None))
    trial = first_trial(sample, provider)
    assert (trial["tokens"], trial["usage"]["input"]) == (None, None)


def test_a_lone_surrogate_from_a_model_is_stored(sample, provider):
    provider.replies(chat("answer", '{"commit": "\\ud800"}'))
    assert first_trial(sample, provider)["answer"] == {"commit": "\ufffd"}


def test_tracing_variables_upload_nothing(sample, provider, monkeypatch):
    for name, value in {"TRACING": "true", "API_KEY": "dummy", "ENDPOINT": provider.url}.items():
        monkeypatch.setenv(f"LANGSMITH_{name}", value)
    bench(*flags(sample, provider, limit=1, repeats=1))
    assert len(provider.headers) == 2


def test_an_allowance_too_low_for_the_first_call_is_bad_input_and_no_outcome(sample, provider):
    with pytest.raises(InputError, match="too low for a trial's first call"):
        first_trial(sample, provider, trial_tokens=5000)
    assert not lines("run/trials.jsonl")
