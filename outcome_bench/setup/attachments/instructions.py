"""An instruction file such as CLAUDE.md: the user's own, or the repository's at each checkpoint."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from outcome_bench.agents.external.program import ProjectFile
from outcome_bench.base.catalog import with_home
from outcome_bench.base.files import write_atomically
from outcome_bench.base.record import Record, digest, validated
from outcome_bench.base.text import count
from outcome_bench.corpus.agent_files.imports import FRONT_MATTER
from outcome_bench.corpus.agent_files.instruction_file import (
    InstructionFile,
    is_markdown,
    read_instruction_file,
)
from outcome_bench.corpus.agent_files.instructions import Hindsight
from outcome_bench.corpus.agent_files.outline import Outline
from outcome_bench.errors import InputError
from outcome_bench.records.ablation import Ablation, Numbers, SectionSpec
from outcome_bench.setup.agent import AgentSpec
from outcome_bench.setup.attachments.divisible import Divisible, tokens_in
from outcome_bench.setup.attachments.protocol import Placed, Site

log = logging.getLogger(__name__)


class _Settings(Record):
    instructions: str
    """The path of the file, from the arm file's folder."""
    in_place_of: str | None = None
    """The path of the file that it is a draft of. Its imports start there."""


class Instructions(Divisible):
    kind: ClassVar[str] = "instructions"
    spelling: ClassVar[str] = "a .md file"

    file: InstructionFile | None = None
    """As it was when the arm was loaded. None is the repository's own."""

    @classmethod
    def recognises(cls, spelling: str, folder: Path) -> bool:
        return is_markdown(spelling)

    @classmethod
    def load(cls, spelling: str, folder: Path) -> Self:
        path = folder / with_home(spelling)
        return cls(name=re.sub(r"^\W|[^\w.+ -]", "_", path.name), file=read_instruction_file(path))

    @classmethod
    def from_arm_file(cls, table: dict[str, Any], name: str, path: Path, here: Path) -> Self | None:
        is_the_repositorys = table.get("builtin") == cls.kind
        if not (is_the_repositorys or cls.kind in table):
            return None
        if others := table.keys() - (_Settings.model_fields if cls.kind in table else {"builtin"}):
            raise InputError(f"{path}: {min(others)} cannot go with instructions. Leave one out.")
        if is_the_repositorys:
            return cls(name=name)
        given = validated(_Settings, table, path)
        paths = (path.parent / with_home(p) for p in (given.instructions, given.in_place_of) if p)
        return cls(name=name, file=read_instruction_file(*paths))

    @property
    def sha256(self) -> str:
        return digest({"builtin": self.kind})

    @property
    def description(self) -> str:
        if not self.file:
            return "the repository's own instruction file, as it stood at each checkpoint"
        imports = f", with {count(len(self.file.imports), 'import')}" if self.file.imports else ""
        return f"an instruction file of {len(self.file.text):,} characters{imports}"

    @property
    def files(self) -> Sequence[InstructionFile]:
        return (self.file,) if self.file else ()

    def place(self, site: Site) -> Placed:
        if not (file := self._found(site)):
            return Placed(is_absent=True)
        placed = Placed(instructions=file.text)
        if way := site.agent.project_file:
            files, loaded, _ = in_the_project(file, way, site)
            placed = Placed(files={**files}, instructions=loaded)
        # A file that the repository had at the checkpoint is the past, and may hold what it likes.
        if not self.file or _hindsight(file, site).is_of_its_time:
            return placed
        own = (text for path, text in file.files.items() if path not in file.committed)
        return placed.replace(undated="\n".join(own))

    def review(self, sites: Sequence[Site]) -> Iterator[str]:
        found = [(file, site) for site in sites if (file := self._found(site))]
        if not found:
            raise InputError(
                f"The arm {self.name} found no CLAUDE.md or AGENTS.md at any checkpoint. Commit "
                "one and give a --rev that has it, or name a file, as in --arms CLAUDE.md,none."
            )
        if left_out := {name for file, _ in found for name in file.left_out}:
            log.warning("%s does not import %s.", self.name, ", ".join(sorted(left_out)))
            yield (
                f"{self.name} names {count(len(left_out), 'file')} with @ and does not import "
                f"{'it' if len(left_out) == 1 else 'them'}. The file must be in its project, and "
                "the path must have a space on each side and none within."
            )
        if way := sites[0].agent.project_file:
            yield from self._unread(found, way, sites[0].agent.name)
        if self.file:
            if self.file.imports:
                log.info("%s imports %s.", self.name, ", ".join(self.file.imports))
            yield self._age([_hindsight(file, site) for file, site in found])

    def divided(self, agent: AgentSpec) -> Ablation:
        file, way, outline = self._own, agent.project_file, self._outline
        if len(outline.names) < 2:
            imported = f", or ablate {file.imports[0]}, which it imports" if file.imports else ""
            raise InputError(
                f"{self.name} is all one section, so --ablate has nothing to tell apart. Give it "
                f"headings{imported}. To measure it whole, give --arms {self.name},none."
            )
        loads_imports = not way or way.imports or way.file in file.imports

        def loaded(numbers: Sequence[int]) -> str:
            text = outline.only(numbers)
            return file.rewritten(text).text if loads_imports else text

        numbers = range(1, len(outline.names) + 1)
        if way and way.max_bytes and len(loaded(numbers).encode()) > way.max_bytes:
            raise InputError(
                f"{agent.name} loads only the first {way.max_bytes:,} bytes of {self.name}, so "
                "--ablate cannot test the sections after those. Shorten it first."
            )
        shared = tokens_in(loaded(()))
        sections = (
            SectionSpec(name=name, tokens=tokens_in(loaded([number])) - shared)
            for number, name in enumerate(outline.names, 1)
        )
        noun = "item" if outline.is_a_list else "section"
        return Ablation(subject=self.name, noun=noun, sections=sections, shared_tokens=shared)

    def only(self, numbers: Numbers, agent: AgentSpec) -> Self:
        return self.replace(file=self._own.rewritten(self._outline.only(numbers)))

    def path_under(self, folder: Path) -> Path:
        return folder / Path(self._own.path).name

    def arm_under(self, folder: Path) -> Path:
        """Its imports keep their spelling, so an arm file must say where they start."""
        path = self.path_under(folder)
        return (
            folder / "arm.toml" if len(self._own.files) > 1 or not is_markdown(path.name) else path
        )

    def save(self, folder: Path) -> None:
        file, path = self._own, self.path_under(folder)
        write_atomically(path, file.files[file.path])
        if (arm := self.arm_under(folder)) != path:
            settings = _Settings(
                instructions=path.name, in_place_of=str(Path(file.root, file.path))
            )
            lines = (f"{key} = {json.dumps(text, ensure_ascii=False)}\n" for key, text in settings)
            write_atomically(arm, "".join(lines))

    @property
    def _own(self) -> InstructionFile:
        assert self.file, "Only a file that was named is ablated."
        return self.file

    @property
    def _outline(self) -> Outline:
        return Outline.of(self._own.files[self._own.path])

    def _found(self, site: Site) -> InstructionFile | None:
        committed, way = site.agent_files, site.agent.project_file
        if self.file:
            return committed.as_found(self.file, site.task) if committed else self.file
        if not committed:
            raise InputError(
                f"The {site.suite} suite has no repository for the arm {self.name} to read. "
                "Name a file instead, as in --arms CLAUDE.md,none."
            )
        return committed.instruction_file(site.task, way.file if way else None)

    def _unread(
        self, found: Sequence[tuple[InstructionFile, Site]], way: ProjectFile, agent: str
    ) -> Iterator[str]:
        if unread := max(in_the_project(file, way, site).unread_bytes for file, site in found):
            shared = " together with the files before it" if way.file in found[0][1].added else ""
            yield (
                f"As in any project, {agent} loads only the first {way.max_bytes:,} bytes of "
                f"{self.name}{shared}, and not the other {unread:,}."
            )
        if not way.imports and any(f.imports and way.file not in f.imports for f, _ in found):
            yield f"As in any project, {agent} does not load what {self.name} imports, but can open it."

    def _age(self, hindsight: Sequence[Hindsight]) -> str:
        if not (exposed := [each for each in hindsight if not each.is_of_its_time]):
            return (
                f"{self.name} is exactly what the repository had at each checkpoint, so it cannot "
                "know the future."
            )
        later = {commit for each in exposed for commit in each.later}
        return (
            f"{self.name} may have been written after the checkpoint of {len(exposed)} of "
            f"{count(len(hindsight), 'task')}, and names {count(len(later), 'commit')} from outside "
            "their past. It was searched for each task's answer, but a hint in other words cannot "
            "be seen."
        )


