"""Tells a value that somebody chose from one that only got a name, a number or a new place."""

import re

from outcome_bench.corpus.code.languages import language_of
from outcome_bench.corpus.code.outline import Setting
from outcome_bench.corpus.code.ownership import BULK
from outcome_bench.corpus.code.values import evaluate, same
from outcome_bench.corpus.past import Past
from outcome_bench.records import Subject, Task
from outcome_bench.suites.git.trail import assignment, word_of

ORDINAL = "an ordinal or a flag of an enumeration"

LITERAL = re.compile(r""""[^"\n]*"|'[^'\n]*'|-?\b\d[\w.]*|\b(?:[Tt]rue|[Ff]alse)\b""")
_A_FLAG = re.compile(r"<<|0[xb]", re.I)
_RARE = 3
"""A literal of so many characters is not in a file by chance."""


def why_none(past: Past, task: Task) -> str | None:
    """Why the key commit of a `constant` task made no decision, if it made none."""
    sources, subject, commit = past.sources, task.subject, str(task.key["commit"])
    settings = sources.outline(past.checkpoint, subject.path or "").settings
    at = next(index for index, setting in enumerate(settings) if setting.name == subject.name)
    if is_an_ordinal(past, subject):
        return ORDINAL
    if len(sources.hints[commit].paths) > BULK:
        return "it came with hundreds of files"
    if task.variant == "changed":
        return None
    if _was_set_elsewhere(past, task, commit):
        return "it was first set in an example, a test or a copy"
    removed = "\n".join(change.removed for change in sources.changes(commit))
    before = sources.text(past.parent(commit), subject.path or "")
    is_rare = len(settings[at].text) >= _RARE and not isinstance(settings[at].value, bool)
    if _has_literal(removed, settings[at]) or (is_rare and _has_literal(before, settings[at])):
        return "it only names a value that was in use"
    return None


def is_an_ordinal(past: Past, subject: Subject) -> bool:
    """It counts on from a neighbour of its kind, or stands in a row of three that count on."""
    settings = past.sources.outline(past.checkpoint, subject.path or "").settings
    at = next(index for index, setting in enumerate(settings) if setting.name == subject.name)

    def counts_on(index: int) -> bool:
        if not 0 <= index < len(settings) - 1:
            return False
        one, other = settings[index : index + 2]
        if type(one.value) is not int or type(other.value) is not int:
            return False
        is_a_flag = _A_FLAG.search(other.text) or other.value <= 8
        return abs(other.value - one.value) == 1 or bool(is_a_flag and other.value == 2 * one.value)

    def is_of_one_kind(index: int) -> bool:
        one, other = (
            re.findall(r"[A-Z]?[a-z]+|[A-Z]+", s.name) for s in settings[index : index + 2]
        )
        return one[:1] == other[:1]

    return subject.kind == "constant" and any(
        counts_on(index) and (is_of_one_kind(index) or counts_on(index - 1) or counts_on(index + 1))
        for index in (at - 1, at)
    )


def _was_set_elsewhere(past: Past, task: Task, commit: str) -> bool:
    """In code that is not among the sources. Tests pass arguments, so a default counts only if moved."""
    word = word_of(task.subject)
    sets, is_constant = assignment(word), task.subject.kind == "constant"
    earlier = (c for c in past.candidates(word) if past.graph.is_ancestor(c, past.parent(commit)))
    written = [(c.path, c.removed) for c in past.removing(commit, word)]
    if is_constant:
        written += [(c.path, c.added) for older in earlier for c in past.adding(older, word)]
    return any(
        language_of(path) and not past.sources.language(path) and sets.search(lines)
        for path, lines in written
    )


def _has_literal(text: str, setting: Setting) -> bool:
    if not LITERAL.fullmatch(setting.text) and setting.text.strip("()") in text:
        return True
    return any(same(evaluate(each), setting.value) for each in set(LITERAL.findall(text)))
