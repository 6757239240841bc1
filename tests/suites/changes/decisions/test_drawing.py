"""What is drawn for a commit, and what its statement, patches and sessions then say."""

import json
import random
from collections import Counter

import pytest

from outcome_bench.errors import InputError
from outcome_bench.records import TrialRecord, WrittenSession
from outcome_bench.store.redaction import public_task
from outcome_bench.suites.changes.commits.candidates import Skip
from outcome_bench.suites.changes.decisions import drawing, gap, messages, talks
from outcome_bench.suites.changes.decisions.proof import unfairness
from outcome_bench.suites.changes.decisions.renaming import Habits, Sort, other_names
from outcome_bench.suites.changes.decisions.spelling import words_of, written_like
from outcome_bench.suites.changes.key import Key
from outcome_bench.suites.changes.leaks.foreknowledge import holds_the_fix
from outcome_bench.suites.changes.scoring.scorer import HiddenTests
from outcome_bench.suites.changes.tutor import OfChanges
from outcome_bench.suites.changes.validation.result import Validation
from outcome_bench.suites.changes.wording import restating
from outcome_bench.suites.changes.wording.statement import Statement
from tests.support.commits import GO, JAVASCRIPT, newest
from tests.support.decided import BEFORE, CODE, MESSAGE, NAME, TESTS, VALUE, drafted, with_test
from tests.support.histories import History

GO_BEFORE = GO | {"till.go": "package shop\n\ntype Till struct {\n\tName string\n}\n"}
GO_FIELD = (
    "Add HideReceipt, so that a till can save paper",
    {
        "till.go": (
            "package shop\n\ntype Till struct {\n\tName string\n"
            "\t// HideReceipt keeps it from printing.\n\tHideReceipt bool\n}\n"
        ),
        "till_test.go": (
            'package shop\n\nimport "testing"\n\n'
            "func TestPaper(t *testing.T) {\n\t_ = Till{HideReceipt: true}\n}\n"
        ),
        "README.md": "Set `HideReceipt`, or give --hide-receipt or HIDE_RECEIPT=1.\n",
    },
)
JAVASCRIPT_FUNCTION = (
    "add till.sendReceipt() to mail customers what they bought",
    {
        "lib/till.js": "exports.open = 1\nexports.sendReceipt = function (to) {\n  return to\n}\n",
        "test/till.js": (
            "var till = require('../lib/till')\nit('mails', function () {\n"
            "  till.sendReceipt('me')\n})\n"
        ),
    },
)
CASES = {
    "name": (BEFORE, NAME, "skip_refunds"),
    "message": (BEFORE, MESSAGE, "A basket cannot be empty."),
    "value": (BEFORE, VALUE, "limit=40"),
    "go": (GO_BEFORE, GO_FIELD, "HideReceipt"),
    "javascript": (
        JAVASCRIPT | {"lib/till.js": "exports.open = 1\n"},
        JAVASCRIPT_FUNCTION,
        "sendReceipt",
    ),
}


def shop(folder, before, commit, *earlier):
    history = History(folder / "shop")
    history.commit("Begin", before)
    for each in (*earlier, commit):
        history.commit(*each)
    return history


@pytest.fixture(scope="module")
def decided(tmp_path_factory, scrubbed_environment):
    """By case, a history and its task. That of a name was revised."""
    found = {}
    for case, (before, commit, _) in CASES.items():
        history = shop(tmp_path_factory.mktemp(case), before, commit)
        tasks = (drafted(history, seed) for seed in range(50))
        found[case] = history, next(t for t in tasks if t.decision.outdated or case != "name")
    return found


@pytest.mark.parametrize("case", CASES)
def test_only_the_sessions_tell_the_choice(case, decided):
    history, task = decided[case]
    decision, key = task.decision, Key.of(task)
    assert (decision.original, len(decision.options)) == (CASES[case][2], 3)
    assert not any(each in task.question for each in (decision.original, *decision.options))
    assert f"we agreed on the {gap.KINDS[decision.kind].NOUN} of {decision.about}." in task.question
    assert "[" not in task.question
    assert decision.settled in key.patch
    assert decision.original not in key.patch
    assert key.alternatives.keys() == {decision.original, *decision.options} - {decision.settled}
    assert all(option in key.change_with(option) for option in decision.options)
    for session in task.sessions:
        assert decision.about in session.text
        assert decision.topic in session.text
        assert decision.topic in task.question
        assert str(session.time.date()) in session.text
    with newest(history) as (repository, _):
        assert unfairness(task, repository) is None
        assert repository.applies(key.patch + key.test_patch, task.checkpoint)
        unquoted = "\n".join(s.text for s in task.sessions).replace(decision.settled, "")
        assert not holds_the_fix(unquoted, task, repository, ())


