"""Whether an answer quotes the reason that a commit's message gives."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import combinations

from outcome_bench.corpus.messages import authored, prose

_REASON_FOLLOWS = re.compile(
    r"\b(?:because(?: of)?|since|due to|owing to|so that|in order to|otherwise"
    r"|to(?= (?:avoid|prevent|fix)\b)|as(?= (?:it|they|th(?:e|is|at|ese|ere)|we)\b))\s+",
    re.I,
)
_REASON_PRECEDES = re.compile(r"(?:[,;] so|,? (?:therefore|hence|thus|which is why))\b", re.I)
_BETWEEN_CLAUSES = re.compile(r"[,;:](?: (?:but|and|which))? | [-\u2013] |\s*\u2014\s*| \(|\)")
_AN_ASIDE = re.compile(r"e\.g\.|i\.e\.|such as|like ", re.I)
_MARKS = re.compile("[\\s\"'`*“”\u2018\u2019«»]")
_GAP = re.compile(r"[-.,;:!?•…>]|\d+[.)]")
_LEAST_WORDS, _MOST_CLAUSES = 3, 12


def may_be_left_out(key: str, *, is_a_message: bool) -> bool:
    """Whether the key is a commit's message that has only a subject to quote."""
    body = authored.own_words(key).partition("\n\n")[2]
    has_trailers = authored.own_words(key) != key.strip()
    return (is_a_message or has_trailers) and all(map(authored.says_nothing, prose.sentences(body)))


def is_quoted(answer: str, message: str) -> bool:
    """Whether `answer` is made of pieces of `message`, and one of them can be the reason."""
    text = _squashed(prose.without_boilerplate(re.sub(r"^```\w*\n", "", answer.strip())))
    return is_made_of(text, _pieces(message), _GAP)


def is_made_of(text: str, pieces: Collection[tuple[str, bool]], gaps: re.Pattern[str]) -> bool:
    """Whether `text` is only pieces and gaps, with at least one piece that counts."""
    # For each length of prefix that is whole pieces: does it hold one that counts?
    reached = {0: False}
    for at in range(len(text)):
        if at not in reached:
            continue
        steps = [(len(each), counts) for each, counts in pieces if text.startswith(each, at)]
        if gap := gaps.match(text, at):
            steps.append((len(gap[0]), False))
        for length, counts in steps:
            reached[at + length] = reached.get(at + length, False) or reached[at] or counts
    return reached.get(len(text), False)


def _pieces(message: str) -> list[tuple[str, bool]]:
    """What may be quoted, and whether that is enough. A subject is enough if there is no more."""
    subject, _, body = authored.own_words(message).partition("\n\n")
    said = [each for each in prose.sentences(body) if not authored.says_nothing(each)]
    enough = said or prose.sentences(subject)
    enough += [each for each in prose.sentences(subject) if _REASON_FOLLOWS.search(each)]
    enough += [clause for sentence in enough for clause in _clauses(sentence)]
    whole = prose.without_boilerplate(message)
    rest = [*prose.sentences(whole), *whole.split("\n"), re.sub(r"\(#\d+\)$", "", subject)]
    return [
        (piece, counts)
        for texts, counts in ((enough, True), (rest, False))
        for text in texts
        if (piece := _squashed(text).rstrip(".!?,;:"))
    ]


def _clauses(sentence: str) -> Iterator[str]:
    """The part that gives the reason, if a word such as `because` marks one. Or else any clause."""
    if follows := _REASON_FOLLOWS.search(sentence):
        for start in (follows.start(), follows.end()):
            rest = sentence[start:]
            yield from (rest[:end] for end, _ in _breaks(rest)[1:] if " " in rest[:end])
    elif precedes := _REASON_PRECEDES.search(sentence):
        yield sentence[: precedes.start()]
    else:
        for (_, start), (end, _) in combinations(_breaks(sentence), 2):
            clause = sentence[start:end]
            if len(clause.split()) >= _LEAST_WORDS and not _AN_ASIDE.match(clause):
                yield clause


def _breaks(sentence: str) -> list[tuple[int, int]]:
    """Where each clause ends and the next begins, with the two ends of the sentence."""
    between = [found.span() for found in _BETWEEN_CLAUSES.finditer(sentence)][:_MOST_CLAUSES]
    return [(0, 0), *between, (len(sentence), len(sentence))]


def _squashed(text: str) -> str:
    return _MARKS.sub("", unicodedata.normalize("NFC", text).casefold())
