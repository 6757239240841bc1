"""The agent of a set-up: a class, or a program with its file."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

from outcome_bench.agents.external import launch
from outcome_bench.agents.external.fit import agents_with
from outcome_bench.agents.external.program import Program, ProjectFile, program_of, read_program
from outcome_bench.agents.registry import file_of
from outcome_bench.base import catalog
from outcome_bench.base.parsing import read_toml
from outcome_bench.base.record import R, Record, validated
from outcome_bench.errors import InputError
from outcome_bench.records.design import Design, Limits
from outcome_bench.records.trials import BUILT_IN_AGENT
from outcome_bench.sandbox.protocol import SandboxSpec

# A program sends its own long prompt with every call, and takes more turns over the same task.
_LIMITS_OF_A_PROGRAM = Limits(turns=50, tokens=3_000_000)


class AgentSpec(Record):
    name: str = BUILT_IN_AGENT
    program: Program | None = None

    @classmethod
    def named(cls, name: str, version: str | None, earlier: Design | None) -> Self:
        """A run goes on with the shipped file that it began with, whatever a later release ships."""
        if not (path := file_of(name)):
            if version:
                raise InputError(f"{name} is not installed by version. Leave out --agent-version.")
            return cls(name=name)
        before = program_of(earlier) if earlier and earlier.agent == path.stem else None
        if before and path.parent == catalog.shipped("agents"):
            return cls(name=path.stem, program=before)
        program = read_program(path, version)
        is_same = before and _differs_only_by_its_base(program, before, read_toml(path))
        return cls(name=path.stem, program=before if is_same else program)

    @property
    def usual_limits(self) -> Limits:
        return _LIMITS_OF_A_PROGRAM if self.program else Limits()

    @property
    def in_the_design(self) -> dict[str, Any]:
        if not self.program:
            return {"agent": None if self.name == BUILT_IN_AGENT else self.name}
        stored = self.program.model_dump(
            mode="json", by_alias=True, exclude_defaults=True, exclude={"description"}
        )
        return {"agent": self.name, "program": stored}

    @property
    def project_file(self) -> ProjectFile | None:
        """How it reads an instruction file from the project, if it does."""
        return self.program.project_file if self.program else None

    def way_of_taking(self, kind: str, form: type[R]) -> R:
        """Its file's table for a kind of attachment. Raises InputError if it has none."""
        table = f"attachments.{kind}"
        program = self.having(table, for_taking=kind)
        return validated(form, program.attachments[kind], f"[{table}] of {self.name}")

    def having(self, *tables: str, for_taking: str) -> Program:
        """Its file. Raises InputError if that lacks one of the tables, and names an agent that has them."""
        if not self.program:
            why = "it is not a program"
        elif lacking := [table for table in tables if table not in self.program.tables]:
            why = f"its file has no [{lacking[0]}]"
        else:
            return self.program
        able = " or ".join(agents_with(*tables))
        remedy = f"--agent {able}" if able else "an --agent file that has it"
        raise InputError(f"The agent {self.name} takes no {for_taking}: {why}. Give {remedy}.")

    def workplace(self, asked: SandboxSpec | None) -> SandboxSpec | None:
        """A program gets the suite's sandbox, or an empty one, with itself in it and its ways out."""
        if not self.program:
            return asked
        asked = asked or SandboxSpec.empty()
        return asked.replace(
            layers=asked.layers + self.program.layers,
            sockets=(*asked.sockets, launch.GATEWAY_PORT, launch.MCP_SOCKET),
        )

    def caveats(self) -> Iterator[str]:
        if self.program and "mcp" not in self.program.features:
            yield f"{self.name} takes no tools over MCP, so a memory reached it only as text in its task."


def _differs_only_by_its_base(now: Program, before: Program, own: Mapping[str, Any]) -> bool:
    """Whether the shipped file that a user's own extends has gained settings, and that is all."""
    if "extends" not in own:
        return False
    for table in ("env", "attachments"):
        known = {*getattr(before, table), *own.get(table, ())}
        now = now.replace(**{table: {k: v for k, v in getattr(now, table).items() if k in known}})
    if now.instructions and not (before.instructions or "instructions" in own):
        replaced = {name: each for name, each in before.features.items() if name == "instructions"}
        now = now.replace(instructions=None, features=replaced | now.features)
    return now.replace(description="") == before