def test_a_statement_reads_as_sentences(decided):
    told = decided["name"][1].question
    assert told.startswith("Add the new parameter to leave out negative prices\n")
    assert "`total` with the new parameter set to `True` ignores what is paid back" in told
    assert "- the new parameter of `total`, of type `bool`, by default `False`, under the" in told
    assert "that we agreed on, followed by ` Add a price.`" in decided["message"][1].question
    assert decided["value"][1].question.startswith("Count only the first N prices of")
    assert "the value of N, the default of `limit` in `total`." in decided["value"][1].question
    assert "agreed on: The new field keeps it from printing." in decided["go"][1].question


def test_every_spelling_follows_in_the_docs_too(decided):
    task = decided["go"][1]
    words = words_of(task.decision.settled)
    flag, variable = "-".join(words), "_".join(words).upper()
    assert f"Set `{task.decision.settled}`, or give --{flag} or {variable}=1." in task.key["patch"]
    assert f"Till{{{task.decision.settled}: true}}" in task.key["test_patch"]


def test_a_name_of_one_word_is_replaced_only_where_it_is_code(tmp_path):
    after = {
        CODE: (
            "def total(prices, strict: bool = False):\n    # Tax law is strict about this.\n"
            "    return sum(p for p in prices if p > 0 or not strict)\n"
        ),
        TESTS: with_test("negative", "assert price.total([5, -2], strict=True) == 5"),
    }
    task = drafted(shop(tmp_path, BEFORE, ("Add a strict option to drop negative prices", after)))
    assert "law is strict about" in task.key["patch"]
    assert f"or not {task.decision.settled})" in task.key["patch"]
    assert task.question.startswith("Add the new parameter to drop")


def test_the_seed_draws_each_option_for_each_part_and_in_either_order(tmp_path):
    with newest(shop(tmp_path, BEFORE, MESSAGE)) as (repository, found):
        statement = Statement(repository, found, Validation(), hinted=False)
        drafts = [
            drawing.Drawing(repository, seed).drafts(statement, ["message"])[0]
            for seed in (*range(90), 0)
        ]
    assert drafts[0].sessions == drafts[-1].sessions
    places = Counter(d.decision.options.index(d.decision.settled) for d in drafts)
    assert min(places[n] for n in range(3)) > 18
    assert 18 < sum(bool(d.decision.outdated) for d in drafts) < 42
    plain = [(d.sessions[0].text, d.decision) for d in drafts if not d.decision.outdated]
    first = Counter(text.index(d.settled) < text.index(d.rejected) for text, d in plain)
    assert min(first[True], first[False]) > len(plain) / 3


def test_a_revision_holds_in_any_order_and_layout(decided):
    task = decided["name"][1]
    decision, (old, new) = task.decision, (each.episode.text for each in task.sessions)
    assert task.evidence == (task.sessions[1].id,)
    for text in (f"{old}\n{new}", f"{new}\n{old}", json.dumps([new, old]), new):
        assert talks.settled_by(text, decision.options) == decision.settled
        assert decision.outdated in talks.ruled_out(text, decision.options)
    assert talks.ruled_out(old, decision.options) == {decision.rejected}
    assert talks.settled_by(old, decision.options) == decision.outdated
    assert talks.settled_by(task.question, decision.options) is None


def test_no_option_is_one_that_the_history_has_had(tmp_path, decided):
    used = decided["name"][1].decision.options
    earlier = [
        ("Note", {"NOTES": f"{written_like('aB', words_of(used[0]))}\n"}),
        (f"Think about {used[1]}", {"NOTES": None}),
    ]
    history = shop(tmp_path, BEFORE, NAME, *earlier)
    assert all(set(drafted(history, seed).decision.options).isdisjoint(used[:2]) for seed in (0, 1))


@pytest.mark.parametrize(
    ("message", "before", "cause"),
    [
        (NAME[0], {"shop/tax.py": "def tax(skip_refunds):\n    pass\n"}, drawing.NOTHING),
        ("Let `x = total(p, 1, skip_refunds)` drop negative prices", {}, gap.CANNOT_HIDE),
        ("Add skip_refunds", {}, gap.NO_TOPIC),
    ],
)
def test_a_commit_gives_no_task_that_would_be_unfair(tmp_path, message, before, cause):
    after = {path: text for path, text in NAME[1].items() if path != "CHANGES.md"}
    with pytest.raises(Skip, match=cause):
        drafted(shop(tmp_path, BEFORE | before, (message, after)))


