"""All that the repository had committed for its agent, at each task's checkpoint."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

from outcome_bench.agents.external.program import HOME, Addition
from outcome_bench.base.fields import Several
from outcome_bench.base.record import Record, digest
from outcome_bench.corpus.agent_files.committed import known_as
from outcome_bench.corpus.agent_files.instructions import AtCheckpoint
from outcome_bench.corpus.history.workspace import Content
from outcome_bench.errors import InputError
from outcome_bench.setup.agent import AgentSpec
from outcome_bench.setup.attachments import skills
from outcome_bench.setup.attachments.instructions import in_the_project
from outcome_bench.setup.attachments.protocol import Placed, Site
from outcome_bench.setup.attachments.servers import Grantee
from outcome_bench.setup.servers.listed import Listed, parsed, servers_in
from outcome_bench.setup.servers.server import caveats, granting, placed_servers


class _ListOfServers(Record):
    file: Several[str]
    """Of two servers with one name, that of the later file counts."""
    key: str
    is_ignored: bool = False
    """Whether the agent is started so that it leaves the file alone."""


class Way(Record):
    """[attachments.project] in an agent's file."""

    reads: Several[str]
    """The names that it looks for. A checkpoint with none of them has nothing for it."""
    instructions: Several[str] = ()
    """It loads the first of these files that the project has."""
    servers: _ListOfServers | None = None
    writes: dict[str, str] = {}
    """What it writes into its folders at the start, which a read-only workspace must already have."""
    start: Addition = Addition()
    """Makes it trust the project, and keeps the project from undoing what a trial needs."""


class Project(Grantee):
    kind: ClassVar[str] = "project"

    @classmethod
    def from_arm_file(cls, table: dict[str, Any], name: str, path: Path, here: Path) -> Self | None:
        if table.get("builtin") != cls.kind:
            return None
        if others := table.keys() - {"builtin"}:
            raise InputError(f"{path}: {min(others)} cannot go with {cls.kind}. Leave one out.")
        return cls(name=name)

    @property
    def sha256(self) -> str:
        return digest(self.kind, self.model_dump(include={"grants"}, exclude_defaults=True))

    @property
    def description(self) -> str:
        return "the repository's agent files, as of each checkpoint" + granting(self.grants)

    def taken_by(self, agent: AgentSpec) -> Self:
        agent.way_of_taking(self.kind, Way)
        return self

    def place(self, site: Site) -> Placed:
        if not site.agent_files:
            raise InputError(
                f"The {site.suite} suite has no repository for the arm {self.name} to read. "
                "Name what to attach instead, as in --arms CLAUDE.md+.claude/skills,none."
            )
        way = site.agent.way_of_taking(self.kind, Way)
        then, files = site.agent_files.committed(site.task)
        if not any(known_as(p) in way.reads or f"{known_as(p)}/" in way.reads for p in files):
            return Placed(is_absent=True)
        placed, loaded = self._servers(then, way.servers, site), ""
        folders = {folder for path in files for folder in Path(path).parents}
        written = {path: text for path, text in way.writes.items() if Path(path).parent in folders}
        files = written | files | placed.files
        name, usual = next(filter(then.find, way.instructions), ""), site.agent.project_file
        if usual and then.text_at(name).strip() and (file := then.own_file(name)):
            own, loaded, _ = in_the_project(file, usual.replace(file=name), site)
            files[name] = own[name]  # Never a link, so that another instruction file can follow it.
        return placed.replace(
            files=files,
            instructions=loaded,
            parts=(*_skills(then, list(files), site.agent), *placed.parts),
            additions=(way.start.filled({"home": HOME}), *placed.additions),
        )

    def review(self, sites: Sequence[Site]) -> Iterator[str]:
        placed = [self.place(site) for site in {s.task.checkpoint: s for s in sites}.values()]
        if all(each.is_absent for each in placed):
            agent = sites[0].agent
            raise InputError(
                f"The arm {self.name} found nothing for {agent.name} at any checkpoint: no "
                f"{', '.join(agent.way_of_taking(self.kind, Way).reads)}. Give a --rev that has "
                "some, or name your own, as in --arms CLAUDE.md+.claude/skills,none."
            )
        return caveats(part for each in placed for part in each.parts)

    def _servers(self, then: AtCheckpoint, way: _ListOfServers | None, site: Site) -> Placed:
        """They are started as any list's are, so the agent must not also find them by itself."""
        if not way:
            return Placed()
        servers, without = dict[str, Listed](), dict[str, Content]()
        for file in (file for file in way.file if then.text_at(file).strip()):
            where, is_toml = f"{file} at {site.task.checkpoint[:7]}", file.endswith(".toml")
            settings = parsed(then.text_at(file), where, is_toml=is_toml)
            servers |= (own := servers_in(settings, way.key, where))
            may_stay = way.is_ignored and not any(each.had_secret for each in own.values())
            if settings.pop(way.key, None) and not may_stay:
                without[file] = _as_toml(settings) if is_toml else json.dumps(settings)
        placed = placed_servers(servers, self.grants, self.kind, site.agent, site.reserved)
        return placed.replace(files=without)


def _skills(then: AtCheckpoint, paths: Sequence[str], agent: AgentSpec) -> Iterator[skills.Skill]:
    if not (agent.program and skills.Skills.kind in agent.program.attachments):
        return
    way = agent.way_of_taking(skills.Skills.kind, skills.Way)
    # A skill's folder, or the folder of them all, may be a link.
    for name in sorted({part for path in paths for part in path.split("/")[-2:]}):
        if found := [f for f in way.folders if then.find(f"{f}/{name}/{skills.SKILL}")]:
            yield skills.Skill.read(f"{found[0]}/{name}", then.text_at, way)


def _as_toml(settings: dict[str, Any]) -> str:
    def inline(value: Any) -> str:
        if isinstance(value, dict):
            return f"{{{', '.join(pairs(value))}}}"
        if isinstance(value, list):
            return f"[{', '.join(map(inline, value))}]"
        return json.dumps(value, ensure_ascii=False, default=str)

    def pairs(table: dict[str, Any]) -> Iterator[str]:
        return (f"{inline(key)} = {inline(value)}" for key, value in table.items())

    return "\n".join(pairs(settings))
