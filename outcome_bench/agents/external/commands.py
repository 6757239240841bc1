"""The built-in agent's tools as shell commands, so that a script can work through any agent."""

import re
import shlex
from collections.abc import Callable, Generator

from outcome_bench.agents.builtin import guided, trace
from outcome_bench.agents.external.prompt import TRACE

Commands = Generator[str, str, str]
"""Yields commands, is sent what the agent made of their output, and returns the tool's result."""

BEGIN, _END = "BEGIN-OUTPUT", "END-OUTPUT"
_PAGE_BYTES = 6000  # Agents cut a longer result, each in its own way.
_GIT = "git -c core.quotePath=false -c core.abbrev=7"
_DAY = "--date=short-local"


def output_of(command: str, pages: int = 1) -> Commands:
    """Between two marks, since each agent wraps a result in words of its own."""
    lines: list[str] = []
    for _ in range(pages):
        shown = yield (
            f"echo {BEGIN}; {{ {command}; echo; echo {_END}; }} 2>&1 | cut -c -1000 "
            f"| tail -n +{len(lines) + 1} | head -c {_PAGE_BYTES}"
        )
        page, ended, _ = shown.rpartition(f"{BEGIN}\n")[2].partition(_END)
        lines += page.split("\n")[:-1]
        if ended:
            return "\n".join(lines).rstrip("\n")
    return "\n".join([*lines, "[cut: more lines]"])


def _search_history(name: str, skip: int = 0) -> Commands:
    literal = re.sub(r"[][.*+?(){}|^$\\]", r"\\\g<0>", name.strip("` \n") or name)
    word = re.sub(r"\A(?=\w)|(?<=\w)\Z", r"\\b", literal)
    log = yield from output_of(
        f"{_GIT} log --reverse --topo-order --full-history --no-merges --no-renames -p -U0 {_DAY} "
        f"--format='commit %h (%cd) %s' -G{shlex.quote(literal)} "
        f"| grep -aE {shlex.quote(f'^(commit|diff --git) |^[-+].*{word}')}",
        pages=6,
    )
    entries = []
    for commit in re.split(r"(?m)^(?=commit )", log):
        heading, *files = re.split(r"(?m)^diff --git a/.* b/", commit)
        changed = [
            f"  {'added to' if line[0] == '+' else 'removed from'} {path}: {line[1:].strip()}\n"
            for path, *lines in (file.split("\n") for file in files)
            for line in lines
            if re.match(r"(?!\+\+\+ |--- )[-+]", line)
        ]
        entries += [heading + "".join(changed)] if changed else []
    return "".join(entries[skip:])


def _show_commit(commit: str) -> Commands:
    return output_of(
        f"{_GIT} show --format='commit %h (%cd)%n%B' {_DAY} -U1 {shlex.quote(commit)} --"
    )


def _search_code(text: str, path: str = ".") -> Commands:
    return output_of(f"{_GIT} grep -nIF -e {shlex.quote(text)} -- {shlex.quote(path)}", pages=2)


def _read_file(path: str, line: int = 1, commit: str = "HEAD") -> Commands:
    numbered = f"""awk 'NR >= {line:d} {{ print NR ": " $0 }}'"""
    return output_of(f"git cat-file blob {shlex.quote(f'{commit}:{path}')} | {numbered}")


def _read_trace(entry: int, offset: int = 0) -> Commands:
    text = yield from output_of(f"cat {TRACE}/{entry:d}", pages=20)
    return text.removesuffix("[cut: more lines]")[offset:]


AS_COMMANDS: dict[str, Callable[..., Commands]] = {
    guided.SEARCH_HISTORY.name: _search_history,
    guided.SHOW_COMMIT.name: _show_commit,
    guided.SEARCH_CODE.name: _search_code,
    guided.READ_FILE.name: _read_file,
    trace.READ_TRACE.name: _read_trace,
    "shell": output_of,
}
