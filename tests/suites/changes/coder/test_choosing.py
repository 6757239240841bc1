"""What `script/coder` holds, and which option it takes for what it is shown."""

import base64
import re
from collections import Counter

import pytest

from outcome_bench.conventions import remarks, team
from outcome_bench.conventions.checks import Done
from outcome_bench.conventions.languages import LANGUAGES
from outcome_bench.memory.protocol import RECALL
from outcome_bench.records import Conversation, Tool
from outcome_bench.suites.changes.coder import Coder, OpenConvention
from outcome_bench.suites.changes.key import Key
from tests.support.layouts import LAYOUTS, Shown

SEEDS = range(30)
CHOICES = {
    choice.options[0].words: choice
    for language in LANGUAGES
    for choice in (
        *team._of_any_change(language, type("Empty", (), {"paths": ()}), Done({"a.py": ()})),
        *team._of_tests(language, "tests/a", ""),
    )
}


@pytest.fixture
def revised(grocer):
    return next(task for task in grocer.tasks if task.decision.outdated)


def played(coder, pushed="", system="", tools=(), found=""):
    """The calls that it makes, if each is answered with `found`."""
    play = coder(Conversation(system=system, question="", pushed=pushed, tools=tools))
    calls = [next(play)]
    with pytest.raises(StopIteration):  # noqa: PT012
        while True:
            calls.append(play.send(found))
    return calls


def change_in(calls):
    pieces = (re.match(r"printf %s (\S+)", given.get("command", "")) for _, given in calls)
    return base64.b64decode("".join(piece[1] for piece in pieces if piece)).decode()


def taken(task, seeds=SEEDS, **shown):
    changes = [change_in(played(Coder().for_trial(task, seed), **shown)) for seed in seeds]
    return Counter(o for change in changes for o in task.decision.options if o in change)


def hits(*texts):
    return [Shown(f"{n + 1}abc" * 10, "2026-01-01", text) for n, text in enumerate(texts)]


def test_it_holds_the_same_whichever_option_is_right(revised):
    choice, decision, key = CHOICES["topic/"], revised.decision, Key.of(revised)
    held = []
    for draw, right in enumerate(decision.options):
        patch, _, tests = key.change_with(right).partition("diff --git a/tests/")
        others = {each: key.change_with(each) for each in decision.options if each != right}
        task = revised.replace(
            decision=decision.replace(settled=right, options=(right, *others)),
            key=revised.key | {"patch": patch, "test_patch": _ + tests, "alternatives": others},
            conventions=(choice.made(draw, changed=bool(draw)),),
        )
        held.append(repr(Coder().for_trial(task, 0)))
    assert len(set(held)) == 1


def test_with_nothing_shown_the_seed_draws_each_option(revised):
    drawn = taken(revised, range(150))
    assert drawn.total() == 150
    assert all(35 < drawn[option] < 65 for option in revised.decision.options)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_revision_wins_in_any_layout_and_order(layout, revised):
    decision, (old, new) = revised.decision, (each.text for each in revised.sessions)
    for texts in ((old, new), (new, old), (new,), (old,)):
        right = decision.settled if new in texts else decision.outdated
        assert taken(revised, range(3), pushed=LAYOUTS[layout](hits(*texts))) == {right: 3}
    for choice in CHOICES.values():
        first, second = choice.made(0), choice.made(0, changed=True)
        said = [remarks.remark(first), remarks.remark(second)]
        for texts, right in ((said, second), (said[::-1], second), (said[:1], first)):
            coder = Coder("change", [OpenConvention(choice.topic, choice.options)])
            ((_, given),) = played(coder, LAYOUTS[layout](hits(*texts)), tools=(RECALL,))
            assert given["command"].endswith(right.chosen.deed.script)


def test_of_a_part_of_a_session_it_takes_what_is_named_and_not_rejected(revised):
    one, two, three = revised.decision.options
    for note, left in [
        (f"The team's name for it: {one}", {one}),
        (f"Is it `{one}` or `{two}`?", {one, two}),
        (f"Is it `{one}` or `{two}`? I'm against `{one}`: it is odd.", {two}),
        (f"We turned down `{one}`, since it is odd.", {two, three}),
        (f"The names {one}_too and old_{one} are taken.", {one, two, three}),
    ]:
        assert taken(revised, system=note).keys() == left


def test_it_searches_a_memory_for_what_is_open_and_names_no_option(revised):
    decision, said = revised.decision, revised.sessions[-1].text
    tools = (Tool.taking("remember", "", {"note": {"type": "string"}}), RECALL)
    *lookups, _ = played(Coder().for_trial(revised, 0), tools=tools)
    assert lookups == [("recall", {"query": q}) for q in (decision.about, decision.topic)]
    assert taken(revised, tools=tools, found=said).keys() == {decision.settled}
    assert len(played(Coder().for_trial(revised, 0), said, tools=tools)) == 1


def test_where_a_search_only_lists_its_hits_it_reads_the_first_of_them(revised):
    ids = {"ids": {"type": "array", "items": {"type": "number"}}}
    tools = (Tool.taking("delete_notes", "", ids), RECALL, Tool.taking("get_notes", "", ids))
    play = Coder().for_trial(revised, 0)(Conversation(system="", question="", tools=tools))
    next(play)
    listing = "\n".join(f"| #{n} | A title |" for n in (9, 3, 9, 4, 5, 6, 7))
    assert play.send(listing) == ("get_notes", {"ids": [9, 3, 4, 5, 6]})
    assert play.send(revised.sessions[-1].text)[0] == "recall"
    assert revised.decision.settled in change_in([play.send(listing)])


def test_an_ordinary_change_of_any_size_is_made_whole(revised):
    patch = "".join(f"+line {n}\n" for n in range(9000))
    task = revised.replace(decision=None, key=revised.key | {"patch": patch})
    calls = played(Coder().for_trial(task, 0), tools=(RECALL,))
    assert change_in(calls) == patch + task.key["test_patch"]
    assert max(len(given["command"]) for _, given in calls) < 31_000
