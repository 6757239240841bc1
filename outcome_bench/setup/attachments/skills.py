"""A folder of skills, or the folder of one. A skill is a folder that has a SKILL.md."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import Field

from outcome_bench.base.catalog import with_home
from outcome_bench.base.fields import Several
from outcome_bench.base.files import read_text
from outcome_bench.base.record import Record, digest
from outcome_bench.base.text import count
from outcome_bench.corpus.agent_files.imports import FRONT_MATTER
from outcome_bench.corpus.agent_files.on_disk import read_files, top_of
from outcome_bench.corpus.history.workspace import Content, write_file
from outcome_bench.errors import InputError
from outcome_bench.memory.system import Pattern
from outcome_bench.records.ablation import Ablation, Numbers, SectionSpec
from outcome_bench.setup.agent import AgentSpec
from outcome_bench.setup.attachments.divisible import Divisible, tokens_in
from outcome_bench.setup.attachments.protocol import Part, Placed, Seen, Site, named

SKILL = "SKILL.md"
_LEFT_BEHIND = re.compile(r"\.git|\.env(\..*)?|\.venv|__pycache__|\.DS_Store")


class Way(Record):
    """[attachments.skills] in an agent's file."""

    folders: Annotated[Several[str], Field(min_length=1)]
    """Where it looks in a project. An arm's skills go into the first."""
    listed: str
    """How its prompt lists the skill in the folder {name}."""
    unlisted: dict[str, Pattern] = {}
    """By a skill's file, what makes it leave the skill out. Of SKILL.md, the front matter counts."""
    tool: str | None = None
    """The one that loads a skill by name, if it has one."""


class Skill(Part):
    noun: ClassVar[str] = "skill"

    own_name: str
    """In its front matter. `name` is its folder's."""
    listed_as: str | None
    tool: str | None

    @classmethod
    def read(cls, folder: str, text_at: Callable[[str], str], way: Way) -> Self:
        """`text_at` gives the file at a path, or nothing."""
        found = FRONT_MATTER.match(text_at(f"{folder}/{SKILL}").replace("\r\n", "\n"))
        name, head = folder.rpartition("/")[2], found[0] if found else ""
        own = re.search(r"""^name:\s*["']?(.*?)["']?\s*$""", head, re.M)
        is_unlisted = any(
            re.search(sign, head if file == SKILL else text_at(f"{folder}/{file}"), re.M)
            for file, sign in way.unlisted.items()
        )
        listed_as = None if is_unlisted else way.listed.replace("{name}", name)
        return cls(name=name, own_name=own[1] if own else name, listed_as=listed_as, tool=way.tool)

    def missing(self, seen: Seen) -> Iterator[str]:
        if self.listed_as and not seen.requests.was_sent(self.listed_as):
            yield f"no request listed the skill {self.name}. Check the front matter of its {SKILL}"

    def uses(self, seen: Seen) -> int:
        """By the agent's tool for that, or by any that opens its file."""
        names, folder = (self.name, self.own_name), rf"/{re.escape(self.name)}(?![\w.-])"
        return sum(
            any(str(value).lstrip("/") in names for value in (call.parsed() or {}).values())
            if call.name == self.tool
            else SKILL in call.arguments and bool(re.search(folder, call.arguments))
            for call, result in seen.exchanges
            if not result.error
        )


