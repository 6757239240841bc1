"""What is left out because its key could be disputed, and what is no source or label."""

import pytest

from outcome_bench import api
from outcome_bench.corpus.code.ownership import COPIED
from outcome_bench.corpus.messages import changelogs, citations
from tests.support.histories import function

OWN = {"shop/__init__.py": "", "shop/till.py": function("open_till")}
COPY, LATER = function("inflate_block"), function("deflate_block")
ISSUES = "https://example.org/acme/shop/issues"
NEEDS = {"requirements.txt": "zipper>=2\n"}


def subjects(history, families, **options):
    found = api.mine(api.Options(repo=history.path, families=families, **options), everything=True)
    return {task.subject.name for task in found.tasks if task.variant != "never"}


def copied(history, folder, came="Add", grew="Add more", went="Drop it", gains=None, text=COPY):
    history.commit("Open", OWN)
    history.commit(came, {f"{folder}/a.py": text})
    history.commit(grew, {f"{folder}/sub/b.py": LATER + "# More.\n" * 10})
    history.commit(went, {f"{folder}/a.py": None, f"{folder}/sub/b.py": None} | (gains or {}))


@pytest.mark.parametrize(
    ("folder", "signs"),
    [
        ("shop/packages/zipper", {"came": "embed zipper"}),
        ("zipper", {"came": "Pull in the zipper library"}),
        ("shop/z", {"came": "Vendor a library for archives"}),
        ("shop/zipper", {"grew": "Update zipper to 2.1"}),
        ("shop/zipper", {"went": "Remove the bundled zipper"}),
        ("shop/zipper", {"gains": NEEDS, "text": COPY + "# Long.\n" * 20}),
        ("shop/packages/zipper", {"text": COPY + "# Long.\n" * 500}),
        ("shop/_vendored/zipper", {}),
    ],
)
def test_a_library_that_was_copied_in_and_removed_gives_no_task(history, folder, signs):
    copied(history, folder, **signs)
    assert subjects(history, "attempt,introduced") == {"open_till"}


@pytest.mark.parametrize(
    ("folder", "signs"),
    [
        ("packages/orders", {"came": "Add orders", "text": COPY + "# Long.\n" * 500}),
        ("shop/packages/orders", {"came": "Import orders from a file"}),
        ("shop/zipper", {"came": "Embed the logo", "gains": NEEDS}),
        ("shop/more", {"grew": "Update shop to 2.1"}),
    ],
)
def test_the_projects_own_folder_beside_such_signs_still_does(history, folder, signs):
    copied(history, folder, **signs)
    assert {"inflate_block", "deflate_block"} <= subjects(history, "attempt")


def test_a_folder_with_two_copies_is_kept_for_copies(history):
    history.commit("Open", OWN)
    history.commit("Add", {"shop/packages/other.py": LATER})
    history.commit("Embed zipper", {"shop/packages/zipper.py": COPY})
    assert subjects(history, "introduced") == {"open_till", "deflate_block"}
    history.commit("Embed tarrer", {"shop/packages/tarrer.py": function("pack_block")})
    assert subjects(history, "introduced") == {"open_till"}


def test_a_copy_stays_one_where_it_is_moved(history):
    history.commit("Open", OWN | NEEDS)
    history.commit("Need less", {"shop/zipper.py": COPY + "DEPTH = 17\n", "requirements.txt": ""})
    history.commit("Move", {"shop/zipper.py": None, "src/zipper.py": COPY + "DEPTH = 17\n"})
    assert subjects(history, "introduced,constant") == {"open_till"}
    assert all(COPIED in history.mined(family)[1] for family in ("introduced", "constant"))


@pytest.mark.parametrize(
    "said",
    [
        "Benchmark #1: till --fast\n  Time: 3 ms\n\nBenchmark #2: till",
        "Scenario #1: one till.\nScenario #2: two.",
        "It now fails at step #3, the #1 complaint.",
        "It printed:\n\n```\nfetched https://acme.dev/a in slot #412\n```",
        "It printed:\n\n    waiting for slot #412",
        "It crashed:\n#3  0x7f00 in main",
        "Paint it #000000, or in the colour #336699.",
        "A request to https://example.com/a/b hung.",
        "To try it, see http://localhost:8080/a or http://127.0.0.1/a or http://foo.com/a.",
        "Addresses such as https://acme.dev/a are long, and so is `https://acme.dev/b`.",
        "Try:\n$ till https://acme.dev/a",
    ],
)
def test_output_and_examples_are_no_source(said):
    assert citations.cited(f"Raise it\n\n{said}") == []
    assert citations.cited(f"Raise it\n\nAsked for in #12.\n\n{said}") == ["#12"]


