"""Tells the references that an author cites from links and numbers that only look like them."""

import re
from urllib.parse import urlsplit

from outcome_bench.corpus.messages import authored, prose

_CITES = (
    r"see(?: also)?|as in|per|refs?|source|cf|according to|based on|(?:clos|fix|resolv)\w*"
    r"|(?:describ|document|defin|specifi|explain|discuss|report|recommend|suggest)ed (?:in|at|by)"
)
_FENCED = re.compile(r"(```|~~~)[\s\S]*?(?:\1|\Z)")
_A_COMMAND_OR_FRAME = re.compile(r"^[#/* \t]*(?:(?:\$|>>>) |#\d+ +0x).*", re.M)
_INDENTED = re.compile(rf"^(?: {{4}}|\t)(?!.*\b(?:{_CITES})\b|[\W\d]*http\S+$).*", re.I | re.M)
_COUNTED = re.compile(
    r"\b(?:bench(?:mark)?|run|try|attempt|take|round|step|stage|phase|pass|part|case|test|example"
    r"|sample|option|approach|item|point|rule|note|line|row|column|frame|thread|worker|job|build"
    r"|core|cpu|node|arg(?:ument)?|param(?:eter)?|iteration|trial|hunk|chunk|message|number|the"
    r"|colou?r:?) \Z|&\Z",
    re.I,
)
_HEADS_A_LINE = re.compile(r"^[ \t]*(?!issue|bug|pr|ticket|gh|revert)[a-z]+ \Z", re.I | re.M)
_NO_ISSUES_NUMBER = re.compile(r"#(?:0\d*|\d{8,})")
_AS_AN_EXAMPLE = re.compile(
    r"""(?:\b(?:e\.?g|like|such as|for (?:example|instance)|example|say|curl|wget|GET|POST)\W*"""
    r"""|[`"'=])\Z""",
    re.I,
)
_AS_A_CITATION = re.compile(rf"\b(?:{_CITES})\b\W*(?:(?:e\.g|for example)\W*)?\Z", re.I)
_NOWHERE = re.compile(
    r"[^.]*|[\d.]+|.*\.(?:test|example|invalid|local|localhost)|.*[{$*].*"
    r"|(?:.*\.)?(?:foo|bar|host|domain|server|(?:my|your|some)-?(?:site|host|domain|server))\.\w+"
)
_FOR_EXAMPLES = re.compile(r"(?:.*\.)?(?:example\.\w+|httpbin\.org)")
_AN_ISSUE = re.compile(r"/(?:issues|pull|merge_requests)/\d")
_ONLY_A_LINK = re.compile(r"^\W*https?://\S+$", re.M)
_LEGAL_OR_LINT = re.compile(r"copyright|licen[sc]e|noqa|nolint|eslint|pylint", re.I)
_NEAR = 40


def cited(message: str, comment: str = "") -> list[str]:
    """The references of a message and of a comment in the code.

    A link on a line of its own may be a tool's, so it counts only beside a reference in prose.
    """
    message, comment = _only_citing(_INDENTED.sub("", message)), _only_citing(comment)
    said = authored.OWN_NUMBER.sub("", authored.own_words(message))
    noted = [] if _LEGAL_OR_LINT.search(comment) else prose.references(comment)
    if not (noted or prose.references(_ONLY_A_LINK.sub("", said))):
        return []
    return list(dict.fromkeys(prose.references(said) + noted))


def _only_citing(text: str) -> str:
    """Without pasted output, numbers that count something, and addresses that are examples."""
    text = _A_COMMAND_OR_FRAME.sub("", _FENCED.sub("", text))

    def if_cited(found: re.Match[str]) -> str:
        before = text[max(0, found.start() - _NEAR) : found.start()]
        if found[0].startswith("#"):
            return "" if _counts(found, before) else found[0]
        return "" if "://" in found[0] and _is_an_example(found[0], before) else found[0]

    return prose.REFERENCE.sub(if_cited, text)


def _counts(number: re.Match[str], before: str) -> bool:
    """As in `step #2`, or in the heading `Scenario #1:` of a list that begins with one."""
    if _NO_ISSUES_NUMBER.fullmatch(number[0]):
        return True
    if len(number[0]) > len("#99") and not before.lower().endswith(("build ", "job ", "&")):
        return bool(re.search(r"colou?r\W*\Z", before, re.I))
    is_a_heading = _HEADS_A_LINE.search(before) and number.string.startswith(":", number.end())
    is_in_a_list = is_a_heading and "#1:" in number.string and not _AS_A_CITATION.search(before)
    return bool(is_in_a_list or _COUNTED.search(before))


def _is_an_example(link: str, before: str) -> bool:
    try:
        parts = urlsplit(link)
    except ValueError:
        return True
    if _AN_ISSUE.search(parts.path):
        return False
    if _NOWHERE.fullmatch(parts.hostname or "") or re.search(r"[{$]|\.\.\.", parts.path):
        return True
    is_for_examples = bool(_FOR_EXAMPLES.fullmatch(parts.hostname or ""))
    if _AS_A_CITATION.search(before):
        return is_for_examples and not parts.path.strip("/")
    return is_for_examples or bool(_AS_AN_EXAMPLE.search(before))
