"""Text from repositories, models and memories, made safe to store and to show."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ANY_SENTENCE = frozenset(
    (
        *("the", "and", "for", "with", "when", "that", "this", "from", "not", "are", "now", "has"),
        *("was", "its", "can", "will", "have", "been", "into", "than", "which", "use", "add"),
        *("added", "fix", "fixed"),
    )
)
_NOTICE = len("\n[cut: 10000000 more characters]")


class Clipped(NamedTuple):
    text: str
    cut: bool


def decode(data: bytes | bytearray) -> str:
    return data.decode("utf-8", errors="replace")


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON can carry but UTF-8 cannot."""
    return _SURROGATE.sub("\ufffd", text)


def well_formed_data(value: Any) -> Any:
    """Parsed JSON with every string made well formed, so that it can be stored and sent on."""
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, dict):
        return {well_formed(key): well_formed_data(item) for key, item in value.items()}
    return [well_formed_data(item) for item in value] if isinstance(value, list) else value


def printable(text: str) -> str:
    """Spell out the control characters that a terminal would obey."""
    text = text.replace("\r\n", "\n")
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def clip(text: str, limit: int) -> Clipped:
    """Keep the first `limit` characters, and say so if there were more."""
    if len(text) <= limit:
        return Clipped(text, cut=False)
    return Clipped(f"{text[:limit]}\n[cut: {len(text) - limit} more characters]", cut=True)


def fit_together(hits: Sequence[str], limit: int, least: int = 200) -> str:
    """Join hits within `limit` characters, so that one long hit cannot crowd out the others.

    Hits that would get fewer than `least` characters are left out.
    """
    shown: dict[int, str] = {}
    kept = hits[: max(1, limit // least)]
    more = [f"[cut: {len(hits) - len(kept)} more hits]"] if len(kept) < len(hits) else []
    room = limit - sum(map(len, more))
    for index in sorted(range(len(kept)), key=lambda index: len(kept[index])):
        share = room // (len(kept) - len(shown)) - 1
        hit = kept[index]
        shown[index] = hit if len(hit) <= share else clip(hit, max(0, share - _NOTICE)).text
        room -= len(shown[index]) + 1
    return "\n".join([*(shown[index] for index in range(len(kept))), *more])


def shorten(line: str, limit: int) -> str:
    return line if len(line) <= limit else line[: limit - 1] + "…"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def whole(text: str) -> re.Pattern[str]:
    """Match `text` where it is not part of a longer word."""
    literal = re.escape(text)
    # The look-behind follows the literal, so that the engine can still skip ahead to it.
    start = rf"(?<!\w{literal})" if re.match(r"\w", text, re.ASCII) else ""
    end = r"(?!\w)" if re.search(r"\w\Z", text, re.ASCII) else ""
    return re.compile(literal + start + end, re.ASCII)


def size(number: float) -> str:
    """Of bytes."""
    unit, factor = next((u for u in (("GB", 1e9), ("MB", 1e6)) if number >= u[1]), ("kB", 1e3))
    return f"{number / factor:,.1f} {unit}"


def passage(question: str) -> str | None:
    """The words of a person that a question gives on a line after `>`, in place of a name."""
    found = re.search(r"^> (.*\w.*)", question, re.M)
    return found[1] if found and "`" not in question else None


def keywords(text: str) -> list[str]:
    """Its words in lower case, but for the short ones that any sentence has."""
    words = dict.fromkeys(re.findall(r"\w{3,}", text.lower()))
    return [word for word in words if word not in _ANY_SENTENCE]
