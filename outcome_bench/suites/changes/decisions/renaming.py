"""Other names that a team could have given a thing, in the style of the one that it got."""

import itertools
import random
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from outcome_bench.suites.changes.decisions.synonyms import VERBS, WORDS

Words = tuple[str, ...]

_ADJECTIVE = ("ed", "able", "ible", "ive", "ent", "en", "al", "ict", "ose")
_NO_VERBS = ("as", "has", "no", "on", "to", "with", "without")


class Sort(Enum):
    """What a name stands for, which decides what may be put before or after it."""

    SWITCH = auto()
    SETTING = auto()
    CALLBACK = auto()
    GETTER = auto()
    ACTION = auto()
    ERROR = auto()
    THING = auto()


_AFFIXES = {
    Sort.SWITCH: ("use *", "enable *", "with *", "* enabled"),
    Sort.SETTING: ("custom *", "* override", "* setting", "preferred *"),
    Sort.CALLBACK: ("* func", "* callback", "* handler", "* hook"),
    Sort.GETTER: ("get *", "current *", "fetch *"),
    Sort.ERROR: ("* error", "* exception", "* failure"),
}


class Habits(NamedTuple):
    """Of the project."""

    familiar: Collection[str] = ()
    """Words that its code has. A synonym among them is the likelier one."""
    kept: Collection[str] = ()
    """Words that stand for its own types, or that tie the name to another."""


def other_names(words: Words, sort: Sort, habits: Habits, chance: random.Random) -> list[Words]:
    """Those with one other word come first, then those with one more, then those with two others."""
    acts = sort in (Sort.SWITCH, Sort.GETTER, Sort.ACTION)
    leads_with_a_verb = words[0] in VERBS and (acts or (len(words) > 1 and words[0] not in WORDS))
    choices = [
        [] if word in habits.kept else _synonyms(word, is_a_verb=leads_with_a_verb and not at)
        for at, word in enumerate(words)
    ]
    affixed = _affixed(words, sort, leads_with_a_verb=leads_with_a_verb)
    found: list[Words] = []
    for tier in map(list, (_swapped(words, choices, 1), affixed, _swapped(words, choices, 2))):
        chance.shuffle(tier)
        found += sorted(tier, key=lambda name: not all(word in habits.familiar for word in name))
    return [name for name in dict.fromkeys(found) if len(set(name)) == len(name)]


def _synonyms(word: str, *, is_a_verb: bool) -> list[str]:
    if is_a_verb or word in WORDS:
        return (VERBS if is_a_verb else WORDS)[word]
    singular = word.removesuffix("ies") + "y" if word.endswith("ies") else word.removesuffix("s")
    return [_plural(each) for each in WORDS.get(singular, WORDS.get(word.removesuffix("es"), []))]


def _plural(word: str) -> str:
    if word.endswith("y") and word[-2] not in "aeou":
        return f"{word[:-1]}ies"
    return f"{word}es" if word.endswith(("ss", "x", "ch", "us")) else f"{word.rstrip('s')}s"


def _swapped(words: Words, choices: Sequence[Sequence[str]], number: int) -> Iterator[Words]:
    for places in itertools.combinations(range(len(words)), number):
        each = (choices[at] if at in places else [word] for at, word in enumerate(words))
        yield from (tuple("_".join(name).split("_")) for name in itertools.product(*each))


def _affixed(words: Words, sort: Sort, *, leads_with_a_verb: bool) -> Iterator[Words]:
    forms: Sequence[str] = _AFFIXES.get(sort, ())
    if words[0] == "is":
        forms = ()
    elif leads_with_a_verb:
        forms = ("should *",) if sort is Sort.SWITCH and words[0] not in _NO_VERBS else ()
    elif sort is Sort.SWITCH and words[-1].endswith(_ADJECTIVE):
        forms = ("is *", "* mode", "* enabled")
    elif (
        words[0].endswith("ed")
        or words[-1] == "only"
        or any(word in form.split() for form in forms for word in (words[0], words[-1]))
    ):
        forms = ()
    return (tuple(form.replace("*", " ".join(words)).split()) for form in forms)
