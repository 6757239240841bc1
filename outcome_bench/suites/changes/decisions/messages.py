"""A message as a decision: the same news in other words."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from tree_sitter import Node

from outcome_bench.corpus.history.patch import Change
from outcome_bench.environments.tree import Tree
from outcome_bench.suites.changes.commits.parsed import Parsed
from outcome_bench.suites.changes.commits.syntax import FUNCTIONS, around, field, text
from outcome_bench.suites.changes.decisions.invention import Invention, Rewriter, in_several
from outcome_bench.suites.changes.decisions.synonyms import OPENINGS, PHRASES
from outcome_bench.suites.changes.wording.statement import Statement
from outcome_bench.suites.changes.wording.templates import templates
from outcome_bench.suites.changes.wording.texts import quoted

NOUN = "wording"

_LONGEST, _CONTEXT = 110, 6
_BREAK = re.compile(r"((?:(?<=[a-z)'}][.?!]) +(?=[A-Z(])|\\n|\\t)+ *)")
_HOLE = re.compile(r"\{[^{}]*\}|%(?:\(\w+\)|\[\d\])?[-#+\d.]*[a-zA-Z]")
_BETWEEN_WORDS = r"""(?:\W|\\n|\bf(?=["']))+"""
"""Code may break a text anywhere."""


def _any_of(phrases: Iterable[str]) -> str:
    longest_first = sorted(phrases, key=len, reverse=True)
    return rf"(?<![\w/=.{{-])(?:{'|'.join(map(re.escape, longest_first))})(?![\w/=(-])"


_PHRASE = re.compile(
    rf"(?i)(?P<any>{_any_of(PHRASES)})|(?:^|(?<=[.:;,] )|(?<=[\"'`])){_any_of(OPENINGS)}(?= )"
)


def may_be_in(changed: Sequence[Change], before: Tree) -> bool:
    return bool(in_several(changed, _traces))


def _traces(code: str) -> set[str]:
    """Each phrase that has another wording, with the word on either side."""
    texts = "\n".join(re.findall(r"""["'`/].* .*["'`/]""", code))
    found = set()
    for phrase in _PHRASE.finditer(texts):
        start, end = phrase.span()
        before, after = (
            re.findall(r"\w+", each)
            for each in (texts[max(0, start - 20) : start], texts[end:][:20])
        )
        found |= {" ".join([*before[-1:], phrase[0]]), " ".join([phrase[0], *after[:1]])}
    return found


def pattern(option: str) -> re.Pattern[str]:
    pieces = filter(None, (re.findall(r"\w+", piece) for piece in _HOLE.split(option)))
    return re.compile(r"(?is)\b" + r"\b.{0,80}?\b".join(map(_BETWEEN_WORDS.join, pieces)) + r"\b")


def searches(option: str) -> Iterable[str]:
    return [_HOLE.sub(" ", option)]


def giveaways(options: Iterable[str]) -> re.Pattern[str]:
    each = [set(re.findall(r"\w+", _HOLE.sub(" ", option.lower()))) for option in options]
    differing = sorted(set.union(*each) - set.intersection(*each))
    return re.compile(rf"(?i)\b(?:{'|'.join(differing)})\b")


class _Swap(NamedTuple):
    """How two wordings differ, between the fixed text that they have on either side."""

    left: str
    old: str
    new: str
    right: str

    @classmethod
    def of(cls, original: str, option: str) -> "_Swap":
        old, new = (re.findall(r"\w+|\W", each) for each in (original, option))
        start = _in_common(old, new)
        end = _in_common(old[start:][::-1], new[start:][::-1])
        if start + end == len(old):  # A word was only added. Its neighbour marks the place.
            start, end = (start - 2, end) if start > 1 else (start, end - 1)
        left, right = "".join(old[:start]), "".join(old[len(old) - end :])
        middles = ("".join(each[start : len(each) - end]) for each in (old, new))
        return cls(_HOLE.split(left)[-1], next(middles), next(middles), _HOLE.split(right)[0])

    def made_in(self, line: str) -> str:
        """Wherever the line goes on as the message does. A test may have only a part of that."""

        def replaced(found: re.Match[str]) -> str:
            before = _in_common(self.left[::-1], line[: found.start()][::-1])
            after = _in_common(self.right, line[found.end() :])
            enough = min(_CONTEXT, len((self.left + self.right).rstrip(".!: ")))
            return self.new if before + after >= enough else found[0]

        return re.sub(rf"(?:(?<!\w)|(?<=\\n)){re.escape(self.old)}(?!\w)", replaced, line)


def _in_common(one: Sequence[str], other: Sequence[str]) -> int:
    """For how long they begin alike."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def inventions(statement: Statement, chance: random.Random) -> Iterator[Invention]:
    """Of a longer message, a team would argue over one sentence."""
    parsed = statement.parsed
    written = {
        quoted(str(template)): (edit.path, node)
        for edit in reversed(parsed.code)
        for node in reversed(edit.written)
        for template in templates([node])
    }
    tests = "\n".join(line for edit in parsed.tests for line in edit.lines)
    for told in (each for each in statement.texts if each in written and each.count("`") == 2):
        about, parts = f"the new message in `{_place(*written[told])}`", _BREAK.split(told[1:-1])
        for at in range(0, len(parts), 2):
            before, sentence, after = "".join(parts[:at]), parts[at], "".join(parts[at + 1 :])
            others = "\n".join([before, after, *(written.keys() - {told})])
            options = []
            for option in rewordings(sentence) if _is_a_sentence(sentence) else ():
                swap = _Swap.of(sentence, option)
                # A test must tell it from the original, and no other text may change with it.
                if swap.made_in(tests) != tests and swap.made_in(others) == others:
                    options.append(option)
            chance.shuffle(options)
            lead = f"which is `{before}` and then" if before else "in"
            end = f", followed by `{after}`" * bool(after)
            retold = f"- {about}, {lead} the wording that we agreed on{end}"
            if options:
                yield Invention(sentence, about, options, {f"- {told}": retold})


def _is_a_sentence(message: str) -> bool:
    """Words That All Have Capitals are mostly a standard's."""
    words = re.findall(r"[A-Za-z]{2,}", _HOLE.sub(" ", message))
    is_short = len(message) <= _LONGEST and "…" not in message and message == message.strip()
    return is_short and " " in message and len(words) > 1 and any(map(str.islower, words))


def rewordings(message: str) -> Iterator[str]:
    holes = [hole.span() for hole in _HOLE.finditer(message)]
    for found in _PHRASE.finditer(message):
        before, old, after = message[: found.start()], found[0], message[found.end() :]
        is_a_name = before.endswith(("'", '"')) or after.startswith(" =")
        if is_a_name or any(start < found.start() < end for start, end in holes):
            continue
        for new in dict.fromkeys((PHRASES if found["any"] else OPENINGS)[old.lower()]):
            if re.search(r"[^su]s $", before) and re.match("must|should|may", old):
                new = _after_a_plural(new)
            is_after_an_article = re.search(r"(?i)\ban? $", before)
            if not is_after_an_article or (new[0] in "aeiou") == (old[0].lower() in "aeiou"):
                yield before + (new.capitalize() if old[0].isupper() else new) + after


def _after_a_plural(phrase: str) -> str:
    verb, gap, rest = phrase.partition(" ")
    return {"has": "have", "needs": "need", "is": "are"}.get(verb, verb) + gap + rest


def _place(path: str, node: Node) -> str:
    """The function or method that has it. One inside that is a part of the fix."""
    names: list[str] = []
    for each in reversed(list(around(node))):
        if each.type in FUNCTIONS or "class" in each.type:
            names += filter(None, [text(field(each, "name") or field(each.parent, "left", "name"))])
            if names and each.type in FUNCTIONS:
                break
    return ".".join(names).removesuffix(".__init__") or path


def rewriter(parsed: Parsed, original: str, option: str) -> Rewriter:
    return partial(_rewritten, _Swap.of(original, option))


def _rewritten(swap: _Swap, path: str, number: int, line: str) -> str:
    return swap.made_in(line)


def masked(prose: str, option: str, about: str) -> str:
    """Only a quotation of it. Where it is a part of a sentence, that would lose its meaning."""
    own = pattern(option)
    quotation = re.compile(
        r"""(?:the )?(?:(?:error|message) )*(`[^`]+`|"[^"]+")(?: (?:error|message))*"""
    )
    return quotation.sub(
        lambda found: "the new message" if own.search(found[1]) else found[0], prose
    )
