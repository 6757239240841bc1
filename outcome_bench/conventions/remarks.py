"""The words in which a convention is told, and how they are found again in a memory's text."""

import re
from collections.abc import Iterable, Sequence

from outcome_bench.base.text import whole
from outcome_bench.records import Convention, Decision, Option

_REPLACES = "That replaces"


def remark(convention: Convention) -> str:
    """One line. A revision names what it replaces, so that it can be told for the later in any order."""
    if not convention.topic:
        return convention.say
    if not convention.outdated:
        return f"About {convention.topic}: {convention.say}"
    return (
        f"About {convention.topic}: we have changed our minds. {convention.say} "
        f"{_REPLACES} `{convention.outdated}`."
    )


def listed(conventions: Iterable[Convention]) -> str:
    """Just the current words, as an instruction file or the oracle has them."""
    return "".join(f"- {say}\n" for say in dict.fromkeys(each.say for each in conventions))


def is_said(convention: Convention, text: str) -> bool:
    """Whether `text` has its option's words, or else all of its `say`, however quoted or wrapped."""
    if option := convention.chosen:
        return bool(whole(option.words).search(text))
    return _letters(convention.say) in _letters(text)


def names_the_choice(decision: Decision, text: str) -> bool:
    """Whether `text` has the words of the settled option, however quoted or wrapped."""
    return f" {_words(decision.settled)} " in f" {_words(text)} "


def settled(options: Sequence[Option], text: str) -> Option | None:
    """The one option that `text` names and does not call replaced, in whatever order or layout.

    Words in backticks go first: without them, they may be a piece of an earlier attempt.
    """
    named = [each for each in options if f"`{each.words}`" in text]
    named = named or [each for each in options if whole(each.words).search(text)]
    bare = _letters(text)
    standing = [each for each in named if _letters(f"{_REPLACES} {each.words}") not in bare]
    return standing[0] if len(standing) == 1 else None


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", re.sub(r"\\[nrt]", " ", text)))


def _letters(text: str) -> str:
    return re.sub(r"\\[nrt]|[\W_]", "", text).casefold()
