"""Which files of a repository were committed for a coding agent: its agent files."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import PurePosixPath

from outcome_bench.base.record import digest
from outcome_bench.corpus.agent_files.imports import beside, imported, meant
from outcome_bench.corpus.agent_files.instruction_file import is_prose
from outcome_bench.corpus.agent_files.instructions import MOST_LINKS, link_target, text_of
from outcome_bench.corpus.code.languages import language_of
from outcome_bench.corpus.history.hiding import LINK, Hidden, Version, every_version
from outcome_bench.corpus.history.repository import Repository

_VERSION = 4
"""Of the rules in this file, since what they find is cached."""

_FOLDERS = """.agent .agents .aiassistant .amazonq .amp .augment .claude .claude-mem .claude-plugin
    .cline .clinerules .codebuddy .codeium .codex .codex-plugin .continue .copilot .crush .cursor
    .cursor-plugin .devin .factory .gemini .goose .iflow .junie .kilo .kilocode .kimi .kiro .opencode
    .openhands .pi .qoder .qodo .qwen .roo .ruler .rulesync .serena .specify .specstory .tabnine
    .taskmaster .trae .vibe .warp .windsurf .zencoder
    .github/agents .github/chatmodes .github/copilot .github/instructions .github/prompts
    .github/skills"""
_FILES = """AGENT.md AGENTS.md AGENTS.local.md AGENTS.override.md CLAUDE.md CLAUDE.local.md
    CODEBUDDY.md CONTEXT.md CRUSH.md GEMINI.md IFLOW.md MEMORY.md QWEN.md SKILL.md WARP.md replit.md
    .aiexclude .aiignore .augment-guidelines .claude.json .claudeignore .clineignore .codeiumignore
    .continuerc.json .continuerules .crush.json .cursorignore .cursorindexingignore .cursorrules
    .geminiignore .goosehints .kilocodemodes .kilocoderules .mcp.json .opencode.json .rooignore
    .roomodes .roorules .rules .windsurfrules crush.json opencode.json opencode.jsonc
    .github/copilot-instructions.md .github/git-commit-instructions.md .github/mcp.json
    .github/workflows/copilot-setup-steps.yml .idx/airules.md .vs/mcp.json .vscode/mcp.json"""


def _any_of(names: str) -> str:
    return "|".join(map(re.escape, names.split()))


_KNOWN = re.compile(
    rf"(?P<project>(?:.*?/)??)(?:(?P<folder>(?i:{_any_of(_FOLDERS)}))(?:/.*)?"
    rf"|(?P<file>{_any_of(_FILES)})"
    r"|(?P<aider>\.aider).*|(?P<roo>\.roorules)-[^/]*"
    r"|(?P<hooks>\.github/hooks/)[^/]*\.json|(?P<bank>memory-bank/).*\.md)"
    # As a disk that ignores letter case finds them. Further down, agents.md is a page of a manual.
    r"|(?P<any_case>(?i:(?:AGENTS|CLAUDE|GEMINI)\.md))",
    re.S,
)
_SETTINGS = re.compile(
    r"(.*/)?([^/]*(settings|config|conf\.|hooks|mcp|opencode|crush)[^/]*|hooks/[^/]*)"
    r"(json|jsonc|toml|yml|yaml)",
    re.S,
)
_OF_THE_PROJECT = re.compile(
    r"(readme|changelog|changes|history|news|contributing|licen[cs]e|copying|notice|authors|version"
    r"|.*requirements.*|constraints.*|cmakelists)([.-].*)?",
    re.I | re.S,
)
"""The names of documents that are there for people and for the build, whoever else reads them."""
_SCRIPT_OR_STORE = re.compile(
    r".*\.(sh|bash|zsh|fish|ps1)"
    r"|(.*/)?(bin|hooks|mcp|scripts|tools)/.*\.(py|[cm]?js|ts|rb|pl)"
    r"|.*(hook|mcp|memor|knowledge|session)[^/]*\.(py|[cm]?js|ts|rb|pl|jsonl?|db|sqlite3?)",
    re.I | re.S,
)
"""Unlike the sources and settings that a project's tools find without being told their names."""
_SKILL = re.compile(r"(?P<folder>(.*/)?skills/[^/]+)/SKILL\.md", re.S)
_PERMISSION_OR_VARIABLE = re.compile(r'"[A-Z]\w+\([^\n]*?\)"|\$\{?\w+\}?')
_NAME = re.compile(r"""(?=["']([^"'\n]+)["'])|([\w.+@/-]+)""")
_GLOBS = re.compile(r'"instructions"\s*:\s*\[(.*?)\]', re.S)