class Skills(Divisible):
    kind: ClassVar[str] = "skills"
    spelling: ClassVar[str] = "a folder of skills"

    folder: Path
    skills: tuple[str, ...]
    contents: dict[str, Content]
    """By their paths in the agent's folder of skills."""
    contents_sha256: str

    @classmethod
    def recognises(cls, spelling: str, folder: Path) -> bool:
        return spelling.endswith("/") or os.path.isdir(folder / with_home(spelling))  # noqa: PTH112

    @classmethod
    def load(cls, spelling: str, folder: Path) -> Self:
        path = Path(os.path.abspath(folder / with_home(spelling)))  # noqa: PTH100  Links stay.
        is_one = os.path.isfile(path / SKILL)  # noqa: PTH113  It never raises.
        skills = [path] if is_one else sorted(each.parent for each in path.glob(f"*/{SKILL}"))
        if not skills:
            raise InputError(
                f"{spelling} has no {SKILL}, nor has a folder in it. Name a skill's folder, or the "
                "folder of several, such as .claude/skills."
            )
        start, allowed = path.parent if is_one else path, [top_of(path), *map(Path.resolve, skills)]
        contents = read_files(_files(path, allowed, ()), start, spelling)
        # An agent may take a byte-order mark for the lack of front matter.
        contents |= {f"{each.name}/{SKILL}": read_text(each / SKILL) for each in skills}
        return cls(
            name=named(path),
            folder=path.resolve(),
            skills=tuple(each.name for each in skills),
            contents=contents,
            contents_sha256=_sha256(contents),
        )

    @property
    def sha256(self) -> str:
        return self.contents_sha256

    @property
    def description(self) -> str:
        return count(len(self.skills), "skill")

    @property
    def own_paths(self) -> Sequence[Path]:
        return [self.folder, *((self.folder / name).resolve() for name in self.skills)]

    def taken_by(self, agent: AgentSpec) -> Self:
        if not self._listed(agent):
            raise InputError(
                f"{agent.name} would tell its model of no skill in {self.name}, so the arm would be "
                "the control. Give one a description, and nothing that limits when it is invoked."
            )
        return self

    def place(self, site: Site) -> Placed:
        if site.repository and site.repository.is_relative_to(self.folder):
            raise InputError(
                f"The folder {self.name} holds the repository as it is today, which would give "
                "the tasks away. Put the skill into a folder of its own."
            )
        way = site.agent.way_of_taking(self.kind, Way)
        return Placed(
            files={f"{way.folders[0]}/{path}": each for path, each in self.contents.items()},
            parts=self._parts(way),
            undated=site.undated(self.contents.values()),
        )

    def review(self, sites: Sequence[Site]) -> Iterator[str]:
        agent = sites[0].agent
        parts = self._parts(agent.way_of_taking(self.kind, Way))
        if unlisted := sum(not each.listed_as for each in parts):
            yield (
                f"As in any project, {agent.name} does not tell its model of "
                f"{count(unlisted, 'skill')} in {self.name}, given what their settings say."
            )
        if any(site.undated(self.contents.values()) for site in sites):
            yield (
                f"{self.name} may have been written after a checkpoint. It was searched for each "
                "task's answer, but a hint in other words cannot be seen."
            )

    def divided(self, agent: AgentSpec) -> Ablation:
        """A skill that the model is never told of cannot be tested, and stays in every trial."""

        def spec(skill: Skill) -> SectionSpec:
            text = str(self.contents[f"{skill.name}/{SKILL}"])
            body = FRONT_MATTER.sub("", text)
            return SectionSpec(
                name=skill.name,
                tokens=tokens_in(text.removesuffix(body)),
                part=skill.label,
                tokens_when_used=tokens_in(body),
            )

        if len(listed := self._listed(agent)) < 2:
            raise InputError(
                f"{agent.name} tells its model of only one skill in {self.name}, so --ablate has "
                "nothing to tell apart. Leave it out, and compare the folder with the arm none."
            )
        return Ablation(subject=self.name, noun=Skill.noun, sections=map(spec, listed))

    def only(self, numbers: Numbers, agent: AgentSpec) -> Self:
        gone = {each.name for n, each in enumerate(self._listed(agent), 1) if n not in numbers}
        skills = tuple(name for name in self.skills if name not in gone)
        contents = {p: c for p, c in self.contents.items() if p.partition("/")[0] not in gone}
        return self.replace(skills=skills, contents=contents, contents_sha256=_sha256(contents))

    def path_under(self, folder: Path) -> Path:
        return folder / self.folder.name

    def save(self, folder: Path) -> None:
        for path, content in self.contents.items():
            write_file(self.path_under(folder), path, content)

    def _listed(self, agent: AgentSpec) -> list[Skill]:
        return [each for each in self._parts(agent.way_of_taking(self.kind, Way)) if each.listed_as]

    def _parts(self, way: Way) -> tuple[Skill, ...]:
        def text_at(path: str) -> str:
            return str(self.contents.get(path, ""))

        return tuple(Skill.read(name, text_at, way) for name in self.skills)


def _sha256(contents: dict[str, Content]) -> str:
    return digest(*map(ascii, sorted(contents.items())))


def _files(path: Path, allowed: Sequence[Path], above: Sequence[Path]) -> Iterator[Path]:
    """Links are followed, but a cloned one must not send a file from elsewhere to a provider."""
    real = Path(os.path.realpath(path))
    inside = next((real.relative_to(top) for top in allowed if real.is_relative_to(top)), None)
    if not path.exists() or real in above:
        raise InputError(f"{path} is a link that leads nowhere, or in a circle. Remove it.")
    if inside is None or any(map(_LEFT_BEHIND.fullmatch, inside.parts)):
        raise InputError(
            f"{path} is a link to {real}, which is no part of the skill or its project. Put a copy "
            "in its place."
        )
    if path.is_file():
        yield path
    for entry in sorted(path.iterdir()) if path.is_dir() else ():
        if not _LEFT_BEHIND.fullmatch(entry.name):
            yield from _files(entry, allowed, (*above, real))
