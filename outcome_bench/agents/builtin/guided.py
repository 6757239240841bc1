"""Read-only tools that compile to fixed git arguments.

The model's text is only ever data. It follows `-e`, `-G`, `--grep=`, `--` or `COMMIT:`, so it cannot
be an option; and files are read from git's objects, so no path or link leads out of the workspace.
"""

import re
from typing import Any

from outcome_bench.agents.builtin.shell import shown
from outcome_bench.agents.toolbox import Action
from outcome_bench.base.text import count, shorten, whole
from outcome_bench.corpus.history.git import NEUTRAL
from outcome_bench.corpus.history.patch import changes
from outcome_bench.records import HASH, Limits, Tool, ToolResult
from outcome_bench.sandbox.protocol import Output, Sandbox

MAX_BYTES = 32 << 20
_LINE_WIDTH = 140
# Days are in UTC, as a memory gives them, and not in the committer's zone.
_DAY, _ENV = "--date=short-local", NEUTRAL | {"TZ": "UTC0"}
_TEXT = {"type": "string", "minLength": 1, "maxLength": 500}
_PATH = {"path": {**_TEXT, "description": "Only this file or folder."}}
_SKIP = {"type": "integer", "minimum": 0, "description": "Leave out this many of the oldest."}

SEARCH_HISTORY = Tool.taking(
    "search_history",
    "List the commits that added or removed a name or an exact text, oldest first.",
    {"name": _TEXT},
    _PATH | {"skip": _SKIP},
)
SEARCH_MESSAGES = Tool.taking(
    "search_messages",
    "List the commits whose message has all of these words, in any letter case, oldest first.",
    {"words": _TEXT},
    {"skip": _SKIP},
)
SHOW_COMMIT = Tool.taking(
    "show_commit", "Show a commit's message and diff.", {"commit": HASH}, _PATH
)
SEARCH_CODE = Tool.taking(
    "search_code",
    "Find an exact text in today's files. It shows no commits.",
    {"text": _TEXT},
    _PATH,
)
READ_FILE = Tool.taking(
    "read_file",
    "Read a file.",
    {"path": _TEXT},
    {
        "line": {"type": "integer", "minimum": 1, "description": "Start at this line."},
        "commit": {**HASH, "description": "Read it as it was at this commit."},
    },
)


def guided_tools(
    sandbox: Sandbox, limits: Limits, *, by_words: bool = False, has_history: bool = True
) -> list[Action]:
    """A question in a person's words has no name to look for, so it can search messages too."""
    tools = _Guided(sandbox, limits)
    search_messages = tools.search_messages if has_history else _no_history
    messages = [Action(SEARCH_MESSAGES, search_messages)] if by_words else []
    return [
        Action(SEARCH_HISTORY, tools.search_history if has_history else _no_history),
        *messages,
        Action(SHOW_COMMIT, tools.show_commit),
        Action(SEARCH_CODE, tools.search_code),
        Action(READ_FILE, tools.read_file),
    ]


def _no_history(arguments: dict[str, Any]) -> ToolResult:
    """git would answer, and wrongly: that the one commit added all there is, and nothing else ever was."""
    return ToolResult(text="This checkout has no history to search.")


