"""The words of a name, and the ways of writing them together."""

import re
from collections.abc import Sequence

_WORD = re.compile(r"[A-Z]+s?(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def written_like(model: str, words: Sequence[str], *, is_snake: bool = True) -> str:
    """In the style of the name `model`. Of one small word, only `is_snake` can tell that."""
    bare = model.lstrip("_-")
    start, own = model.removesuffix(bare), _WORD.findall(bare)
    if gap := next((each for each in "_-" if each in bare), "-" * start.startswith("-")):
        is_snake = True
    if bare.isupper() and (gap or len(own) == 1):
        return start + (gap or "_").join(words).upper()
    if bare.islower() and is_snake:
        return start + (gap or "_").join(words)
    initials = {word.lower(): word for word in own if word[1:2].isupper()}  # As in ParseURL.
    parts = [initials.get(word, word.capitalize()) for word in words]
    if bare[0].islower():
        parts[0] = words[0]
    return start + gap.join(parts)


def any_spelling(name: str) -> str:
    """A pattern, for a search that ignores case. With hyphens it is English, unless it is a flag."""
    words = words_of(name)
    return f"(?:_*{'_?'.join(words)}|(?<=--){'-'.join(words)})"
