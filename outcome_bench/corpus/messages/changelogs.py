"""Reads the entries of a changelog in Markdown, reStructuredText or plain text."""

import re
from collections.abc import Iterator

from outcome_bench.corpus.messages.numbers import without_numbers

_NAME = r"(?:\d+-)?(?:change[-_ ]?logs?|changes|history|news|releases|release[-_ ]?notes|what-?s[-_]?new)"
_KIND = r"\.(?:md|markdown|mdx|rst|txt|rdoc|adoc)"
_PATH = re.compile(rf"(?:.*/)?{_NAME}(?:(?:[-_.]v?[\d.x]+)?(?:{_KIND})?|/[^/]+{_KIND})", re.I)
_BULLET = re.compile(r"(\s*)(?:[-*+•]|o(?= +[A-Z])|\d{1,2}[.)])\s+(?=\S)")
_NO_ENTRY = re.compile(
    r"\s*(?:#+ |[-=~^*_]{3,}\s*$|\.\. |\[[^\]]+\]: |<!--|\||(?:v(?:ersion)? ?)?\d+\.\d+)", re.I
)
_FENCE = re.compile(r"\s*(?:```|~~~\w)")
_CREDIT = re.compile(
    r"\(?(?:[-,] )?(?:\b(?:thanks|contributed|reported)(?: to| by)? |\bby )@?[\w-]+(?= in \0)|"
    r"(?:[-,] )?(?:\b(?:thanks(?: to)?|by|from) )?(?:(?<![\w`])@[\w-]+|(?::|\{)user(?::|\})`[^`]*`)!?|"
    r"(?<=[.\0] )\[[\w ,-]+\]$",
    re.I,
)
_CLOSING = re.compile(r"\(fix \0\)|[;,] fix \0(?=\W*$)", re.I)
_LEFT_BY_A_NUMBER = re.compile(
    r"(?:\b(?:see|in|closes|fixes|refs?|via|issues?|prs?|pull|pull request|and)\b|[-\s,:;(\[])*"
    r"\0[\0\s,;/)\]>]*(?:and \0[\0\s)]*)?:?",
    re.I,
)
_KINDS = r"bugs?|bugfix|feature|feat|perf|enhancement|tickets?|issues?|pr|mr|pull|gh|bpo|commit"
_LABEL = (
    rf"(?:[A-Za-z]+:? ?){{0,2}}[#!]\d+|(?i:{_KINDS})(?:[- ]?\d+)?"
    r"|(?:commit )?`?(?=[a-f]*\d)[0-9a-f]{7,64}`?"
)
_LABELLED = re.compile(
    rf"\[(?:{_LABEL})\](?:\([^)\s]*\)|\[[^\]]*\])|`(?:{_LABEL})(?: <[^>]*>)?`_+"
    r"|\[[^\]\s]+(?: \d+)?\]\([^)\s]*/(?:issues|pull|merge_requests|commit)/\w+\)(?=[:,)]|\W*$)"
    rf"|\[(?:[A-Za-z]+ ?){{1,2}}#\d+\]|:(?:{_KINDS}):`[^`]*`"
)
_TAGGED = re.compile(
    rf"(?:^|(?<=[(\[*])|(?<=[,.] )|(?<=\d and ))(?:(?i:{_KINDS})|(?!FIX)[A-Z]{{3,}}(?= #\d+[:,]))"
    r"[ :-]*#\d+"
)
_ROLE = re.compile(r"(?::[\w:]+:|\{[\w:]+\})`[~!.]*(?:[\w.]*\.(?=\w+\.\w+`))?")


def is_changelog(path: str) -> bool:
    return bool(_PATH.fullmatch(path))


def entries(text: str) -> Iterator[str]:
    """Each item of a list, and each paragraph outside one, on one line.

    A line of a paragraph that ends in a reference is an entry of its own.
    """
    entry: list[str] = []
    is_code = is_item = False
    for line in [*text.splitlines(), ""]:
        is_code ^= bool(_FENCE.match(line))
        bullet = _BULLET.match(line)
        is_text = bool(line.strip()) and not (is_code or _FENCE.match(line))
        is_text = is_text and (
            bool(entry and is_item and line[0].isspace()) or not _NO_ENTRY.match(line)
        )
        has_ended = entry and not is_item and re.search(r"\d[)\]`.]*$", entry[-1])
        if entry and (bullet or has_ended or not is_text):
            yield " ".join(" ".join(entry).split())
            entry = []
        if is_text:
            is_item = bool(bullet) or (is_item and bool(entry))
            entry.append(line[bullet.end() :] if bullet else line)


def description(entry: str) -> str:
    """What an entry says of the change, without references, credits or markup."""
    text = _LABELLED.sub("#0", entry.replace("\\#", "#"))
    return _with_labels(_TAGGED.sub("#0", text))


def descriptions(entry: str) -> set[str]:
    """Each way in which a task may quote it. One that the second rules mined has the labels."""
    return {description(entry), _with_labels(entry)}


def _with_labels(entry: str) -> str:
    """Its description, but with the words that label a reference, as `BUG` does in `[BUG #12](…)`."""
    text = _CLOSING.sub("", _CREDIT.sub("", without_numbers(entry.replace("\\#", "#"))))
    text = _LEFT_BY_A_NUMBER.sub(" ", text)
    text = re.sub(r"`|\*\*(?=\w+:?\*\*)|(?<=[\w:])\*\*|\(\s*\)", "", _ROLE.sub("", text))
    text = re.sub(r"\s+(?=[.,;](?:\s|$))|(?<=\w\.)\s*\.+$", "", " ".join(text.split()))
    return re.sub(r"(?<=\w)\.\.$", ".", text).strip(" -,:;")
