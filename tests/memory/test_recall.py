from datetime import UTC, datetime

import pytest

from outcome_bench.memory.controls import GitLog, Oracle, Placebo
from outcome_bench.memory.protocol import Opening
from outcome_bench.memory.recall import RecallMemory
from outcome_bench.records.episodes import Episode

NOW = datetime(2024, 5, 1, tzinfo=UTC)
FILLER = "\n".join(f"+total_{n} = add(total_{n}, {n})" for n in range(40))
EPISODES = {
    "a": ("Add the till", "+def openTillDrawer():\n+    pass"),
    "b": ("Use it\n\nIt sticks in winter.", f"+openTillDrawer()\n{FILLER}"),
    "0": (
        "Oil the hinge",
        "diff --git a/till_hinge.py b/till_hinge.py\n@@ -2 +2 @@ def openTillDrawer():\n+    oil.can()",
    ),
    **{name: (f"Count things {name}", FILLER) for name in "cdef"},
}


@pytest.fixture
def memory(tmp_path):
    filling = RecallMemory(Opening(tmp_path, NOW, 0))
    for name, (message, detail) in EPISODES.items():
        filling.ingest(
            Episode(id=name * 40, kind="commit", time=NOW, message=message, detail=detail)
        )
    filling.close()
    return lambda kind=RecallMemory, room=2000, evidence=(): kind(
        Opening(tmp_path, NOW, room, evidence)
    )


def test_a_hit_shows_id_date_subject_and_matching_lines(memory):
    assert memory().push("Which commit added `openTillDrawer`?").split("\n") == [
        "commit aaaaaaa (2024-05-01) Add the till",
        "  +def openTillDrawer():",
        "commit bbbbbbb (2024-05-01) Use it",
        "  +openTillDrawer()",
    ]


@pytest.mark.parametrize("kind", [RecallMemory, GitLog])
def test_a_name_in_a_hunks_header_is_no_hit(memory, kind):
    assert "0000000" not in memory(kind).push("`openTillDrawer`")


@pytest.mark.parametrize(
    ("query", "line"),
    [("`till_hinge.py`", "diff --git a/till_hinge.py"), ("`oil->can`", "oil.can")],
)
def test_a_hit_shows_the_line_that_made_it_one(memory, query, line):
    assert line in memory().push(query).split("\n")[1]


def test_a_part_of_an_identifier_finds_it(memory):
    assert "aaaaaaa" in memory().call("recall", {"query": "drawer"})


@pytest.mark.parametrize("query", ["Add the `closeTillDrawer`", '" OR * NEAR(', "", "___"])
def test_nothing_is_returned_when_nothing_matches(memory, query):
    assert memory().push(query) == ""


def test_hits_fit_their_room_and_say_what_was_left_out(memory):
    said = memory(room=600).push("add")
    assert len(said) <= 600
    assert "more]" in said


def test_the_placebo_gives_as_much_text_but_never_the_evidence(memory):
    question = "Where is `openTillDrawer`?"
    real, placebo = memory().push(question), memory(Placebo)
    fake = placebo.push(question)
    assert fake.count("commit ") == real.count("commit ")
    assert 0.8 < len(fake) / len(real) < 1.2
    assert placebo.tools() == memory().tools()
    later = placebo.call("recall", {"query": "things"})
    assert not any(name * 7 in fake + later for name in "ab")


def test_git_log_lists_the_newest_first(memory):
    said = memory(GitLog).push("`openTillDrawer`")
    assert said.index("bbbbbbb") < said.index("aaaaaaa")


def test_the_oracle_gives_the_evidence_with_its_message_whatever_is_asked(memory):
    said = memory(Oracle, evidence=("b" * 40,)).push("anything")
    assert said == "commit bbbbbbb (2024-05-01) Use it\n  It sticks in winter."


def test_the_placebo_still_gives_text_when_common_words_match_everything(memory):
    real, fake = (memory(kind, room=600).push("commit winter") for kind in (RecallMemory, Placebo))
    assert "bbbbbbb" in real
    assert (fake.count("commit "), "bbbbbbb" in fake) == (2, False)