def _hindsight(file: InstructionFile, site: Site) -> Hindsight:
    return site.agent_files.hindsight(file.text, site.task) if site.agent_files else Hindsight()


class _InTheProject(NamedTuple):
    files: dict[str, str]
    loaded: str
    """What the program's own rules make it load."""
    unread_bytes: int
    """Of the instruction file itself, past the point where the program stops."""


def in_the_project(file: InstructionFile, way: ProjectFile, site: Site) -> _InTheProject:
    """What it imports keeps its own path, unless the workspace has that file already."""
    others = [path for path in file.files if path != file.path and not site.has(path)]
    files = {path: file.moved(path, path) for path in others}
    # A CLAUDE.md that imports AGENTS.md has to share that name with it.
    is_merged = way.file in file.imports and way.file != file.path
    own = file.text if is_merged else file.moved(file.path, way.file)
    before = f"{site.added[way.file]}\n\n" if way.file in site.added else ""
    files[way.file] = before + own
    read = files[way.file].encode()[len(before.encode()) : way.max_bytes]
    texts = [read.decode(errors="ignore")]
    if way.imports and not is_merged:
        texts += [FRONT_MATTER.sub("", files.get(path, file.files[path])) for path in file.imports]
    return _InTheProject(files, "\n".join(texts), len(own.encode()) - len(read))
