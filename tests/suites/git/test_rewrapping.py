"""However people wrap an answer, a right one stays right and a wrong one stays wrong."""

import json
import string

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from outcome_bench.records.tasks import AnswerField, Subject, Task
from outcome_bench.suites.scoring.typed_fields import score

AROUND = ("{}", "`{}`", '"{}"', "'{}'", "“{}”", "**{}**", "**`{}`**", "``{}``")
WRAPPERS = st.one_of(
    st.tuples(
        st.sampled_from(("", " ", "\n")), st.sampled_from(AROUND), st.sampled_from(("", ".", ".\n"))
    ).map("".join),
    st.just("```\n{}\n```"),
)
WORDS = st.text(string.ascii_lowercase, min_size=3, max_size=8).map("x{}".format)
NUMBERS = st.integers(-(10**12), 10**12)
ISSUES = st.integers(1, 99_999)


def spelt(values, key, *spellings):
    """A value that stands for a key, the key, and one way to write it."""
    return st.tuples(values, st.sampled_from(spellings)).map(lambda v: (key(v[0]), v[1](v[0])))


KINDS = {
    "commit": spelt(
        st.text("0123456789abcdef", min_size=7, max_size=7),
        lambda start: start + "0" * 33,
        str,
        str.upper,
        "commit {}000".format,
    ),
    "value": st.one_of(
        spelt(NUMBERS, int, str, "{:,}".format, "{:_}".format, hex),
        spelt(st.floats(0.001, 1000).filter(lambda n: n % 1), float, repr),
        spelt(st.booleans(), bool, str, json.dumps),
        spelt(WORDS, str, str),
    ),
    "choice": spelt(WORDS, str, str, str.title),
    "text": spelt(st.lists(WORDS, min_size=1, max_size=3), " ".join, " ".join, "  ".join),
    "reference": spelt(
        ISSUES,
        "#{}".format,
        "#{}".format,
        "Fixes #{}".format,
        "issue {}".format,
        "https://example.org/a/b/issues/{}".format,
    ),
    "quote": spelt(
        st.tuples(WORDS, WORDS, WORDS).map(" ".join),
        "Drop it\n\nIt goes because {}.".format,
        "It goes because {}".format,
        "because {}".format,
        str,
    ),
}


def is_right(kind, key, answer):
    common = dict.fromkeys(("id", "family", "corpus", "checkpoint", "cluster", "question"), "x")
    fields = (AnswerField(name="f", kind=kind),)
    task = Task(**common, subject=Subject(name="x"), fields=fields, key={"f": key})
    return score(task, {"f": answer}).correct


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(data=st.data(), wrapper=WRAPPERS)
def test_a_right_answer_stays_right(kind, data, wrapper):
    key, written = data.draw(KINDS[kind])
    assert is_right(kind, key, wrapper.format(written))


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(data=st.data(), wrapper=WRAPPERS)
def test_no_other_value_becomes_right(kind, data, wrapper):
    (key, _), (other, written) = data.draw(KINDS[kind]), data.draw(KINDS[kind])
    assume(json.dumps(key) != json.dumps(other))
    assert not is_right(kind, key, wrapper.format(written))


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(NUMBERS, st.sampled_from(("{}0", "1{}", "{}.5", "{},1", "{}e1", "{} or 7")), WRAPPERS)
def test_no_near_miss_of_a_number_becomes_right(number, miss, wrapper):
    assume(number)
    assert not is_right("value", number, wrapper.format(miss.format(number)))
