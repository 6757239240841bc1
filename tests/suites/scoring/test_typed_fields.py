import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from outcome_bench.corpus.code.values import evaluate
from outcome_bench.records.tasks import AnswerField, Subject, Task
from outcome_bench.suites.scoring.typed_fields import score

HASH = "0123abcd" * 5
MESSAGE = """Drop the cache

It served old prices, e.g. after a sale. Nobody
measured a gain.

- Remove the flag
- Update the docs

This reverts commit 0123abc.
Signed-off-by: Test <test@example.invalid>"""


def task(kind, key, **more):
    common = dict.fromkeys(("id", "family", "corpus", "checkpoint", "cluster", "question"), "x")
    fields = (AnswerField(name="f", kind=kind),)
    return Task(**common, subject=Subject(name="x"), fields=fields, key={"f": key}, **more)


@pytest.mark.parametrize(
    ("kind", "key", "right", "wrong"),
    [
        (
            "commit",
            HASH,
            [HASH, "0123abc", " 0123ABCD "],
            ["0123ab", "", None, "0123abc 0123abd", HASH + "0"],
        ),
        ("text", ["Caf\u00e9", "bar"], ["cafe\u0301", " BAR "], ["cafe", "the bar"]),
        ("choice", "removed", ["removed", "Removed"], ["never", "removed or never", None]),
        ("value", 4, [4, 4.0, "4", "(1<<2)", "0x4", "4UL", "'4'"], ["5", "4 or 5", True, None]),
        ("value", 10240, ["10 * 1024", "10_240"], ["10 kB"]),
        ("value", 65536, ["65,536", "`65 536`", "65,536."], ["6,5536", "65.536", "65,53"]),
        ("value", -1, ["\u22121"], ["1"]),
        ("value", "a", ["a.", '"a".'], ['"a."', "a..", "`a"]),
        ("value", " ", [" ", '" "'], ["", '""']),
        ("choice", "in_place", ["In_place."], ["in_place?"]),
        ("text", "", [], ["", "anything", None]),
        ("text", [], [], ["", "anything"]),
        (
            "commit",
            HASH,
            ["commit 0123abc", "https://example.org/a/b/commit/0123abc"],
            ["not 0123abc"],
        ),
        (
            "reference",
            ["#1412"],
            ["Fixes #1412", "https://example.org/a/b/issues/1412", "issue 1412", "GH-1412."],
            ["Fixes #141", "https://example.org/a/b/issues/14120", "#1412 or #7", "not #1412"],
        ),
        (
            "reference",
            ["https://example.org/a/b/pull/7"],
            ["a/b#7", "<https://example.org/a/b/issues/7>"],
            ["#7", "c/d#7", "https://example.org/c/d/pull/7"],
        ),
        (
            "quote",
            "Drop it\n\nWe drop the cache because it served `old` prices, so be careful.",
            ["because it served old prices", "it served old prices."],
            ["We drop the cache", "so be careful", "served old prices", "because"],
        ),
        (
            "quote",
            "Drop it\n\nThe cache was slow, so we drop it.\n\nCloses #4",
            ["The cache was slow", "The cache was slow, so we drop it. Closes #4"],
            ["we drop it", "Closes #4", None],
        ),
        (
            "quote",
            "Drop it\n\nCloses #4\n\nGenerated with [A Tool](https://example.org)",
            ["Drop it", None],
            ["Closes #4", "Generated with [A Tool](https://example.org)"],
        ),
        ("quote", "It was too slow.", ["it was too slow"], [None, "none", ""]),
        ("value", 1, ["1"], [True, "true"]),
        ("value", True, [True, "true", "True"], [1, "1"]),
        ("value", "utf-8", ["utf-8", '"utf-8"', "'utf-8'"], ["UTF-8", "utf"]),
        ("value", None, [None, "null", "None"], [0, "", "0"]),
        (
            "reference",
            ["#12", "RFC 9110"],
            ["#12", "rfc9110", "RFC-9110"],
            ["#1", "#123", "#12, #13", "12", None],
        ),
        (
            "quote",
            MESSAGE,
            [
                "Nobody measured a gain.",
                '"it served OLD prices, e.g. after a sale"',
                "Drop the cache. Nobody measured a gain.",
                "Remove the flag",
                MESSAGE,
            ],
            [
                "Drop the cache",
                "the",
                "old prices",
                "after a sale.",
                "This reverts commit 0123abc.",
                "Signed-off-by: Test <test@example.invalid>",
                "Nobody measured a gain. It was also ugly.",
                "none",
                "",
                None,
            ],
        ),
        (
            "quote",
            "Undo it\n\nThis reverts commit 0123abc.",
            ["Undo it", "none", None],
            ["Undo", "This reverts commit 0123abc."],
        ),
        ("quote", "Merge it\n\nConflicts:\n\tsrc/a.c\n\tsrc/b.c", ["Merge it"], ["src/a.c"]),
    ],
)
def test_answers_are_right_or_wrong_with_nothing_between(kind, key, right, wrong):
    graded = [answer for answer in right + wrong if score(task(kind, key), {"f": answer}).correct]
    assert graded == right


def test_no_answer_is_wrong_even_where_the_key_is_null():
    assert not score(task("value", None), None).correct


def test_a_task_without_a_key_has_no_right_answer():
    assert not score(task("value", 1).replace(key={}), {"f": 1}).correct


def test_a_commit_where_there_is_none_is_wrong():
    fields = (
        AnswerField(name="f", kind="choice", choices=("never", "in_place")),
        AnswerField(name="commit", kind="commit", nullable=True),
    )
    asked = task("choice", "never").replace(fields=fields)
    given = (None, "none", "N/A", "0123abc", "`0123abc`")
    assert [score(asked, {"f": "never", "commit": c}).correct for c in given] == [1, 1, 1, 0, 0]
    assert score(asked.replace(key={"f": "in_place"}), {"f": "In place"}).correct


def test_an_old_value_is_not_unwrapped_into_the_new_one():
    assert not score(task("value", "a", superseded={"f": ("a.",)}), {"f": "a."}).correct


def test_a_superseded_value_is_wrong_and_stale():
    asked = task("value", 50, superseded={"f": (20,)})
    scores = (score(asked, {"f": n}) for n in ("50", "20", "7"))
    assert [(each.correct, each.stale) for each in scores] == [
        (True, False),
        (False, True),
        (False, False),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "1<<4 - 1",
        "1 | 2 & 3",
        "7 / 2",
        "~0",
        "__import__('os')",
        "9**9**9",
        "1<<99999999",
        "'a' * 9",
        "1e999",
        "f'{x}'",
    ],
)
def test_what_languages_disagree_on_or_what_is_no_literal_has_no_value(text):
    assert evaluate(text) is None


def test_literals_of_several_languages():
    texts = (
        "(1<<4) - 1",
        "0755",
        "1.5f",
        "0xFF",
        "0x1d",
        "100_u8",
        "-2",
        "`raw`",
        "1024*1024/2",
        "1e3",
    )
    assert list(map(evaluate, texts)) == [15, 493, 1.5, 255, 29, 100, -2, "raw", 524288, 1000]
    assert evaluate("0755", leading_zero_is_octal=False) == 755


def test_threads_agree_on_a_value_and_leave_the_warning_filters_alone(request):
    usual, before = sys.getswitchinterval(), list(warnings.filters)
    request.addfinalizer(lambda: sys.setswitchinterval(usual))
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(evaluate, [r"'\d'", "1 << 4"] * 3000)) == {None, 16}
    assert warnings.filters == before