@pytest.mark.parametrize(
    ("said", "source"),
    [
        ("Fixes #1: it was slow.", "#1"),
        ("Issue #1: it was slow.", "#1"),
        ("Mend the flaky test #412.", "#412"),
        ("* Raise it\n    closes #7", "#7"),
        ("The limit is from https://acme.dev/limits.", "https://acme.dev/limits"),
        ("See e.g. https://acme.dev/limits.", "https://acme.dev/limits"),
        (f"Reports like {ISSUES}/3 ask for it.", f"{ISSUES}/3"),
    ],
)
def test_what_the_author_cites_still_is(said, source):
    assert citations.cited(f"Raise it\n\n{said}") == [source]


@pytest.mark.parametrize(
    "entry",
    [
        f"[BUG #12]({ISSUES}/12), [BUG #13]({ISSUES}/13): Open sooner",
        f"[FEATURE #12]({ISSUES}/12): Open sooner",
        f"[Ticket 12]({ISSUES}/12) Open sooner",
        f"`Bug #12 <{ISSUES}/12>`_: Open sooner",
        "[PERF #12]: Open sooner",
        "BUG #12, BUG #13: Open sooner",
        "Open sooner [PR #12][12]",
        "Open sooner (bug #12)",
        f"Open sooner ([#12]({ISSUES}/12)) ([0a1b2c3](https://example.org/acme/shop/commit/0a1b2c3))",
        f"[Open sooner]({ISSUES}/12)",
    ],
)
def test_the_label_of_a_link_is_no_part_of_a_question(entry):
    assert changelogs.description(entry) == "Open sooner"


def test_an_entry_that_two_commits_fit_alike_is_no_task(history):
    history.append("Mend the drawer of tills (#11)", "till.py", function("one"))
    history.append("Mend the drawer of tills (#12)", "till.py", function("two"))
    history.commit("Pause")
    history.commit("Release", {"NEWS": "* A till's drawer no longer jams. (#12)\n"})
    assert "fits its words as well" in history.mined("described")[1]


def test_a_change_that_was_undone_in_two_steps_is_no_task(history):
    lines = [f"{name} = sort_by_basket_size({name})\n" for name in ("queue", "shelf", "cart")]
    history.commit("Open", {"a.py": "x = 1\n"})
    tried = history.append("Sort all by basket size", "a.py", "".join(lines))
    history.commit("Leave the cart alone", {"a.py": "x = 1\n" + "".join(lines[:2])})
    history.commit(f"Go back\n\nThis reverts commit {tried}.", {"a.py": "x = 1\n"})
    history.commit("Pause")
    assert "several steps" in history.mined("reverted")[1]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"a.py": "WAIT = 5\n"}, {"a.py": "TIMEOUT_MS = 900\n"}),
        ({"a.py": "READ_TIMEOUT = 5\n"}, {"a.py": None, "b.py": "TIMEOUT_MS = 900\n"}),
        ({"a.py": "sleep(5)\n"}, {"a.py": "sleep(TIMEOUT_MS)\n", "b.py": "TIMEOUT_MS = 900\n"}),
        ({"a.py": "def ring(wait=5):\n    pass\n"}, {"a.py": "def ring(delay=900):\n    pass\n"}),
    ],
)
def test_a_value_that_was_renamed_and_changed_at_once_is_no_task(history, before, after):
    history.commit("Set", before)
    history.commit("Rework", after)
    assert "under another name" in history.mined("constant")[1]


def test_a_new_value_beside_an_unrelated_removal_still_is(history):
    history.commit("Set", {"a.py": "COLUMNS = 5\n"})
    history.commit("Rework", {"a.py": None, "b.py": "TIMEOUT_MS = 900\n"})
    assert list(history.keys("constant")) == ["TIMEOUT_MS"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("__version__ = '1.{}.0-beta'", "Get ready to ship"),
        ("__build_number__ = compute(0x01{}00)", "Bump version"),
    ],
)
def test_a_version_that_was_taken_back_was_not_abandoned(history, line, message):
    history.commit("Open", OWN | {"about.py": line.format(1) + "\n"})
    bumped = history.commit(message, {"about.py": line.format(2) + "\n"})
    history.commit(
        f'Revert "{message}"\n\nThis reverts commit {bumped}.', {"about.py": line.format(1) + "\n"}
    )
    history.commit("Pause")
    assert subjects(history, "attempt,reverted,introduced") == {"open_till"}


def test_what_a_release_drops_was_not_abandoned(history):
    history.commit("Add", {"a.py": function("old_way")})
    history.commit("v2.0.0", {"a.py": None})
    assert "a version number" in history.mined("attempt")[1]