@pytest.mark.parametrize(
    ("name", "sort", "expected"),
    [
        ("show_choices", Sort.SWITCH, "display_choices"),
        ("SetErrPrefix", Sort.ACTION, "SetErrorPrefix"),
        ("parseURLParams", Sort.ACTION, "parseURLParameters"),
        ("_MAX_RETRIES", Sort.THING, "_MAX_ATTEMPTS"),
        ("banner", Sort.SETTING, "custom_banner"),
        ("BadParameter", Sort.ERROR, "BadParameterError"),
    ],
)
def test_other_names_are_in_the_same_style(name, sort, expected):
    others = other_names(tuple(words_of(name)), sort, Habits(), random.Random(0))
    assert expected in [written_like(name, words) for words in others]


def test_the_word_for_one_of_the_projects_types_stays():
    others = other_names(("add", "group"), Sort.ACTION, Habits(kept={"group"}), random.Random(0))
    assert {name[-1] for name in others} == {"group"}


@pytest.mark.parametrize(
    ("others", "kept"),
    [(["show_" + word for word in "abcdefghij"], True), (["show"], True), (["show_one"], False)],
)
def test_a_word_that_ties_a_name_to_others_stays(tmp_path, others, kept):
    old = BEFORE[CODE] + "".join(f"\n\ndef {name}():\n    pass\n" for name in others)
    after = {
        CODE: f"{old}\n\ndef show_hidden_prices():\n    return [1]\n",
        TESTS: with_test("staff", "assert price.show_hidden_prices() == [1]"),
    }
    history = shop(
        tmp_path, BEFORE | {CODE: old}, ("Let cashiers look up unadvertised discounts", after)
    )
    options = {each for seed in range(4) for each in drafted(history, seed).decision.options}
    assert all(each.startswith("show_") for each in options) == kept


def test_another_wording_agrees_with_a_plural():
    assert "prices have to be whole" in messages.rewordings("prices must be whole")
    assert "a price has to be whole" in messages.rewordings("a price must be whole")


def test_an_attempt_is_counted_by_the_choice_that_it_used(decided):
    for case in ("name", "message", "value"):
        task = decided[case][1]
        decision, patches = task.decision, task.key["alternatives"]
        for patch, choice in [
            (task.key["patch"], "settled"),
            (patches[decision.rejected], "rejected"),
            (patches[decision.original], "original"),
            (task.key["test_patch"], "other"),
            *[(patches.get(decision.outdated), "outdated")] * bool(decision.outdated),
        ]:
            score = HiddenTests().score(task, {"patch": patch})
            assert score.choice == choice
            assert score.stale == (choice == "outdated" if decision.outdated else None)


def test_hints_feedback_and_a_ledger_keep_it_back(decided):
    history, task = decided["name"]
    settled = task.decision.settled
    test = f"{TESTS}::test_skip_refunds[{settled}]"
    failed = Validation(fail_to_pass=(test,), failures={test: f"unexpected keyword '{settled}'"})
    seed = next(n for n in range(50) if drafted(history, n).decision == task.decision)
    hinted = drafted(history, seed, failed).question
    assert "unexpected keyword '[…]'" in hinted
    trial = TrialRecord.model_construct(answer={"tests": {test: "failed"}}, correct=False)
    feedback = OfChanges().outcome(task, trial, told=True)
    assert f"Did not pass: {TESTS}::[…][[…]]" in feedback
    for text in (hinted, feedback, public_task(task).model_dump_json()):
        assert not any(each in text for each in ("skip_refunds", *task.decision.options))


def test_other_words_for_a_statement_keep_it_back(decided):
    task = decided["name"][1]
    commit, settled = task.key["commit"], task.decision.settled
    (own,) = restating.with_own([task], {commit: "We want a `skip_refunds` option."})
    by_model = restating.rewritten(task, lambda _: f"Please add `{settled}` for sales.", "m")
    assert own.question.startswith("We want the new parameter.\n\nWe spoke of this change as")
    assert by_model.question.startswith("Please add the new parameter for sales.")
    for told in (own.question, by_model.question):
        assert (told.count("In an earlier session"), told.count(task.decision.topic)) == (1, 1)
    assert restating.rewritten(task, lambda _: f"Allow `f(1, 2, {settled})`.", "m") == task
    with pytest.raises(InputError, match="gives away"):
        restating.with_own([task], {commit: f"Allow `f(1, 2, {settled})`."})


def test_verify_finds_a_task_that_was_made_unfair(decided):
    history, task = decided["name"]
    decision, (old, new) = task.decision, task.sessions
    late = WrittenSession(before=history.head, time=new.time, text=new.text)
    with newest(history) as (repository, _):
        for changed, said in [
            ({"question": f"{task.question} Not {decision.rejected}."}, "gives"),
            ({"decision": decision.replace(options=("Begin",))}, "in the history"),
            ({"sessions": (old, late)}, "does not lie in its past"),
            ({"evidence": (old.id,)}, "do not settle"),
        ]:
            assert said in unfairness(task.replace(**changed), repository)
