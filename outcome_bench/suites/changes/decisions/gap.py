"""Takes a decision out of a statement, and says in its place that there is one."""

import re
import textwrap
from collections.abc import Mapping

from outcome_bench.corpus.messages import prose
from outcome_bench.records import Decision
from outcome_bench.suites.changes.commits.candidates import Skip
from outcome_bench.suites.changes.decisions.kinds import KINDS
from outcome_bench.suites.changes.wording.redaction import CUT
from outcome_bench.suites.changes.wording.statement import HIDDEN_TESTS
from outcome_bench.suites.changes.wording.substance import telling_words

CANNOT_HIDE = "its statement cannot do without what it invents"
NO_TOPIC = "says too little without what it invents"

_TOPIC_CHARACTERS, _TOPIC_WORDS, _FEWEST_WORDS = 100, 2, 3
_EXAMPLE = re.compile(r"(?m)^ *```[^`]*```|(?<=\n\n)(?:.+\n)*?(?: {4}|\t|>>> |.*[{;]$).*(?:\n.+)*")
"""A paragraph of code, in which words cannot stand for a name."""
_HOW_TO_RUN = "\n\nTo run the tests"


def without(decision: Decision, statement: str, retold: Mapping[str, str] = {}) -> str:
    """Raises Skip. `retold` are the parts of its lists that tell the decision, in other words."""
    account, mark, rest = statement.partition(HIDDEN_TESTS)
    for said in sorted(retold, key=len, reverse=True):
        rest = re.sub(rf"(?m){re.escape(said)}(?=:|$)", retold[said].replace("\\", r"\\"), rest)
    account = _EXAMPLE.sub(lambda code: _cut_whole(code[0], decision), account)
    text = (
        _masked(account, decision)
        + mark
        + "\n".join(
            _masked(line, decision) if line.startswith("- ") else _of_hints(line, decision)
            for line in rest.split("\n")
        )
    )
    if (gap := _gap(decision)) not in text:
        told, how, command = text.partition(_HOW_TO_RUN)
        text = f"{told}\n\n{gap}{how}{command}"
    if leak_in(text, decision):
        raise Skip(CANNOT_HIDE)
    return text


def restated(decision: Decision, statement: str) -> str:
    """For words that were not made by rule. They must share the sessions' topic. Raises Skip."""
    told = without(decision, statement)
    link = f'We spoke of this change as "{decision.topic}".'
    return (
        told if decision.topic in told else told.replace(_gap(decision), f"{link} {_gap(decision)}")
    )


def _gap(decision: Decision) -> str:
    """A sentence, since a model takes anything in brackets for a slip."""
    noun = KINDS[decision.kind].NOUN
    return (
        f"In an earlier session we agreed on the {noun} of {decision.about}. It is not repeated "
        f"here, and the tests accept no other. If it was changed since, use the latest {noun}."
    )


def _masked(text: str, decision: Decision) -> str:
    for each in (decision.original, *decision.options):
        text = KINDS[decision.kind].masked(text, each, decision.about)
    return text


def _cut_whole(code: str, decision: Decision) -> str:
    for each in (decision.original, *decision.options):
        code = KINDS[decision.kind].pattern(each).sub(CUT, code)
    return code


def _of_hints(line: str, decision: Decision) -> str:
    """They name tests, and quote what those said with an indent. Our own lines are sentences."""
    is_ours = re.match(r"\s?\d+ of them| The tests|The(y|se|ir) |To run |In an earlier ", line)
    return line if is_ours else cut_from(line, decision)


def cut_from(output: str, decision: Decision) -> str:
    """For the names of tests and what they print, which may have a part of an option."""
    return KINDS[decision.kind].giveaways((decision.original, *decision.options)).sub(CUT, output)


def leak_in(text: str, decision: Decision) -> str | None:
    pattern = KINDS[decision.kind].pattern
    return next(
        (c for c in (*decision.options, decision.original) if pattern(c).search(text)), None
    )


def topic_of(statement: str, about: str) -> str:
    """Its first sentence that says what the change is for. Raises Skip."""
    account, _, rest = statement.partition(HIDDEN_TESTS)
    summaries = re.findall(r"that we agreed on: (.*)", rest)
    said = [*prose.sentences(account.replace("For the changelog: ", "")), *summaries]
    telling = [telling_words(each) - telling_words(about) for each in said]
    for sentence, words in zip(said, telling, strict=True):
        is_telling = len(words) >= _TOPIC_WORDS and not sentence.endswith(":")
        if is_telling and len(set().union(*telling)) >= _FEWEST_WORDS:
            topic = sentence.replace('"', "'").rstrip(".")
            return textwrap.shorten(topic, _TOPIC_CHARACTERS, placeholder=" …")
    raise Skip(NO_TOPIC)
