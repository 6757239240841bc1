"""Compares a free answer with its key: token F1 as Maharana et al. (2024) define it."""

import functools
import re
import string
from collections import Counter
from typing import Any

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_DROPPED_WORDS = re.compile(r"\b(?:an?|the|and)\b")
ABSTENTIONS = ("not mentioned", "no information available")


def abstains(answer: str) -> bool:
    return any(phrase in answer.lower() for phrase in ABSTENTIONS)


def f1(answer: str, gold: str) -> float:
    given, wanted = _stems(answer), _stems(gold)
    shared = (given & wanted).total()
    return 2 * shared / (given.total() + wanted.total()) if shared else 0.0


def _stems(text: str) -> Counter[str]:
    words = _DROPPED_WORDS.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()
    return Counter(map(_stemmer().stem, words))


@functools.cache
def _stemmer() -> Any:
    # Porter stemmers differ, and the authors used this one. It is slow to import.
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer()