def known_as(path: str) -> str | None:
    """The name by which an agent would find this path, such as `.claude/`, if any would."""
    if not (found := _KNOWN.fullmatch(path)):
        return None
    is_inside = found["folder"] and found.end("folder") < len(path)
    return found[found.lastgroup or 0] + ("/" if is_inside else "")


def is_guidance(path: str) -> bool:
    """Whether a file that an agent file names becomes one itself."""
    return is_prose(path) and not _is_the_projects(path)


def in_history(
    repository: Repository, given: Sequence[str] = (), given_blobs: Sequence[str] = ()
) -> Hidden:
    """`given` are the places of the user's own files and folders, and then their contents."""

    def search(_: str) -> dict[str, list[Version]]:
        ever = every_version(repository)
        paths = _Search(repository, ever).paths(given, given_blobs)
        return {path: sorted(ever[path]) for path in paths}

    name = digest(_VERSION, *repository.tips, *given, *given_blobs)
    found = repository.notes.of("agent files", [name], search)[name]
    return Hidden({path: {Version(*each) for each in found[path]} for path in found})


def is_work_on(agent_files: Hidden, changed: Sequence[str]) -> bool:
    """Whether a change to these paths is one to code among those files, or to nothing else."""
    inside = [path for path in changed if path in agent_files.versions]
    return any(map(language_of, inside)) or 0 < len(inside) == len(changed)


