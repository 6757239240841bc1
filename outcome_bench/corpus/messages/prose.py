"""What a commit message says: its sentences and its references, without the boilerplate."""

import re

_BOILERPLATE = re.compile(
    r"""
      this\s+reverts\s+commit\s+[0-9a-f]+(?:,\s+reversing\s+changes\s+made\s+to\s+[0-9a-f]+)?\.?
    | \(cherry\s+picked\s+from\s+commit\s+[0-9a-f]+\)
    | ^[\ \t]*(?:[\w-]+-by|change-id|git-svn-id):.*
    | ^\#?[\ \t]*conflicts:[\ \t]*(?:\n+\#?[\ \t]+\S.*)*
    | ^[\ \t]*(?:reverts\s+\S*\#\d+|[-=]{3,})[\ \t]*$
    """,
    re.I | re.M | re.X,
)
_BULLET = r"[ \t]*(?:[-*•]|\d+[.)])[ \t]+"
_SENTENCE_END = re.compile(
    rf"\n\s*\n(?:{_BULLET})?|(?:\n|\A){_BULLET}|(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)(?:\n{_BULLET}|\s+)"
)
REFERENCE = re.compile(
    r"""
      https?://(?:[^\s<>"'`()\]]|\([^\s()]*\))+(?<![.,;:])
    | (?:[\w.-]+/[\w.-]+)?\#\d+\b
    | \b(?:RFC|PEP)[\ -]?\d+\b
    | \bCVE-\d{4}-\d+\b
    | \b(?:doi:\ ?)?10\.\d{4,9}/[^\s"'`)]*[^\s"'`).,;]
    | \barXiv:\ ?\d{4}\.\d{4,5}(?:v\d+)?
    """,
    re.I | re.X,
)


def without_boilerplate(message: str) -> str:
    paragraphs = re.split(r"\n\s*\n", _BOILERPLATE.sub("", message.replace("\r\n", "\n")))
    return "\n\n".join(filter(None, map(str.strip, paragraphs)))


def has_body(message: str) -> bool:
    return bool(sentences(without_boilerplate(message).partition("\n\n")[2]))


def references(text: str) -> list[str]:
    return list(dict.fromkeys(REFERENCE.findall(text)))


def sentences(text: str) -> list[str]:
    """Each on one line. An item of a list is one too."""
    return [" ".join(each.split()) for each in _SENTENCE_END.split(text) if re.search(r"\w", each)]