class _Guided:
    def __init__(self, sandbox: Sandbox, limits: Limits) -> None:
        self._sandbox, self._limits = sandbox, limits

    def _git(self, *args: str) -> Output:
        settings = "-c", "core.quotePath=false", "-c", "core.abbrev=7"
        command = ["git", "--git-dir=.git", *settings, *args]
        command = [word.replace("\0", "") for word in command]
        return self._sandbox.run(command, _ENV, self._limits.command_seconds, MAX_BYTES)

    def search_history(self, arguments: dict[str, Any]) -> ToolResult:
        text = arguments["name"].strip("` \n") or arguments["name"]
        literal = re.sub(r"[][.*+?(){}|^$\\]", r"\\\g<0>", text)
        output = self._git(
            *("log", "--topo-order", "--full-history", "--no-merges", "--no-renames", "-p", "-U0"),
            *("--format=%x00%h (%cd) %s", _DAY, f"-G{literal}", "HEAD", "--", *_paths(arguments)),
        )
        if output.status and not (output.overflowed or output.timed_out):
            return shown(output, self._limits)
        commits = f"\n{output.text}".split("\n\0")[:0:-1]
        room = self._limits.output_characters
        entries = _entries(commits, whole(text), room) or _entries(
            commits, re.compile(re.escape(text)), room
        )
        listing, cut = _listing(entries, int(arguments.get("skip", 0)), room)
        if output.status:
            listing += "\n[cut: the search was stopped before it reached the oldest commits]"
        return ToolResult(text=listing, cut=cut or bool(output.status))

    def search_messages(self, arguments: dict[str, Any]) -> ToolResult:
        each_word = [f"--grep={word}" for word in arguments["words"].split()]
        output = self._git(
            *("log", "--topo-order", "--reverse", "--format=commit %h (%cd) %s", _DAY),
            *("--all-match", "-i", "-F", *each_word, "HEAD", "--"),
        )
        if output.status:
            return shown(output, self._limits)
        if not (entries := [shorten(line, _LINE_WIDTH) for line in output.text.split("\n")[:-1]]):
            return ToolResult(text="No message has all of these words.")
        text, cut = _listing(entries, int(arguments.get("skip", 0)), self._limits.output_characters)
        return ToolResult(text=text, cut=cut)

    def show_commit(self, arguments: dict[str, Any]) -> ToolResult:
        commit = f"{arguments['commit']}^{{commit}}"
        output = self._git(
            "show", "--format=commit %h (%cd)%n%B", _DAY, "-U1", commit, "--", *_paths(arguments)
        )
        if output.status and not (output.overflowed or output.timed_out):
            return ToolResult(text="No such commit or path.", error=True)
        text = re.sub(
            r"^(index \w+\.\..*|--- (a/|/dev).*|\+\+\+ (b/|/dev).*)\n", "", output.text, flags=re.M
        )
        return shown(output._replace(text=text), self._limits)

    def search_code(self, arguments: dict[str, Any]) -> ToolResult:
        output = self._git(
            "grep", "-nIF", "-e", arguments["text"], "HEAD", "--", *_paths(arguments)
        )
        if output.status == 1 and not output.text:
            return ToolResult(text="No file has this text.")
        return shown(output._replace(text=re.sub("(?m)^HEAD:", "", output.text)), self._limits)

    def read_file(self, arguments: dict[str, Any]) -> ToolResult:
        output = self._git(
            "cat-file", "blob", f"{arguments.get('commit', 'HEAD')}:{arguments['path']}"
        )
        if output.status and not (output.overflowed or output.timed_out):
            return ToolResult(text="No such file.", error=True)
        lines = enumerate(output.text.removesuffix("\n").split("\n"), 1)
        text = "\n".join(f"{n}: {line}" for n, line in lines if n >= arguments.get("line", 1))
        return shown(output._replace(text=text), self._limits)


def _paths(arguments: dict[str, Any]) -> list[str]:
    return [arguments["path"]] if "path" in arguments else []


def _entries(commits: list[str], pattern: re.Pattern[str], room: int) -> list[str]:
    """Each commit that has a matching line: its heading, and as many lines as `room` suggests."""
    most = min(8, max(2, room // 1000))
    entries = []
    for commit in commits:
        heading, _, patch = commit.partition("\n")
        lines = [
            f"  {verb} {change.path}: {shorten(line.strip(), _LINE_WIDTH)}"
            for change in changes(patch)
            for verb, marked in (("removed from", change.removed), ("added to", change.added))
            if pattern.search(marked)
            for line in marked.split("\n")
            if pattern.search(line)
        ]
        if lines:
            more = [f"  [{len(lines) - most} more]"] if len(lines) > most else []
            entries.append("\n".join([f"commit {shorten(heading, 100)}", *lines[:most], *more]))
    return entries


def _listing(entries: list[str], skip: int, room: int) -> tuple[str, bool]:
    """When not all fit, the middle goes: questions are mostly about the first or the last."""
    if not entries:
        return "No commit added or removed this text.", False
    heading = f"{count(len(entries), 'commit')}, oldest first:"
    rest, kept = entries[skip:], 0
    room -= len(heading) + 80
    for kept in range(len(rest) + 1):
        following = (
            rest[kept // 2 if kept % 2 == 0 else -(kept // 2) - 1] if kept < len(rest) else ""
        )
        room -= len(following) + 1
        if room < 0:
            break
    kept = max(kept, min(2, len(rest)))
    old, new = rest[: (kept + 1) // 2], rest[len(rest) - kept // 2 :]
    gap = [f"[cut: {count(len(rest) - kept, 'commit')}; skip={skip + len(old)} shows the next]"]
    return "\n".join([heading, *old, *(gap if kept < len(rest) else []), *new]), kept < len(rest)