class _Search:
    """Through all that each path of a history has ever been."""

    def __init__(self, repository: Repository, ever: Mapping[str, set[Version]]) -> None:
        self._repository, self._ever = repository, ever

    def paths(self, given: Sequence[str], given_blobs: Iterable[str]) -> set[str]:
        places = tuple(f"{place}/" for place in given)
        found = {path for path in self._ever if known_as(path) or f"{path}/".startswith(places)}
        lists = {path for path in given if path.endswith((".json", ".jsonc"))}
        # Each goes with the path under which an agent opens it, which differs behind a link.
        queue = [(p, p, p in lists or bool(_SETTINGS.fullmatch(p))) for p in sorted(found)]
        seen = set(queue)
        for entry in queue:
            for further in set(self._further(*entry, found)) - seen:
                found.add(further[0])
                seen.add(further)
                queue.append(further)
        return found | self._copies(found, given_blobs)

    def _further(
        self, path: str, opened_as: str, is_run: bool, found: set[str]
    ) -> Iterator[tuple[str, str, bool]]:
        """`is_run` says that it is a file of settings, or a script that one of those starts."""
        if skill := _SKILL.fullmatch(path):
            yield from ((each, each, False) for each in self._within(skill["folder"], found))
        for version in self._ever[path]:
            if version.mode == LINK:
                for target, rest in self._behind(path, version, found):
                    name = opened_as + rest if rest.count("/") and opened_as == path else opened_as
                    yield target, name, is_run or bool(_SETTINGS.fullmatch(name))
            elif is_run:
                for named in self._named(opened_as, text_of(self._repository, version.blob)):
                    if is_guidance(named):
                        yield named, named, False
                    elif known_as(named) or self._serves_only(found, named):
                        yield named, opened_as, not is_prose(named)
            elif is_prose(path) or not PurePosixPath(path).suffix:
                text = text_of(self._repository, version.blob)
                for written in (*imported(text), *(way for ways in meant(text) for way in ways)):
                    wanted = {beside(at, written) for at in (path, *_starts(opened_as))}
                    for named in (way for each in wanted for way in self._ways(each)):
                        if named in self._ever and is_guidance(named):
                            yield named, named, False

    def _behind(self, path: str, link: Version, found: set[str]) -> Iterator[tuple[str, str]]:
        """What a link leads to, and for each file of a folder its path from there."""
        for target in self._ways(link_target(self._repository, path, link)):
            if not path.startswith(f"{target}/"):
                yield from (
                    (each, each.removeprefix(target)) for each in self._within(target, found)
                )

    def _ways(self, path: str) -> list[str]:
        """Itself, and where it is if a folder on its way is a link."""
        ways = [path]
        for way in islice(ways, MOST_LINKS):
            for folder in map(str, PurePosixPath(way).parents):
                links = (each for each in self._ever.get(folder, ()) if each.mode == LINK)
                targets = (link_target(self._repository, folder, link) for link in links)
                ways += sorted(os.path.normpath(to + way.removeprefix(folder)) for to in targets)
        return ways

    def _within(self, place: str, found: set[str]) -> Iterator[str]:
        """A file, or those of a folder, but for what the project itself needs."""
        for path in self._ever:
            if f"{path}/".startswith(f"{place}/") and (
                not _is_the_projects(path) or self._serves_only(found, path)
            ):
                yield path

    def _named(self, settings: str, text: str) -> Iterator[str]:
        words = {
            quoted or bare for quoted, bare in _NAME.findall(_PERMISSION_OR_VARIABLE.sub("", text))
        }
        paths = {beside(at, word.lstrip("/")) for word in words for at in _starts(settings)}
        globs = [
            beside(settings, glob.replace("**/", "*"))
            for listed in _GLOBS.findall(text)
            for glob in re.findall(r'"(.*?)"', listed)
        ]
        for path in self._ever:
            # A bare name may be one that the agent is told to look for in every folder.
            is_sought = path.rpartition("/")[2] in words and is_prose(path)
            if path in paths or is_sought or any(fnmatchcase(path, glob) for glob in globs):
                yield path

    def _serves_only(self, found: set[str], path: str) -> bool:
        """A hook may also start a script that the project itself uses, such as its test runner."""
        if not _SCRIPT_OR_STORE.fullmatch(path):
            return False
        file, tip = PurePosixPath(path), self._repository.tips[0]
        users = set(self._repository.files_with(tip, file.name))
        if language_of(path):  # An import leaves the ending out.
            users.update(filter(language_of, self._repository.files_with(tip, file.stem)))
        return all(user == path or user in found for user in users)

    def _copies(self, paths: set[str], given_blobs: Iterable[str]) -> set[str]:
        """Only of text for a model: many a file is a copy of empty settings, or of a licence."""
        told = (path for path in paths if is_guidance(path) or path.endswith("rules"))
        blobs = {v.blob for path in told for v in self._ever[path] if v.mode != LINK}
        blobs = {blob for blob in blobs if text_of(self._repository, blob).strip()}
        blobs.update(given_blobs)
        return {
            path
            for path, versions in self._ever.items()
            if any(version.blob in blobs for version in versions) and not _is_the_projects(path)
        }


def _is_the_projects(path: str) -> bool:
    return bool(language_of(path) or _OF_THE_PROJECT.fullmatch(path.rpartition("/")[2]))


def _starts(path: str) -> tuple[str, str]:
    """A path in this file starts beside it, or at the top of the project that it is for."""
    found = _KNOWN.fullmatch(path)
    return path, os.path.join((found and found["project"]) or "", "_")  # noqa: PTH118
