"""What a commit says of itself: its message, its entry in a changelog, and its doc comments."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from tree_sitter import Node

from outcome_bench.corpus.code.languages import language_of
from outcome_bench.corpus.history.patch import changes
from outcome_bench.corpus.messages import prose
from outcome_bench.suites.changes.commits.parsed import Edit, Parsed
from outcome_bench.suites.changes.commits.syntax import field, is_prose, text

_CHANGELOG = re.compile(r"(?i)(^|/)(changes|changelog|history|news|release.?notes)\b|\.changeset/")
_HEADING = re.compile(r"(?i)\W*$|#|(version |v)?\d+\.\d+|unreleased|released |\.\. ")
_BULLET = re.compile(r"^\s*[-*+]\s+")
_LINKS = re.compile(
    r"(?im)^(closes?|fix(es)?|refs?|resolves?|see|pr-url)\b:? *(\S*#\d+|https?://\S+|[ ,]|and)+\W*$"
    r"| ?\((`#\d+`_[ ,]*)+\)|^Merge (pull request #\d+ from|branch) .*"
    r"| (- )?by \[@?[\w-]+\]\(\S*\)( in \[#\d+\]\(\S*\))?"
    r"| ?\(((closes|fixes) )?\[?#\d+(\]\(\S*\))?\)|(?<=[.`)]) ?( by )?([:{](issue|pr)[:}]`[^`]*`[ ,]*)+"
)
_ASIDE = re.compile(r"(?i)\* (tests?|docs?|chore|ci|style)(\(.*\))?: .*")
_TRACKED = re.compile(r"[:{](?:issue|pr)[:}]`#?([^`]*)`")
_ROLE = re.compile(r"[:{](?:py:)?[a-z]+[:}]`~?([^`]*)`")


def message(parsed: Parsed) -> str:
    """A squashed branch lists its commits, of which some repeat the subject or are about no code."""
    paragraphs: dict[str, str] = {}
    for each in prose.without_boilerplate(_LINKS.sub("", parsed.candidate.message)).split("\n\n"):
        if not _ASIDE.fullmatch(each):
            paragraphs.setdefault(each.removeprefix("* "), each)
    return "\n\n".join(paragraphs.values())


def changelog(parsed: Parsed) -> str:
    """Each entry that it wrote, whole. One that it only touched up counts if there is no other."""
    new, touched = list[str](), list[str]()
    for change in changes(parsed.candidate.patch):
        if _CHANGELOG.search(change.path) and not language_of(change.path):
            old = set(_entries(parsed.before.text(change.path)))
            now = dict.fromkeys(_entries(parsed.after.text(change.path)))
            for entry in (entry for entry in now if entry not in old):
                (touched if get_close_matches(entry, old - now.keys(), 1) else new).append(entry)
    return "\n".join(new or touched)


def _entries(log: str) -> Iterator[str]:
    """Each on one line, so that wrapping it anew does not make it another."""
    entries, is_open = list[str](), False
    for line in log.split("\n"):
        goes_on = is_open and line[:1].isspace() and line.strip()
        if not goes_on and _HEADING.match(line.strip()):
            is_open = False
        elif is_open and not _BULLET.match(line):
            entries[-1] += f" {line.strip()}"
        else:
            entries.append(_BULLET.sub("", line).strip())
            is_open = True
    for entry in entries:
        yield _as_markdown(_TRACKED.sub(r"#\1", _LINKS.sub("", entry))).strip()


def _as_markdown(line: str) -> str:
    return re.sub(r"```\w* *| *```|``", "`", _ROLE.sub(r"`\1`", line))


def summary(edit: Edit, name: str) -> str:
    """The first sentence of what the commit wrote to document a definition."""
    for node in edit.written:
        if text(field(node, "name") or field(field(node, "left"), "property")) == name:
            lines = (line for each in _documentation(node) for line in text(each).split("\n"))
            bare = (
                re.sub(r"""^\s*(r?["']{3}|/\*+|//+|\*(?!/))|["']{3}|\*/""", "", n) for n in lines
            )
            if said := prose.sentences(_as_markdown("\n".join(bare))):
                return "" if said[0].startswith(("@", ":")) else said[0]
    return ""


def _documentation(node: Node) -> list[Node]:
    if node.type in ("function_definition", "class_definition"):
        body = field(node, "body")
        return [each for each in (body.named_children[:1] if body else ()) if is_prose(each)]
    while (
        node.parent and node.parent.parent and node.parent.start_point.row == node.start_point.row
    ):
        node = node.parent
    comments: list[Node] = []
    while (above := node.prev_named_sibling) and above.type == "comment":
        if comments and above.end_point.row + 1 < node.start_point.row:
            break
        comments.insert(0, node := above)
    return comments
