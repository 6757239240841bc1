"""What release 0.2 hid, so that a run which it began goes on with the same workspaces."""

import logging
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from outcome_bench.base.text import count
from outcome_bench.corpus.agent_files import first_imports
from outcome_bench.corpus.agent_files.instruction_file import InstructionFile, is_markdown
from outcome_bench.corpus.agent_files.instructions import link_target, text_of
from outcome_bench.corpus.agent_files.withheld import Withheld
from outcome_bench.corpus.history.hiding import LINK, Hidden, Version, every_version
from outcome_bench.corpus.sources import Sources

log = logging.getLogger(__name__)

_LOADED = re.compile(
    r"(.*/)?(CLAUDE(\.local)?\.md|AGENTS(\.override)?\.md|\.claude/rules/.*\.md)"
    r"|(?i:(\.claude/)?CLAUDE\.md|AGENTS\.md)",
    re.S,
)


class FirstWithheld(Withheld):
    """Instruction files alone."""

    with_imports = staticmethod(first_imports.with_imports)
    is_guidance = staticmethod(is_markdown)

    @cached_property
    def files(self) -> Hidden:
        ever = every_version(self._repository)
        given = self.given_paths
        paths = [path for path in ever if _LOADED.fullmatch(path) or path in given]
        for path in paths:
            named = {each for version in ever[path] for each in self._named(path, version)}
            paths += [each for each in named if each in ever and each not in paths]
        blobs = {version.blob for path in paths for version in ever[path]}
        blobs = {blob for blob in blobs if text_of(self._repository, blob).strip()}
        blobs.update(self._given_blobs())
        paths += [p for p, versions in ever.items() if any(v.blob in blobs for v in versions)]
        return Hidden({path: ever[path] for path in paths if not self.sources.language(path)})

    @property
    def paths(self) -> Collection[str]:
        return ()

    def as_found(self, file: InstructionFile, commit: str) -> InstructionFile:
        return file

    def _common_lines(self) -> Iterable[str]:
        return ()

    def _named(self, path: str, version: Version) -> Iterable[str]:
        if version.mode == LINK:
            return [link_target(self._repository, path, version)]
        text = text_of(self._repository, version.blob)
        return filter(is_markdown, first_imports.imported_by(path, text))


class _NothingWithheld(Withheld):
    @cached_property
    def files(self) -> Hidden:
        return Hidden({})


def as_first_withheld(
    sources: Sources, given: Sequence[InstructionFile], *, is_measured: bool
) -> Withheld:
    """Nothing, unless an instruction file `is_measured`."""
    withheld = FirstWithheld(sources, given) if is_measured else _NothingWithheld(sources)
    if seen := Withheld(sources).files.versions.keys() - withheld.files.versions.keys():
        log.warning(
            "An earlier release began this run, so every arm can still see %s that %s has for "
            "coding agents, such as %s. For a control without them, give a new --out.",
            *(count(len(seen), "file"), sources.corpus.name, min(seen)),
        )
    return withheld
