"""What a commit says of itself: its message, its entry in a changelog, and its doc comments."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from outcome_bench.history.patch import changes
from outcome_bench.suites import prose
from outcome_bench.suites.changes.parsed import Edit, Parsed, added_rows, field, is_prose, text
from outcome_bench.suites.git.languages import language_of

_CHANGELOG = re.compile(r"(?i)(^|/)(changes|changelog|history|news|release.?notes)\b|\.changeset/")
_HEADING = re.compile(r"(?i)\W*$|#|(version |v)?\d+\.\d+|unreleased|released |\.\. ")
_BULLET = re.compile(r"\s*[-*+]\s+")
_LINKS = re.compile(
    r"(?im)^(closes?|fix(es)?|refs?|resolves?|see|pr-url)\b:? *(\S*#\d+|https?://\S+|[ ,]|and)+\W*$"
    r"|^Merge (pull request #\d+ from|branch) .*"
    r"| ?\(\[?#\d+(\]\(\S*\))?\)|(?<=[.`)]) ?( by )?([:{](issue|pr)[:}]`[^`]*`[ ,]*)+"
)
_TRACKED = re.compile(r"[:{](?:issue|pr)[:}]`#?([^`]*)`")
_ROLE = re.compile(r"[:{](?:py:)?[a-z]+[:}]`~?([^`]*)`")


def message(parsed: Parsed) -> str:
    return prose.without_boilerplate(_LINKS.sub("", parsed.candidate.message))


def changelog(parsed: Parsed) -> str:
    """Each entry that it wrote in, whole. One that it only moved or wrapped anew is not its own."""
    found = []
    for change in changes(parsed.candidate.patch):
        if _CHANGELOG.search(change.path) and not language_of(change.path):
            old = {entry for entry, _ in _entries(parsed.before.text(change.path))}
            added = set(added_rows(change))
            found += [
                entry
                for entry, rows in _entries(parsed.after.text(change.path))
                if entry not in old and not added.isdisjoint(rows)
            ]
    return "\n".join(found)


def _entries(log: str) -> Iterator[tuple[str, list[int]]]:
    lines, entries, is_open = log.split("\n"), list[list[int]](), False
    for row, line in enumerate(lines):
        goes_on = is_open and line[:1].isspace() and line.strip()
        if not goes_on and _HEADING.match(line.strip()):
            is_open = False
        elif is_open and not _BULLET.match(line):
            entries[-1].append(row)
        else:
            entries.append([row])
            is_open = True
    for rows in entries:
        entry = " ".join(lines[row].strip() for row in rows)
        entry = _TRACKED.sub(
            r"#\1",
            _LINKS.sub("", entry[bullet.end() :] if (bullet := _BULLET.match(entry)) else entry),
        )
        yield _ROLE.sub(r"`\1`", entry).replace("``", "`").strip(), rows


def summary(edit: Edit, name: str) -> str:
    """The first sentence of what the commit wrote to document a definition."""
    for node in edit.written:
        if text(field(node, "name") or field(field(node, "left"), "property")) == name:
            lines = (line for each in _documentation(node) for line in text(each).split("\n"))
            bare = (
                re.sub(r"""^\s*(r?["']{3}|/\*+|//+|\*(?!/))|["']{3}|\*/""", "", n) for n in lines
            )
            if said := prose.sentences(_ROLE.sub(r"`\1`", "\n".join(bare)).replace("``", "`")):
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
